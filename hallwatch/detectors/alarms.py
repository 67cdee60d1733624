"""A device says that something is wrong: an SOS button, a fall signal, or a smoke, gas or leak alarm.

Nothing is learned or waited for. The alert stays open until a person resolves it, since an alarm that falls silent may
have burnt, and somebody who has pressed a button once may not be able to again.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.events import ON
from hallwatch.floorplan.kinds import Evidence, SensorKind
from hallwatch.messages.alert import Severity
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import sensor_place


class Alarm(NamedTuple):
    severity: Severity
    reason: str
    again: float
    """Seconds after which going on again rings again, whatever became of the first alert."""


ALARMS: dict[SensorKind | None, Alarm] = {
    "sos": Alarm("critical", "The SOS button was pressed {}.", 5 * MINUTE),
    "fall": Alarm("critical", "A fall was detected {}.", 15 * MINUTE),
    "smoke": Alarm("critical", "The smoke alarm went off {}.", 15 * MINUTE),
    "carbon_monoxide": Alarm("critical", "The carbon monoxide alarm went off {}.", 15 * MINUTE),
    "gas": Alarm("critical", "The gas alarm went off {}.", 15 * MINUTE),
    "leak": Alarm("high", "Water is leaking {}.", 6 * HOUR),  # A drying floor turns a sensor on and off for hours.
}

REMINDER_SECONDS = 30 * MINUTE
"""Whoever acknowledged has about this long to get there and resolve it, before it rings again."""


@dataclass(slots=True)
class Raised:
    since: dict[str, float] = field(default_factory=dict)


class DeviceAlarm(Detector[Learned, Raised]):
    name = "alarm"
    needs = Evidence.ALARM
    state_type = Raised

    def prepare(self) -> None:
        self._kinds = {name: s.kind for name, s in self.layout.floorplan.sensors.items() if s.shows(self.needs)}

    def on_reading(self, sensor: str, state: str) -> Finding | None:
        if sensor not in self._kinds or state != ON:
            return None
        kind, now, raised = self._kinds[sensor], self.scene.now, self.state.since
        severity, reason, again = ALARMS[kind]
        if sensor not in raised or now - raised[sensor] >= again:
            raised[sensor] = now
        reason = reason.format(sensor_place(sensor, self.layout.floorplan))
        finding = Finding(str(kind), "care", severity, sensor, now, reason, context=f"{raised[sensor]:.3f}")
        return finding._replace(unmutable=True, needs_person=True, reminder=max(again, REMINDER_SECONDS))
