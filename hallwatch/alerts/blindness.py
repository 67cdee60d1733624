"""Known blindness: parts that say they are out of order, and our own downtime."""

from dataclasses import dataclass

from hallwatch.detectors.base import Finding
from hallwatch.home.belief import Belief
from hallwatch.home.state import HomeState
from hallwatch.messages.alert import Severity
from hallwatch.messages.controls import Availability, ClockStep, Downtime
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration

BRIEF_SECONDS = 5 * MINUTE
"""A blind time shorter than this, such as a restart, raises no alert and leaves every timer as it was."""

MAX_USUAL_SECONDS = 14 * HOUR
"""No device may be away for longer than a night without anybody being told."""

# For each part: the alert's kind and severity, the seconds it may be away before anyone is told, and the reason.
# An agent has already been waited for by ingest, and a battery does not recover. Radios and bridges often do.
PARTS: dict[str, tuple[str, Severity, float, str]] = {
    "device": (
        "sensor_unavailable",
        "medium",
        2 * MINUTE,
        "Sensor {} is unavailable, so what happens there goes unnoticed.",
    ),
    "battery": ("battery_low", "low", 0.0, "The battery of sensor {} is low."),
    "bridge": ("bridge_down", "high", MINUTE, "The connection to {} is lost, so its sensors are not heard."),
    "agent": ("agent_down", "medium", 0.0, "The agent of {} has stopped. Its place is still watched, but not routes."),
}


@dataclass(slots=True)
class Outage:
    """A part that is out of order."""

    part: str
    name: str
    since: float
    reported: bool = False
    sensors: tuple[str, ...] = ()
    """Those behind a bridge; empty if that is not known."""

    def due(self, scene: HomeState) -> float:
        """A device that somebody has said drops out as a rule may stay away for as long as it did then."""
        allowed = min(scene.allowed.get(f"/{self.context}", 0.0), MAX_USUAL_SECONDS)
        return self.since + max(PARTS[self.part][2], allowed)

    @property
    def context(self) -> str:
        return f"{self.part}/{self.name}"

    def is_about(self, control: Availability) -> bool:
        return (self.part, self.name) == (control.part, control.name)

    def finding(self) -> Finding:
        kind, severity, _, reason = PARTS[self.part]
        sensor = "" if self.part == "bridge" else self.name
        return Finding(kind, "system", severity, sensor, self.since, reason.format(self.name), context=self.context)


def set_availability(control: Availability, outages: list[Outage], belief: Belief) -> None:
    if control.ok:
        outages[:] = [outage for outage in outages if not outage.is_about(control)]
    elif not any(outage.is_about(control) for outage in outages):
        outages.append(Outage(control.part, control.name, belief.scene.now, sensors=control.sensors))
    note_outages(outages, belief)


def note_outages(outages: list[Outage], belief: Belief) -> None:
    """Tell the belief what can't be seen. Blindness reaches only as far as the sensors that are lost."""
    scene, watching = belief.scene, belief.layout.room_of.keys() - belief.layout.contacts
    bridges = [outage for outage in outages if outage.part == "bridge"]
    cut_off = [name for outage in bridges for name in outage.sensors]
    is_blind = any(not outage.sensors for outage in bridges) or (bridges and watching.issubset(cut_off))
    if not is_blind and scene.is_blind() and scene.now - (scene.blind_since or 0.0) >= BRIEF_SECONDS:
        belief.resume(scene.blind_since or scene.now)
    scene.blind_since = (scene.blind_since or scene.now) if is_blind else None
    scene.unavailable = [outage.name for outage in outages if outage.part == "device"] + ([] if is_blind else cut_off)


def is_long(downtime: Downtime, now: float) -> bool:
    return now - downtime.since >= BRIEF_SECONDS


def downtime_finding(since: float, now: float) -> Finding:
    reason = f"Hallwatch heard nothing for {duration(now - since)} because it was not running. It is watching again."
    return Finding("downtime", "system", "medium", "", since, reason, lasts=10 * MINUTE, context=f"{since:.0f}")


def clock_finding(step: ClockStep, now: float) -> Finding:
    reason = f"The clock of Hallwatch's machine jumped {duration(abs(step.by))} {'forward' if step.by > 0 else 'back'}."
    reason += " Watching goes on." + " If the machine was asleep, nothing was heard meanwhile." * (step.by > 0)
    return Finding("clock_stepped", "system", "low", "", now, reason, lasts=10 * MINUTE, context=f"{now:.0f}")
