"""The floorplan, digested into the look-up tables that detectors use for every reading."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat

from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan, RoomKind
from hallwatch.units import MINUTE

SLOW_REARM_SECONDS = 60.0
"""Until a sensor has shown otherwise it is taken for a battery sensor, which sleeps this long after it fires."""

SLOW_SECONDS = 20.0
"""A sensor that sleeps longer than this can miss a whole visit."""

USUAL_HOLD_SECONDS = 3 * MINUTE
"""Until a motion sensor has shown otherwise, one movement may keep it on this long."""

TOGETHER_SECONDS = 1.5
"""Nobody walks from one room's sensor to another's this fast, so two triggers this close together are one."""

PET_BUSTLE = 3.6
"""In separate rounds within half an hour or so. A pet stays under this, and a person's chores don't."""

RESTING: tuple[RoomKind, ...] = ("bedroom", "living")

ENTRANCE_WORDS = ("entr", "porch", "foyer", "lobby")
"""Where no outer door has a sensor, people leave through a hall that is named like this."""


class Habits(BaseModel):
    """What is known of a home's people and hardware. `habits.py` learns it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    shift: float = Field(0.0, ge=-12, le=12, description="The hours by which this home's night is later than most.")
    rearm: dict[str, NonNegativeFloat] = Field({}, description="The seconds before each sensor can fire again.")
    closing: tuple[str, ...] = Field((), description="The sensors that are known to report `OFF`.")
    hold: dict[str, NonNegativeFloat] = Field({}, description="The seconds that one movement keeps a sensor on.")
    longest_hold: dict[str, NonNegativeFloat] = Field(
        {}, description="The longest that it has stayed on, but for once."
    )
    flighty: tuple[str, ...] = Field((), description="Sensors that often fire, or stay on, in an empty home.")
    steady_mat: bool | None = Field(None, description="The bed's mat stays on for as long as somebody lies on it.")
    exits: tuple[str, ...] = Field((), description="With no outer door's sensor: where outings begin and end.")
    doorstep: dict[str, PositiveFloat] = Field({}, description="The chance that a sensor sees somebody who has left.")
    leaves_unseen: float = Field(0.0, ge=0, le=1, description="How freely the door is reached with no sensor firing.")
    pet_bustle: PositiveFloat = Field(PET_BUSTLE, description="More movement than the pet makes by itself.")
    idle_minutes: dict[str, PositiveFloat] = Field({}, description="Busy minutes without a sensor that show it dead.")
    onward: dict[str, dict[str, NonNegativeFloat]] = Field({}, description="From the agents' tables: `onward()`.")
    unfamiliar: tuple[str, ...] = Field((), description="Sensors added since training, which no usual route passes.")


