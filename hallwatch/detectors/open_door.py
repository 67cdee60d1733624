"""An outer door has been left open. It needs a sensor that reports closing as well as opening."""

from dataclasses import dataclass, field
from math import exp, inf, log
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.detectors.calibration import Tail, tail_limit
from hallwatch.events import OFF, ON
from hallwatch.units import MINUTE
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

TAIL = Tail(limit=log(45 * MINUTE), scale=0.4, floor=log(15 * MINUTE))
"""In log seconds."""


class DoorLimits(Learned):
    seconds: dict[str, PositiveFloat] = Field(default_factory=dict)


@dataclass(slots=True)
class Doors:
    opened: dict[str, float] = field(default_factory=dict)
    reported: dict[str, float] = field(default_factory=dict)
    """For each door, the opening that was last reported."""
    never_shut: dict[str, bool] = field(default_factory=dict)
    """Doors that opened twice running: their sensors report only activations."""


class OpenDoor(Detector[DoorLimits, Doors]):
    name = "door_left_open"
    share = 0.02
    learned_type = DoorLimits
    state_type = Doors

    @classmethod
    def learn(cls, history: "History", budget: float) -> DoorLimits:
        doors, seconds = sorted(history.layout.outer_doors), {}
        for door in doors:
            spells = [log(max(1.0, sample.value)) for sample in history.samples[cls.name] if sample.context == door]
            seconds[door] = round(exp(tail_limit(spells, history.weeks, budget / len(doors), TAIL)))
        return DoorLimits(seconds=seconds)

    def hears(self, sensor: str) -> bool:
        return sensor in self.layout.outer_doors

    def on_reading(self, sensor: str, state: str) -> None:
        doors, now = self.state, self.scene.now
        if state == ON:
            if sensor in doors.opened and sensor not in self.scene.closing:
                doors.never_shut[sensor] = True
            doors.opened[sensor] = now
        elif state == OFF and sensor in doors.opened:
            doors.never_shut.pop(sensor, None)
            self.record(now, sensor, now - doors.opened.pop(sensor))

    def _due(self, door: str) -> float:
        scene, doors, hard = self.scene, self.state, self.layout.floorplan.limits.max_door_open_minutes
        opened = doors.opened[door]
        if doors.reported.get(door) == opened or door in doors.never_shut or door not in self.layout.outer_doors:
            return inf
        if not (hard or door in scene.closing) or door in scene.unseen() or scene.is_blind() or scene.resumed > opened:
            return inf
        return opened + min(self.limit(door, self.learned.seconds.get(door, exp(TAIL.limit))), (hard or inf) * MINUTE)

    def deadline(self) -> float:
        if not self.state.opened or self.scene.mode in ("guests", "snooze"):
            return inf
        return min(map(self._due, self.state.opened))

    def on_deadline(self) -> Finding:
        door = min(self.state.opened, key=self._due)
        self.state.reported[door] = opened = self.state.opened[door]
        reason = (
            f"An outer door ({door}) has been open for {duration(self.scene.now - opened)}; it is usually shut sooner."
        )
        is_set = self.scene.now >= opened + (self.layout.floorplan.limits.max_door_open_minutes or inf) * MINUTE
        evidence = {"limit": "set"} if is_set else {}
        return Finding(self.name, "security", "medium", door, opened, reason, context=door, evidence=evidence)

    def is_over(self, finding: Finding) -> bool:
        return self.state.opened.get(finding.sensor) != finding.since
