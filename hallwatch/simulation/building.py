"""A floorplan as somewhere to walk: its rooms, the ways between its sensors, and what they report."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from math import cos, dist, pi
from random import Random
from typing import NamedTuple
from zlib import crc32

from hallwatch.errors import InputError
from hallwatch.events import ON, Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence, SensorKind
from hallwatch.floorplan.schema import Floorplan, RoomKind
from hallwatch.simulation.sensors import Device, Touch, pulses, readings
from hallwatch.simulation.walking import Pathfinder

STEP_METRES = 3.0
"""From one sensor to the next, where the floorplan gives no positions."""

HOLD_SECONDS = range(3, 9)
"""How long a motion sensor may stay on after a movement."""

THERMOMETER_SECONDS = 1800
"""Between two temperature readings."""

FLOWS: dict[SensorKind | None, str] = {"appliance": "1850", "cooker": "2400", "tap": "6", "flush": "9", "water": "7"}
"""What a meter reads while in use: watts, or litres a minute."""

_MATS = Evidence.IN_BED | Evidence.SEATED
_WIRED = Device(blind=0.0, holds=[0.0], stretches=True, bounce=0.01)
"""Never blind, and on for as long as each touch says."""


class Place(NamedTuple):
    """A room that people can stay in."""

    kind: RoomKind | None
    spots: list[str]
    """The sensors that see somebody in it. The first is farthest from the entrance: the bed, the sofa, the desk."""
    contacts: list[str]
    lights: list[str]
    devices: list[str]
    """Its mats and meters."""


class Building:
    """Whatever the floorplan leaves out is guessed from the names. With no neighbours given, rooms open on a hall."""

    def __init__(self, floorplan: Floorplan) -> None:
        self.plan = plan = infer_floorplan([], floorplan)
        moving = plan.movement_sensors()
        if not moving:
            raise InputError("nothing to simulate: the floorplan has no motion, presence, door or contact sensor")
        self.door = next((name for name in plan.outer_doors or () if name in moving), None)
        indoors = [name for name in moving if name not in (plan.outer_doors or ())] or moving
        watched = {plan.sensors[name].room for name in {*plan.showing(Evidence.SIGHTING)} - {*plan.showing(_MATS)}}
        mats = [name for name in plan.showing(_MATS) if plan.sensors[name].room in watched]
        self._walkable = [name for name in indoors if name not in (*mats, *plan.showing(Evidence.USE))] or indoors
        self._buttons = plan.showing(Evidence.BUTTON)
        self.cold_spell = (0.0, 0.0)
        """When the heating is broken."""
        self.entrance = self.door or self._hub()
        self._pathfinder = Pathfinder(self._links(floorplan))
        self.places = [place for room in plan.rooms if (place := self._place(room)).spots]
        self.place_of = {spot: place for place in self.places for spot in place.spots}

    def _hub(self) -> str:
        halls = (name for name in self._walkable if self.plan.rooms[self.plan.sensors[name].room or ""].kind == "hall")
        return next(halls, self._walkable[0])

    def _links(self, given: Floorplan) -> dict[str, dict[str, float]]:
        nodes = list(dict.fromkeys([*self._walkable, self.entrance]))
        adjacency = given.adjacency()
        near = {name: adjacency[name].intersection(nodes) for name in nodes}
        hub, room = self._hub(), {name: self.plan.sensors[name].room for name in nodes}
        for name in [name for name in nodes if not near[name]]:
            first_in_room = next(other for other in nodes if room[other] == room[name])
            other = hub if first_in_room == name else first_in_room
            near[name] |= {other}
            near[other] |= {name}
        return {name: dict.fromkeys(others, 1.0) for name, others in near.items()}

    def _place(self, room: str) -> Place:
        def inside(evidence: Evidence) -> list[str]:
            return [name for name in self.plan.showing(evidence) if self.plan.sensors[name].room == room]

        doors, seats = inside(Evidence.PASSAGE), inside(Evidence.PRESENCE)
        spots = [name for name in inside(Evidence.PERSON) if name in self._walkable]
        spots.sort(key=lambda name: (name in doors, name not in seats, -len(self.path(self.entrance, name))))
        devices = [name for name in inside(_MATS | Evidence.METER) if name not in spots]
        contacts = [name for name in inside(Evidence.USE) if name not in spots + devices]
        return Place(self.plan.rooms[room].kind, spots, contacts, inside(Evidence.LIGHT), devices)

    def rooms(self, kind: RoomKind) -> list[Place]:
        return [place for place in self.places if place.kind == kind]

    def room_for(self, kind: RoomKind) -> Place:
        """A room of this kind, or else the one that a person would make do with."""
        stand_ins = self.rooms("living") + [place for place in self.places if place.kind not in ("hall", "bedroom")]
        return (self.rooms(kind) + stand_ins + self.places[::-1])[0]

    def path(self, start: str, end: str) -> list[str]:
        """The sensors after `start` on a shortest way to `end`."""
        return [*self._pathfinder.route(end, start)[-2::-1], end] if start != end else []

    def metres(self, one: str, other: str) -> float:
        here, there = self.plan.sensors[one].position, self.plan.sensors[other].position
        return max(dist(here, there), 1.0) if here and there else STEP_METRES

    def hold(self, sensor: str) -> float:
        """How long a sensor stays on after a movement. It goes by the name, so it is the same for any seed."""
        watches = self.plan.sensors[sensor].shows(Evidence.SIGHTING)
        return HOLD_SECONDS[crc32(sensor.encode()) % len(HOLD_SECONDS)] if watches else 0.1

    def events(self, touches: Iterable[Touch], start: float, end: float, random: Random) -> list[Event]:
        """The readings from `start` until just before `end`, of what any number of people did."""
        devices = dict.fromkeys(self.plan.sensors, _WIRED)
        made = [event for pulse in pulses(sorted(touches), devices, (), random) for event in readings(pulse)]
        made = [event for event in map(self._as_reported, made) if event.state]
        for name in self.plan.showing(Evidence.TEMPERATURE):
            made += self._temperatures(name, start, end, random)
        return sorted(event for event in made if start <= event.time < end)

    def _as_reported(self, event: Event) -> Event:
        """A meter gives a number, and a button says nothing when it is let go."""
        time, name, state, activity = event
        if (kind := self.plan.sensors[name].kind) in FLOWS:
            state = FLOWS[kind] if state == ON else "0"
        elif state != ON and name in self._buttons:
            state = ""
        return Event(round(time, 3), name, state, activity)

    def _temperatures(self, sensor: str, start: float, end: float, random: Random) -> Iterator[Event]:
        """Warmest at four in the afternoon."""
        for time in range(int(start) + random.randrange(THERMOMETER_SECONDS), int(end), THERMOMETER_SECONDS):
            local = datetime.fromtimestamp(time, self.plan.zone)
            swing = cos((local.hour + local.minute / 60 - 16) * pi / 12)
            mean = 9.0 if self.cold_spell[0] <= time < self.cold_spell[1] else 19.5
            yield Event(float(time), sensor, f"{mean + 1.5 * swing + random.gauss(0, 0.1):.1f}")
