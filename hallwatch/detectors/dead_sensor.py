"""A sensor has gone silent, or is stuck on, while life goes on around it.

Time is counted in minutes with movement elsewhere, so that sleep, an outing or a collapse never looks like a fault.
Well before it is reported, a silent sensor is doubted: other detectors then allow for somebody resting unseen there.
Weakness: a sensor that is seldom passed, such as a back door's, takes weeks to be missed.
"""

from dataclasses import dataclass, field
from heapq import nlargest
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.home.state import LONG_AGO
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

CHECK_MINUTES = 10
"""Sensors are looked over once in this many minutes with movement."""

BUILT_IN_MINUTES = 900.0
"""Three or four days of ordinary life. It applies to motion sensors until they have a history."""

FEWEST_MINUTES = 100.0
MARGIN = 2.5
"""The limit is this many times a sensor's second longest silence, taken as at least so many minutes."""

CONTACT_MARGIN = 6.0
"""A cupboard or a back door may really go unused for days."""

MIN_WEEKS = 1.0
MIN_USES = 20
"""With less history, or fewer activations in it, nothing is known of how long a sensor may rest."""

DOUBT_SHARE = 0.5
"""Of the limit."""

STUCK_SECONDS = {"motion": 3 * HOUR, "presence": 16 * HOUR}
"""Longer than anybody keeps moving under one sensor, or stays in one room or bed."""


class SilenceLimits(Learned):
    minutes: dict[str, PositiveFloat] = Field(default_factory=dict)


@dataclass(slots=True)
class Idleness:
    minutes: int = 0
    checked: float = LONG_AGO
    idle: dict[str, int] = field(default_factory=dict)


class DeadSensor(Detector[SilenceLimits, Idleness]):
    name = "sensor_silent"
    learned_type = SilenceLimits
    state_type = Idleness

    @classmethod
    def learn(cls, history: "History", budget: float) -> SilenceLimits:
        if history.weeks < MIN_WEEKS:
            return SilenceLimits()
        layout, minutes = history.layout, {}
        fired: dict[str, list[int]] = {name: [0] for name in layout.room_of}
        busy, last = 0, None
        for event in chain.from_iterable(history.activations):
            busy, last = busy + (event.time // MINUTE != last), event.time // MINUTE
            fired[event.sensor].append(busy)
        for name, times in fired.items():
            silences = nlargest(2, (b - a for a, b in pairwise([*times, busy])))
            longest = silences[-1] if len(times) > MIN_USES else busy
            margin = CONTACT_MARGIN if name in layout.contacts else MARGIN
            minutes[name] = margin * max(FEWEST_MINUTES, longest)
        return SilenceLimits(minutes=minutes)

    def on_quiet_end(self, sensor: str) -> None:
        self._clear(sensor)

    def on_move(self) -> None:
        if self.scene.faulty or self.scene.doubted:
            self._clear(self.scene.sensor)

    def _clear(self, sensor: str) -> None:
        scene = self.scene
        if scene.faulty.get(sensor) in ("silent", "stuck"):
            del scene.faulty[sensor]
        if sensor in scene.doubted:
            scene.doubted.remove(sensor)

    def on_minute(self) -> Finding | None:
        scene, state = self.scene, self.state
        state.minutes += 1
        if state.minutes < CHECK_MINUTES:
            return None
        for name in self.layout.room_of:
            if scene.fired.get(name, LONG_AGO) > state.checked or name in scene.unavailable:
                state.idle.pop(name, None)
            elif name not in scene.lit:
                state.idle[name] = state.idle.get(name, 0) + CHECK_MINUTES
        state.minutes, state.checked = 0, scene.now
        return self._stuck() or self._silent()

    def _stuck(self) -> Finding | None:
        scene = self.scene
        for name, since in scene.lit.items():
            kind = "motion" if name in self.layout.motion else "presence" if name in self.layout.presence else None
            if (
                kind
                and scene.now - since > STUCK_SECONDS[kind]
                and name not in scene.unseen()
                and since > scene.resumed
            ):
                scene.faulty[name] = "stuck"
                reason = f"Sensor {name} has been on for {duration(scene.now - since)} and seems stuck."
                return Finding("sensor_stuck", "system", "medium", name, since, reason)
        return None

    def _silent(self) -> Finding | None:
        scene, layout = self.scene, self.layout
        for name, idle in self.state.idle.items():
            limit = self.learned.minutes.get(name, BUILT_IN_MINUTES if name in layout.motion else None)
            if limit is None or name in scene.faulty or name not in layout.room_of:
                continue
            if idle > DOUBT_SHARE * limit and name in self.learned.minutes and name not in scene.doubted:
                scene.doubted.append(name)
            if idle > limit:
                scene.faulty[name] = "silent"
                since = scene.fired.get(name, scene.now)
                lasted = f"for {duration(scene.now - since)}" if name in scene.fired else "at all"
                reason = f"Sensor {name} has not fired {lasted}, though the others have. Check its battery."
                return Finding(self.name, "system", "medium", name, since, reason)
        return None

    def is_over(self, finding: Finding) -> bool:
        scene = self.scene
        if finding.kind == "sensor_stuck" and finding.sensor not in scene.lit:
            self._clear(finding.sensor)
        return finding.sensor not in scene.faulty