class Layout:
    """Which sensors show movement, and the place that each one watches. A sensor with no room is its own place."""

    def __init__(self, floorplan: Floorplan, habits: Habits | None = None) -> None:
        self.floorplan = floorplan
        self.habits = habits or Habits()
        self.zone = floorplan.zone
        sensors = {name: floorplan.sensors[name] for name in floorplan.movement_sensors()}
        self.room_of = {name: sensor.room or name for name, sensor in sensors.items()}
        self.sensors_of: dict[str, list[str]] = {}
        for name, room_name in self.room_of.items():
            self.sensors_of.setdefault(room_name, []).append(name)
        self.outer_doors = frozenset(floorplan.outer_doors or ()) & sensors.keys()
        self.presence = frozenset(floorplan.showing(Evidence.PRESENCE))
        self.beds = frozenset(floorplan.showing(Evidence.IN_BED))
        self.answers = frozenset(floorplan.showing(Evidence.ANSWER))
        self.contacts = self.outer_doors | set(floorplan.showing(Evidence.HAND))
        """Doors, cupboards and appliances: only a hand sets them off."""
        self.motion = frozenset(sensors.keys() - self.contacts - self.presence)
        self.rearm = {name: self.habits.rearm.get(name, SLOW_REARM_SECONDS * (name in self.motion)) for name in sensors}
        self.is_fast = 2 * sum(self.rearm[name] < SLOW_SECONDS for name in self.motion) > len(self.motion)
        self.near = floorplan.adjacency()
        self.kind_of: dict[str, RoomKind] = {}
        self.max_stay: dict[str, float] = {}
        """The hard limit on a stay, in seconds, for the rooms that have one."""
        for name in self.room_of.values():
            room = floorplan.rooms.get(name)
            self.kind_of[name] = (room and room.kind) or "other"
            if room and room.max_stay_minutes:
                self.max_stay[name] = room.max_stay_minutes * 60
        self.unexplored = frozenset(
            name for name, room in self.room_of.items() if self.kind_of[room] == "other" and not self.habits.rearm
        )
        """Sensors of which neither a name nor a history says anything: each may watch a bed, or the way out."""
        self.exits = self.outer_doors or (self.unexplored & self.contacts) | (sensors.keys() & self.habits.exits) | {
            name
            for name, room in self.room_of.items()
            if self.kind_of[room] == "hall" and any(word in room.lower() for word in ENTRANCE_WORDS)
        }
        """The sensors that somebody passes last on the way out."""
        self._witness = {name: floorplan.witness(name) for name in sensors}
        self.flighty = frozenset(self.habits.flighty)
        pulsing = {name for name, seconds in self.habits.hold.items() if seconds < TOGETHER_SECONDS} - self.beds
        self.dependable = self.presence - self.flighty - pulsing
        """Presence sensors whose being on shows that somebody is there. One that mostly pulses has only stuck."""
        self.hold = {name: self.habits.hold.get(name, USUAL_HOLD_SECONDS) for name in self.motion}
        indoors = sensors.keys() - self.outer_doors
        self.has_rooms = len({self.room_of[name] for name in indoors - self.contacts}) > 1
        self.spot_of = self.room_of if self.has_rooms else {name: name for name in sensors}
        """To get from one spot to another takes getting up. A spot is a room, or in a home of one room a sensor."""
        self.has_one_spot = len({self.spot_of[name] for name in indoors}) < 2

    def kind_at(self, sensor: str) -> RoomKind:
        """The kind of room that a sensor is in; the most patient guess if nothing is known."""
        return "bedroom" if sensor in self.unexplored or sensor in self.beds else self.kind_of[self.room_of[sensor]]

    def beside(self, sensor: str) -> set[str]:
        """The sensors in this one's room and in those next to it; all of them, if its neighbours are not known."""
        names = (sensor, *(self.near.get(sensor) or self.room_of))
        return {other for name in names if name in self.room_of for other in self.sensors_of[self.room_of[name]]}

    def is_next_to(self, one: str, other: str) -> bool:
        """Where nothing is known, every sensor is given as every other's neighbour, which says nothing."""
        near = self.near.get(one, ())
        return other in near and (len(near) < len(self.room_of) - 1 or len(near) < 3)

    def are_one(self, one: str, other: str) -> bool:
        """Whether two sensors are one witness: parts of a device, or a group and its member."""
        return self._witness.get(one) == self._witness[other]

    def body_hour(self, hour: float) -> float:
        """A local hour by the household's own rhythm, in which the middle of the night is at half past two."""
        return (hour - self.habits.shift) % 24

    def hard_limits(self) -> list[float]:
        """Every limit that the user has set, in seconds."""
        minutes = (limit for key, limit in self.floorplan.limits if "minutes" in key)
        return [*self.max_stay.values(), *(limit * 60 for limit in minutes if limit)]


def rooms_of(floorplan: Floorplan) -> dict[str, str]:
    """Each sensor's room. A sensor that has none is a place of its own."""
    return {name: sensor.room or name for name, sensor in floorplan.sensors.items()}


def activations_in(events: Sequence[Event], floorplan: Floorplan) -> list[Event]:
    moving = set(floorplan.movement_sensors())
    return [event for event in events if event.state == ON and event.sensor in moving]
