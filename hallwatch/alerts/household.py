"""What the people who use Hallwatch can say to it: modes, feedback and drills."""

from math import inf

from hallwatch.alerts.ledger import Case
from hallwatch.detectors.base import Finding
from hallwatch.home.belief import Belief
from hallwatch.home.state import EMPTY, HomeState, ModeName
from hallwatch.home.whereabouts import LIKELY, chance_out
from hallwatch.messages.controls import Drill, Mode
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration

EXIT_SECONDS = 10 * MINUTE
"""Somebody who sets `away` from indoors has this long to leave."""

RETURNED_SECONDS = HOUR
"""A neighbour who waters the plants is gone sooner."""

NORMAL_MARGIN = 1.2
"""After "that was normal", the limit moves this far past what was seen, since no two days are quite alike."""

MAX_ALLOWANCES = 200
"""Contexts whose limits feedback has raised. Beyond this the oldest is forgotten."""

DRILL_SECONDS = 30 * MINUTE
"""A test alert stays open this long: enough to try acknowledging it, and the escalation if nobody does."""


def set_mode(control: Mode, belief: Belief) -> None:
    """A shorter mode that interrupts `away`, as for a cleaner during a holiday, gives way to it again."""
    scene = belief.scene
    away_until = scene.mode_until if scene.mode in EMPTY else scene.after_mode
    interrupts = control.mode in ("guests", "snooze") and (control.until or inf) < (away_until or 0.0)
    scene.after_mode = away_until if interrupts else None
    if scene.mode in EMPTY and control.mode not in EMPTY:
        scene.interrupted = scene.mode
        belief.take_as_out()
    if control.mode != scene.mode:
        is_inside = scene.sensor and scene.now - scene.moved < EXIT_SECONDS
        is_inside = is_inside and chance_out(scene, belief.layout, scene.now - scene.resident.seen) < LIKELY
        scene.mode_since, scene.armed, scene.lived = scene.now, scene.now + EXIT_SECONDS * bool(is_inside), None
    scene.mode, scene.mode_until = control.mode, None if control.mode == "home" else control.until


def end_mode(belief: Belief) -> None:
    scene = belief.scene
    set_mode(Mode(mode=scene.interrupted if scene.after_mode else "home", until=scene.after_mode), belief)


def next_mode_change(scene: HomeState) -> float:
    settles = scene.lived[0] + RETURNED_SECONDS if scene.mode in EMPTY and scene.lived else inf
    return min(scene.mode_until or inf, settles if settles > scene.now else inf)


def notice_return(belief: Belief) -> Finding | None:
    """End `away` or `hospital` once somebody has come in and stayed, or has long been about, so they are watched."""
    scene, resident = belief.scene, belief.scene.resident
    if resident.on_feet <= scene.mode_since or chance_out(scene, belief.layout, scene.now - resident.seen) > LIKELY:
        scene.lived = None
        return None
    first, last = scene.lived or (resident.on_feet, resident.on_feet)
    if resident.back_since > last or resident.on_feet - last > 3 * RETURNED_SECONDS:
        first = resident.on_feet
    scene.lived = first, resident.on_feet
    came_in = resident.entered > scene.mode_since and chance_out(scene, belief.layout) < LIKELY
    if (scene.now if came_in else resident.on_feet) < first + RETURNED_SECONDS:
        return None
    scene.mode, scene.mode_since, scene.mode_until, scene.lived = "home", scene.now, None, None
    reason = f"Somebody has been in for {duration(scene.now - first)}, so the home is no longer taken to be empty."
    return Finding("back_home", "system", "medium", "", first, reason, lasts=RETURNED_SECONDS)


def is_muted(finding: Finding, mode: ModeName) -> bool:
    """Whether a mode explains a finding, or asks not to hear of it. No mode hides a `system` alert."""
    if finding.category == "system" or finding.unmutable or mode == "home":
        return False
    if mode in EMPTY:
        return finding.kind not in ("intrusion", "door_left_open")
    return mode == "snooze" or finding.family != "stillness"


def allow(case: Case, scene: HomeState) -> None:
    """Raise the limit of the case's context past what was seen."""
    finding = case.finding
    if finding.category == "system" and finding.kind != "sensor_unavailable":
        return
    key = f"{case.detector}/{finding.context}"
    seen = case.peak or scene.now - finding.since
    scene.allowed[key] = max(scene.allowed.pop(key, 0.0), seen * NORMAL_MARGIN)
    if len(scene.allowed) > MAX_ALLOWANCES:
        del scene.allowed[next(iter(scene.allowed))]


def drill_finding(drill: Drill, now: float) -> Finding:
    reason = f"This is a test{f', asked for by {drill.by}' if drill.by else ''}. Nothing is wrong."
    return Finding(
        "drill", "system", "high", "", now, reason, lasts=DRILL_SECONDS, context=f"{now:.3f}", evidence={"test": True}
    )
