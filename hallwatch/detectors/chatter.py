"""A sensor fires on and on, in a way that no person explains. Until it stops, it is not believed.

That keeps it from raising care alerts, and from hiding one: the no-movement clock goes back to the last movement that
another sensor saw. Weakness: a sensor that chatters slowly, with nobody moving elsewhere, looks like somebody who is
stuck there. It raises an overstay first, since that is the safer mistake.
"""

from dataclasses import dataclass, field
from math import inf

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.home.state import LONG_AGO
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration

RAPID_SECONDS = 15.0
RAPID_FOR = 10 * MINUTE
RAPID_COUNT = 150
"""Without a pause of the first, for the second or this many times. A shower keeps it up for 6 min and 60 triggers."""

STEADY_SECONDS = 150.0
STEADY_FOR = 2 * HOUR
"""Without a pause of the first for the second. Cooking keeps it up for an hour."""

RECOVERY_SECONDS = 15 * MINUTE
"""A sensor that has rested this long is believed again."""


@dataclass(slots=True)
class Runs:
    steady: dict[str, float] = field(default_factory=dict)
    rapid: dict[str, float] = field(default_factory=dict)
    """When each sensor's unbroken run of that sort began."""
    count: dict[str, int] = field(default_factory=dict)


class Chatter(Detector[Learned, Runs]):
    name = "sensor_chattering"
    state_type = Runs

    def on_movement(self) -> Finding | None:
        scene, runs = self.scene, self.state
        sensor, now = scene.sensor, scene.now
        if scene.refire > RAPID_SECONDS or sensor not in runs.count:
            runs.rapid[sensor], runs.count[sensor] = now, 1
            if scene.refire > STEADY_SECONDS or sensor not in runs.steady:
                runs.steady[sensor] = now
                return None
        else:
            runs.count[sensor] += 1
            if (runs.count[sensor] >= RAPID_COUNT or now - runs.rapid[sensor] >= RAPID_FOR) and self._is_alone():
                return self._finding(runs.rapid[sensor])
        return self._finding(runs.steady[sensor]) if now - runs.steady[sensor] >= STEADY_FOR else None

    def _is_alone(self) -> bool:
        """Two sensors that keep time with each other are seeing somebody pace."""
        scene, count = self.scene, self.state.count
        return not any(
            name != scene.sensor and 3 * times > count[scene.sensor] and scene.now - scene.fired[name] < MINUTE
            for name, times in count.items()
        )

    def _finding(self, since: float) -> Finding:
        scene, sensor = self.scene, self.scene.sensor
        scene.faulty[sensor] = "chattering"
        believed = [name for name in scene.fired if name in self.layout.room_of and name not in scene.faulty]
        last = max(believed, key=scene.fired.__getitem__, default=sensor)
        moved = max(since, scene.fired[last]) if believed else since
        scene.sensor, scene.room, scene.moved = last, self.layout.room_of[last], moved
        scene.confirmed, scene.hour = min(scene.confirmed, moved), self.clock.hour(moved)
        reason = (
            f"Sensor {sensor} has fired without a pause for {duration(scene.now - since)}, and is ignored until it "
            "stops. Check that nobody is in trouble there, then look for a heater, a curtain or a weak battery."
        )
        return Finding(self.name, "system", "medium", sensor, since, reason)

    def _rested(self) -> dict[str, float]:
        fired = self.scene.fired
        chattering = (name for name, why in self.scene.faulty.items() if why == "chattering")
        return {name: fired.get(name, LONG_AGO) + RECOVERY_SECONDS for name in chattering}

    def deadline(self) -> float:
        return min(self._rested().values(), default=inf) if self.scene.faulty else inf

    def on_deadline(self) -> None:
        rested = self._rested()
        del self.scene.faulty[min(rested, key=rested.__getitem__)]

    def is_over(self, finding: Finding) -> bool:
        return self.scene.faulty.get(finding.sensor) != "chattering"
