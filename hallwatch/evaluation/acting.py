"""A made-up person, who walks through a home and touches its sensors."""

from random import Random

from hallwatch.evaluation.hardware import Touch
from hallwatch.evaluation.home import Home

STEP_SECONDS = (2.5, 7.0)
"""From one sensor to the next, for a quick and for a slow walker."""

HURRY = 0.6
"""A step's time in a hurry, as a share of the usual."""

OWN_SPOT_SHARE = 0.75
"""Of small movements, those seen by the nearest sensor and not by another in the room."""


class Actor:
    """Starts at `sensor` at `time`. Each has a pace of their own, and no two steps take equally long."""

    def __init__(self, home: Home, rng: Random, time: float, sensor: str, *, hurried: bool = False) -> None:
        self.home, self.rng, self.time, self.sensor = home, rng, time, sensor
        self.touches: list[Touch] = []
        self._pace = rng.uniform(*STEP_SECONDS) * (HURRY if hurried else 1)

    def step(self, sensor: str) -> None:
        self.time += self._pace * self.rng.uniform(0.6, 1.6)
        self.sensor = sensor
        self.touches.append(Touch(self.time, sensor))

    def walk(self, goal: str) -> None:
        """Go to a motion sensor, or go to a cupboard or an inner door and open it."""
        ways = self.home.ways[goal]
        spot = goal if goal in self.home.watching else max(ways, key=ways.__getitem__, default=None)
        if spot is not None:
            for sensor in self.home.route(self.sensor, spot):
                self.step(sensor)
        if spot != goal:
            self.step(goal)
            self.sensor = spot or goal

    def linger(self, seconds: float, every: float) -> None:
        """Stay, and move a little about every so many seconds."""
        end = self.time + seconds
        around = self.home.watching_in(self.home.room[self.sensor]) or [self.sensor]
        while (moment := self.time + self.rng.gammavariate(2, every / 2)) < end:
            self.time = moment
            seen_by = self.sensor if self.rng.random() < OWN_SPOT_SHARE else self.rng.choice(around)
            self.touches.append(Touch(moment, seen_by))
        self.time = end

    def until(self, end: float) -> list[Touch]:
        return [touch for touch in self.touches if touch.time < end]
