"""Tells of the sensors that the belief has stopped trusting. `home/trust.py` decides which those are."""

from dataclasses import dataclass, field
from math import inf
from typing import ClassVar

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.wording import duration

REASONS = {
    "silent": "Sensor {0} has not fired for {1}, though it should have. Check its battery. Until it fires again, "
    "stillness near it is reported later.",
    "stuck": "Sensor {0} has been on for {1} and seems stuck.",
    "chattering": "Sensor {0} has fired without a pause for {1}, and is ignored until it stops. Check that nobody is "
    "in trouble there, then look for a heater, a curtain or a weak battery.",
}


@dataclass(slots=True)
class Told:
    faults: dict[str, str] = field(default_factory=dict)


class DeadSensor(Detector[Learned, Told]):
    name = "sensor_silent"
    state_type = Told
    faults: ClassVar[tuple[str, ...]] = ("silent", "stuck")

    def _untold(self) -> list[str]:
        told = self.state.faults
        return [name for name, why in self.scene.faulty.items() if why in self.faults and told.get(name) != why]

    def deadline(self) -> float:
        return self.scene.now if self.scene.faulty and self._untold() else inf

    def on_deadline(self) -> Finding:
        scene, sensor = self.scene, self._untold()[0]
        self.state.faults[sensor] = why = scene.faulty[sensor]
        since = scene.health.since.get(sensor, scene.now)
        reason = REASONS[why].format(sensor, duration(scene.now - since))
        return Finding(f"sensor_{why}", "system", "medium", sensor, since, reason)

    def is_over(self, finding: Finding) -> bool:
        if f"sensor_{self.scene.faulty.get(finding.sensor)}" == finding.kind:
            return False
        if f"sensor_{self.state.faults.get(finding.sensor)}" == finding.kind:
            del self.state.faults[finding.sensor]
        return True


class Chatter(DeadSensor):
    name = "sensor_chattering"
    faults = ("chattering",)
