"""A real home as a stage for incidents: its sensors, the ways between them, and somebody to walk them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from math import log
from random import Random

from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.neighbours import count_moves
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.sensors import Touch, learn_devices, quantile
from hallwatch.simulation.walking import Pathfinder, Walker

BRIEF_SECONDS = 900.0
BRIEF_SHARE = 0.95
"""Stays are brief in a room where this share of them ends within a quarter of an hour."""

MIN_STAYS = 10
"""A room visited less often than this is not part of daily life."""

STEP_SECONDS = (2.5, 7.0)
"""From one sensor to the next, for a quick and for a slow walker."""

HURRY = 0.6
"""A step's time in a hurry, as a share of the usual."""

OWN_SPOT_SHARE = 0.75
"""Of small movements, those seen by the nearest sensor and not by another in the room."""


class Home:
    """Learned from the whole log, test days too: this is the truth that incidents are made from, not a detector."""

    def __init__(self, events: Sequence[Event], plan: Floorplan) -> None:
        self.plan = plan
        self.zone = plan.zone
        self.devices = learn_devices(events, plan)
        self.activations = [event for event in events if event.state == ON and event.sensor in self.devices]
        self.whole_seconds = all(event.time % 1 == 0 for event in self.activations)
        self.outer_doors = frozenset(plan.outer_doors or ())
        self.indoors = [name for name in self.devices if name not in self.outer_doors]
        self.watching = [name for name in self.indoors if plan.sensors[name].shows(Evidence.SIGHTING)]
        self.room = {name: plan.sensors[name].room or name for name in self.devices}
        self.ways: dict[str, dict[str, int]] = {name: {} for name in self.devices}
        """How often each sensor alternates with each motion sensor."""
        watching = set(self.watching)
        for link, count in sorted(count_moves(self.activations).items()):
            for here, there in (link, link[::-1]):
                if there in watching:
                    self.ways[here][there] = count
        totals = {name: sum(ways.values()) for name, ways in self.ways.items()}
        costs = {here: {to: log(totals[here] / n) for to, n in ways.items()} for here, ways in self.ways.items()}
        self.route = Pathfinder(costs).route
        """The motion sensors on the likeliest way."""
        self.brief_rooms = self._brief_rooms()

    def watching_in(self, room: str) -> list[str]:
        return [name for name in self.watching if self.room[name] == room]

    def _brief_rooms(self) -> list[str]:
        """The watched rooms where stays are brief; failing that, the one where they are briefest."""
        arrivals = [next(run) for _, run in groupby(self.activations, lambda event: self.room[event.sensor])]
        stays = defaultdict(list)
        for arrival, following in pairwise(arrivals):
            stays[self.room[arrival.sensor]].append(following.time - arrival.time)
        longest = {
            room: quantile(sorted(seconds), BRIEF_SHARE)
            for room, seconds in sorted(stays.items())
            if len(seconds) >= MIN_STAYS and self.watching_in(room) and self.plan.rooms[room].kind != "bedroom"
        }
        limit = max(BRIEF_SECONDS, min(longest.values(), default=0.0))
        return [room for room, seconds in longest.items() if seconds <= limit]


class Actor(Walker):
    """A made-up person in a real home. Each has a pace of their own, and no two steps take equally long."""

    def __init__(self, home: Home, rng: Random, time: float, sensor: str, *, hurried: bool = False) -> None:
        super().__init__(rng, time, sensor)
        self.home = home
        self._pace = rng.uniform(*STEP_SECONDS) * (HURRY if hurried else 1)

    def step(self, sensor: str) -> None:
        self.advance(sensor, self._pace * self.random.uniform(0.6, 1.6))
        self.touch(sensor)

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
        around = self.home.watching_in(self.home.room[self.sensor]) or [self.sensor]
        for _ in self.stirrings(self.time + seconds, every):
            self.touch(self.sensor if self.random.random() < OWN_SPOT_SHARE else self.random.choice(around))

    def until(self, end: float) -> list[Touch]:
        return [touch for touch in self.touches if touch.time < end]
