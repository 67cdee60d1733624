"""What is learned about a home's activities, and the names that they go by.

Any home can also be described in the paper's "common vocabulary of sensor types and locations".
Each movement sensor becomes one of a fixed few, such as `kitchen motion` or `kitchen contact`. The usual features of
that standard home then mean the same everywhere, so a forest grown in one home can be asked about another.
"""

from collections.abc import Mapping
from functools import cache
from typing import Self, get_args

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from hallwatch.activity.features import extended_width
from hallwatch.activity.forest import Forest
from hallwatch.errors import InputError
from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import MAX_SENSORS, Floorplan, Name, RoomKind, Sensor
from hallwatch.floorplan.section import Section

OTHER = "Other"
"""In a labelled home, whatever has no label."""

OUTER_DOOR = "outer door"

REPEAT_SECONDS = 60.0
"""A sensor counts once in this time, and its `OFF` never. Fast sensors then look like slow ones."""


class Activity(Section):
    """One class of a forest."""

    default: str = Field(description="Its name unless the user gives one: a label, `Other`, or `found_as`.")
    given: Name | None = None
    found_as: str | None = Field(None, description="For a discovered activity: where and when, as `Kitchen, morning`.")
    sensor: str | None = Field(None, description="For a discovered activity: the sensor that sees most of it.")

    @property
    def name(self) -> str:
        return self.given or self.default

    def is_like(self, other: "Activity") -> bool:
        """Discovered at the same sensor and time of day, whatever the room was called."""
        if self.found_as is None or other.found_as is None:
            return False
        return self.sensor == other.sensor and self.found_as.rpartition(",")[2] == other.found_as.rpartition(",")[2]


class Classifier(Section):
    """A random forest, and the activity that each of its outputs stands for."""

    activities: tuple[Activity, ...]
    forest: Forest

    @model_validator(mode="after")
    def _every_output_has_a_name(self) -> Self:
        if len(self.activities) != self.forest.outputs:
            raise ValueError("the forest and its list of activities don't match")
        return self

    def _named(self, given: Mapping[Activity, str]) -> Self:
        activities = tuple(a.model_copy(update={"given": given.get(a, a.given)}) for a in self.activities)
        return self.model_copy(update={"activities": activities})


class ActivityModel(Classifier):
    """The classifier of one home, with the sensors that its features count."""

    sensors: dict[Name, Sensor] = Field(min_length=1, max_length=MAX_SENSORS)
    portable: Classifier | None = Field(None, description="The same labels, for any home. Only if there were labels.")

    @model_validator(mode="after")
    def _features_fit(self) -> Self:
        fits = self.forest.width == extended_width(self.home())
        if not fits or (self.portable and self.portable.forest.width != extended_width(standard_home())):
            raise ValueError("the forest and its list of sensors don't match")
        return self

    def home(self, timezone: str | None = None) -> Floorplan:
        """The floorplan as it was at training, as far as features depend on it."""
        return Floorplan(sensors=self.sensors, timezone=timezone)

    @property
    def names(self) -> tuple[str, ...]:
        """Every activity that can be recognised."""
        return tuple(sorted({activity.name for activity in self.activities}))

    def renamed(self, mapping: Mapping[str, str]) -> Self:
        """A copy with new names. A key is a current name, or what an activity was found as. Names may be shared."""
        known = {*self.names, *(activity.found_as for activity in self.activities if activity.found_as)}
        for old, new in mapping.items():
            if old not in known:
                raise InputError(f"there is no activity named {old!r}; choose from: {'; '.join(sorted(known))}")
            try:
                TypeAdapter(Name).validate_python(new)
            except ValidationError:
                raise InputError(f"the new name for {old!r} must be 1 to 120 characters on one line") from None
        wanted = {a: mapping.get(a.found_as or a.name) or mapping.get(a.name) for a in self._all_activities()}
        return self._all_named({activity: name for activity, name in wanted.items() if name})

    def with_names_from(self, earlier: "ActivityModel | None") -> Self:
        """A copy in which activities keep the names that the user gave them in an earlier model of this home."""
        named = [activity for activity in earlier._all_activities() if activity.given] if earlier else []
        given = {}
        for activity in self._all_activities():
            same = [old for old in named if (old.found_as or old.default) == (activity.found_as or activity.default)]
            if alike := same or [old for old in named if old.is_like(activity)]:
                given[activity] = alike[0].name
        return self._all_named(given)

    def _all_activities(self) -> tuple[Activity, ...]:
        return self.activities + (self.portable.activities if self.portable else ())

    def _all_named(self, given: Mapping[Activity, str]) -> Self:
        return self._named(given).model_copy(update={"portable": self.portable and self.portable._named(given)})


@cache
def standard_home(timezone: str | None = None) -> Floorplan:
    inside = {
        f"{room} {kind}": Sensor(kind=kind, room=room) for room in get_args(RoomKind) for kind in ("motion", "contact")
    }
    return Floorplan(sensors={**inside, OUTER_DOOR: Sensor(kind="door", room="hall")}, timezone=timezone)


class Translator:
    """Turns a home's readings into those of the standard home."""

    def __init__(self, floorplan: Floorplan) -> None:
        self._names = {name: _standard_name(name, floorplan) for name in floorplan.movement_sensors()}
        self._heard: dict[str, float] = {}

    def translate(self, event: Event) -> Event | None:
        """None for a reading that the standard home would not have made."""
        name = self._names.get(event.sensor)
        if name is None or event.state != ON:
            return None
        if name in self._heard and event.time - self._heard[name] < REPEAT_SECONDS:
            return None
        self._heard[name] = event.time
        return Event(event.time, name, ON, event.activity)


def _standard_name(name: str, floorplan: Floorplan) -> str:
    if name in (floorplan.outer_doors or ()):
        return OUTER_DOOR
    sensor = floorplan.sensors[name]
    room = floorplan.rooms.get(sensor.room or name)
    return f"{(room and room.kind) or 'other'} {'contact' if sensor.shows(Evidence.HAND) else 'motion'}"
