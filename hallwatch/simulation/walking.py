"""Getting about a site. The made-up residents, and the incidents planted in real logs, all walk by this code."""

from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from math import inf
from random import Random
from typing import NamedTuple

from hallwatch.simulation.sensors import Touch


class Incident(NamedTuple):
    """Something that goes wrong from `start` to `end`, at `sensor`. An alert counts until `deadline`.

    In a real log, `touches` replace all movement between the two. In a made-up one, readings are labelled `kind`.
    """

    start: float
    end: float
    deadline: float
    sensor: str
    touches: Sequence[Touch] = ()
    kind: str = ""
    description: str = ""


class Pathfinder:
    """The cheapest ways between sensors, given the cost of each step."""

    def __init__(self, costs: Mapping[str, Mapping[str, float]]) -> None:
        self._costs = costs
        self._ways: dict[str, dict[str, list[str]]] = {}

    def route(self, start: str, goal: str) -> list[str]:
        """The sensors passed after `start`, with `goal` last. Parts that nothing joins are one step apart."""
        if start not in self._ways:
            ways = self._ways[start] = {}
            queue: list[tuple[float, str, list[str]]] = [(0.0, start, [])]
            least: dict[str, float] = {}
            while queue:
                cost, here, passed = heappop(queue)
                if ways.setdefault(here, passed) is passed:
                    for there, step in self._costs[here].items():
                        if cost + step <= least.get(there, inf):
                            least[there] = cost + step
                            heappush(queue, (cost + step, there, [*passed, there]))
        return self._ways[start].get(goal) or [goal]


class Walker:
    """Somebody who is at `sensor` at `time`, and leaves `touches` behind."""

    def __init__(self, random: Random, time: float, sensor: str) -> None:
        self.random, self.time, self.sensor = random, time, sensor
        self.activity = ""
        self.touches: list[Touch] = []

    def touch(self, sensor: str, seconds: float | None = None) -> None:
        self.touches.append(Touch(self.time, sensor, seconds, self.activity))

    def advance(self, sensor: str, seconds: float) -> None:
        self.time += seconds
        self.sensor = sensor

    def stirrings(self, end: float, every: float) -> Iterator[float]:
        """Stay until `end`, stopping the clock at a small movement about every so many seconds."""
        while (moment := self.time + self.random.gammavariate(2, every / 2)) < end:
            self.time = moment
            yield moment
        self.time = max(self.time, end)
