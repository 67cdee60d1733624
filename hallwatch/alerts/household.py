"""What the people who use Hallwatch can say to it: modes, feedback and drills."""

from hallwatch.alerts.ledger import Case
from hallwatch.detectors.base import Finding
from hallwatch.home.state import HomeState, ModeName
from hallwatch.messages.controls import Drill, Mode
from hallwatch.units import MINUTE

NORMAL_MARGIN = 1.2
"""After "that was normal", the limit moves this far past what was seen, since no two days are quite alike."""

MAX_ALLOWANCES = 200
"""Contexts whose limits feedback has raised. Beyond this the oldest is forgotten."""

DRILL_SECONDS = 30 * MINUTE
"""A test alert stays open this long: enough to try acknowledging it, and the escalation if nobody does."""


def set_mode(control: Mode, scene: HomeState) -> None:
    """Silence while away says nothing, so the timers start afresh when that mode ends, with everybody out."""
    if scene.mode == "away" and control.mode != "away":
        scene.resumed = scene.now
        if scene.moved <= scene.mode_since:
            scene.door_used, scene.since_door = scene.moved, 0
    if control.mode != scene.mode:
        scene.mode_since = scene.now
    scene.mode, scene.mode_until = control.mode, None if control.mode == "home" else control.until


def is_muted(finding: Finding, mode: ModeName) -> bool:
    """Whether a mode explains a finding, or asks not to hear of it. No mode hides a `system` alert."""
    if finding.category == "system" or finding.unmutable or mode == "home":
        return False
    if mode == "away":
        return finding.kind not in ("intrusion", "door_left_open")
    return mode == "snooze" or finding.family != "stillness"


def allow(case: Case, scene: HomeState) -> None:
    """Raise the limit of the case's context past what was seen."""
    finding = case.finding
    if finding.category == "system":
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
