"""A floorplan as somewhere to walk: its rooms, and the ways between its sensors."""

from math import dist
from typing import NamedTuple

from hallwatch.errors import InputError
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan, RoomKind

STEP_METRES = 3.0
"""From one sensor to the next, where the floorplan gives no positions."""


class Place(NamedTuple):
    """A room that people can stay in."""

    kind: RoomKind | None
    spots: list[str]
    """The sensors that see somebody in it. The first is farthest from the entrance: the bed, the sofa, the desk."""
    contacts: list[str]
    lights: list[str]


class Building:
    """Whatever the floorplan leaves out is guessed from the names. With no neighbours given, rooms open on a hall."""

    def __init__(self, floorplan: Floorplan) -> None:
        self.plan = plan = infer_floorplan([], floorplan)
        moving = plan.movement_sensors()
        if not moving:
            raise InputError("nothing to simulate: the floorplan has no motion, presence, door or contact sensor")
        self.door = next((name for name in plan.outer_doors or () if name in moving), None)
        indoors = [name for name in moving if name not in (plan.outer_doors or ())] or moving
        self._walkable = [name for name in indoors if not plan.sensors[name].shows(Evidence.USE)] or indoors
        self.entrance = self.door or self._hub()
        self._near = self._links(floorplan)
        self._trees: dict[str, dict[str, str]] = {}
        self.places = [place for room in plan.rooms if (place := self._place(room)).spots]
        self.place_of = {spot: place for place in self.places for spot in place.spots}

    def _hub(self) -> str:
        halls = (name for name in self._walkable if self.plan.rooms[self.plan.sensors[name].room or ""].kind == "hall")
        return next(halls, self._walkable[0])

    def _links(self, given: Floorplan) -> dict[str, list[str]]:
        nodes = list(dict.fromkeys([*self._walkable, self.entrance]))
        adjacency = given.adjacency()
        near = {name: adjacency[name].intersection(nodes) for name in nodes}
        hub, room = self._hub(), {name: self.plan.sensors[name].room for name in nodes}
        for name in [name for name in nodes if not near[name]]:
            first_in_room = next(other for other in nodes if room[other] == room[name])
            other = hub if first_in_room == name else first_in_room
            near[name] |= {other}
            near[other] |= {name}
        return {name: sorted(others) for name, others in near.items()}

    def _place(self, room: str) -> Place:
        def inside(evidence: Evidence) -> list[str]:
            return [name for name in self.plan.showing(evidence) if self.plan.sensors[name].room == room]

        doors, seats = inside(Evidence.PASSAGE), inside(Evidence.PRESENCE)
        spots = [name for name in inside(Evidence.PERSON) if name in self._walkable]
        spots.sort(key=lambda name: (name in doors, name not in seats, -len(self.path(self.entrance, name))))
        contacts = [name for name in inside(Evidence.USE) if name not in spots]
        return Place(self.plan.rooms[room].kind, spots, contacts, inside(Evidence.LIGHT))

    def rooms(self, kind: RoomKind) -> list[Place]:
        return [place for place in self.places if place.kind == kind]

    def room_for(self, kind: RoomKind) -> Place:
        """A room of this kind, or else the one that a person would make do with."""
        stand_ins = self.rooms("living") + [place for place in self.places if place.kind not in ("hall", "bedroom")]
        return (self.rooms(kind) + stand_ins + self.places[::-1])[0]

    def path(self, start: str, end: str) -> list[str]:
        """The sensors after `start` on a shortest way to `end`. Parts that the floorplan doesn't join are one step."""
        if end not in self._trees:
            towards, queue = {end: end}, [end]
            for name in queue:
                for other in self._near[name]:
                    if other not in towards:
                        towards[other] = name
                        queue.append(other)
            self._trees[end] = towards
        steps = []
        while start != end:
            start = self._trees[end].get(start, end)
            steps.append(start)
        return steps

    def metres(self, one: str, other: str) -> float:
        here, there = self.plan.sensors[one].position, self.plan.sensors[other].position
        return max(dist(here, there), 1.0) if here and there else STEP_METRES
