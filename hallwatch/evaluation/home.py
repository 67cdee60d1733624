"""What it takes to act out an incident in a home: its sensors, the ways between them, and where stays are brief."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import groupby, pairwise
from math import log

from hallwatch.evaluation.hardware import learn_devices, quantile
from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.neighbours import count_moves
from hallwatch.floorplan.schema import Floorplan

BRIEF_SECONDS = 900.0
BRIEF_SHARE = 0.95
"""Stays are brief in a room where this share of them ends within a quarter of an hour."""

MIN_STAYS = 10
"""A room visited less often than this is not part of daily life."""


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
        self.brief_rooms = self._brief_rooms()

    def watching_in(self, room: str) -> list[str]:
        return [name for name in self.watching if self.room[name] == room]

    def route(self, start: str, goal: str) -> list[str]:
        """The motion sensors passed on the likeliest way from `start` to the motion sensor `goal`, which comes last."""
        queue: list[tuple[float, str, list[str]]] = [(0.0, start, [])]
        done = set()
        while queue:
            cost, here, passed = heappop(queue)
            if here == goal:
                return passed or [goal]
            if here not in done:
                done.add(here)
                total = sum(self.ways[here].values())
                for there, count in self.ways[here].items():
                    heappush(queue, (cost + log(total / count), there, [*passed, there]))
        return [goal]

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
