"""The floorplan: what a user says about a site. Only the sensors' names are required."""

import re
from datetime import time
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    StringConstraints,
    field_validator,
    model_validator,
)

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import Notify, Response, Several
from hallwatch.floorplan.hours import Hours, Shift, TimeOfDay
from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.section import Section
from hallwatch.floorplan.sources import Source
from hallwatch.messages.alert import News
from hallwatch.zones import find_zone


class Expectation(Shift):
    """Something that should happen between two times of day."""

    that: Annotated[Literal["visit", "up", "used"], BeforeValidator(lambda given: str(given).strip().lower())]
    place: str | None = Field(None, min_length=1, max_length=120, description="For `used`: a room or a sensor.")
    start: TimeOfDay = Field(time(4), alias="from")
    until: TimeOfDay

    @model_validator(mode="after")
    def _has_its_place(self) -> Self:
        if (self.that == "used") != bool(self.place):
            raise ValueError("`that: used` needs a `place`, and the others take none")
        return self


MAX_SENSORS = 500

RoomKind = Literal["bedroom", "bathroom", "kitchen", "living", "hall", "office", "other"]
Role = Literal["functional", "regular"]


def _known_zone(name: str) -> str:
    try:
        return find_zone(name).key
    except InputError as error:
        raise ValueError(error) from None


def _rising(rule: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if not 0 < rule[0] < rule[1] < rule[2] < rule[3]:
        raise ValueError("a duration rule is four rising numbers of seconds, above 0")
    return rule


_ANY_CASE = BeforeValidator(lambda word: re.sub("[ -]", "_", word.lower()) if isinstance(word, str) else word)
SiteId = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]{0,47}$")]
Name = Annotated[str, StringConstraints(min_length=1, max_length=120, pattern=r"^[^\x00-\x1f\x7f]+$")]
Zone = Annotated[str, AfterValidator(_known_zone)]
DurationRule = Annotated[tuple[float, float, float, float], AfterValidator(_rising)]


class Room(Section):
    """A place. Overstays are judged by room, because sensors overlap."""

    kind: Annotated[RoomKind, _ANY_CASE] | None = None
    max_stay_minutes: PositiveFloat | None = Field(None, description="A hard limit on one stay in this room.")


class Sensor(Section):
    """A sensor. Whatever is left out is inferred from the log."""

    kind: Annotated[SensorKind, _ANY_CASE] | None = Field(
        None, description="What it senses, and so what it is evidence of."
    )
    room: Name | None = None
    device: Name | None = Field(None, description="Sensors with the same `device` count as one witness.")
    on_above: NonNegativeFloat | None = Field(None, description="A meter's reading above this is use.")
    position: tuple[float, float] | None = Field(None, description="Metres right and down from the top left corner.")
    role: Annotated[Role, _ANY_CASE] | None = Field(
        None, description="An activity runs from one `functional` sensor to the next."
    )
    duration_rule: DurationRule | None = Field(None, description="Seconds at which short turns medium, then long.")
    neighbours: tuple[Name, ...] | None = Field(None, description="Sensors one step away. Either side may say so.")
    confidence: float | None = Field(None, gt=0, le=1, description="The chance that a trigger is real.")
    formerly: tuple[Name, ...] = Field((), description="Its earlier names, or the sensors it replaced, oldest first.")

    def shows(self, evidence: Evidence) -> bool:
        return shows(self.kind, evidence)


class Curfew(Hours):
    """The hours in which being out is urgent, by the site's clock."""

    def __str__(self) -> str:
        return f"{self.start:%H:%M} to {self.until:%H:%M}"

    @property
    def start_hour(self) -> float:
        return self.start.hour + self.start.minute / 60

    def covers(self, hour: float) -> bool:
        length = (self.until.hour + self.until.minute / 60 - self.start_hour) % 24
        return (hour - self.start_hour) % 24 < (length or 24)


class Limits(Section):
    """Hard limits, which hold whatever has been learned."""

    max_still_minutes: PositiveFloat | None = Field(None, description="No movement by day, while at home.")
    max_still_minutes_at_night: PositiveFloat | None = Field(None, description="No movement by night, while at home.")
    max_door_open_minutes: PositiveFloat | None = Field(None, description="An outer door left open.")
    max_cooker_minutes: PositiveFloat | None = Field(None, description="A cooker left on.")
    max_water_minutes: PositiveFloat | None = Field(None, description="Water left running.")
    min_celsius: float | None = Field(None, description="Too cold in any room, in place of the health guidance.")
    max_celsius: float | None = Field(None, description="Too hot in any room, in place of the health guidance.")
    max_out_minutes: PositiveFloat | None = Field(None, description="The longest time out.")
    curfew: Curfew | None = None

    def bear_on_the_resident(self) -> bool:
        return any((self.max_still_minutes, self.max_still_minutes_at_night, self.max_out_minutes, self.curfew))


class CheckIn(Section):
    """Ask the resident before a carer's phone rings."""

    per_day: float = Field(1, gt=0, le=12, description="The ceiling on questions, as an average.")


class Floorplan(Section):
    """A site: a home or an office."""

    version: Literal[1] = Field(1, description="The version of this file format.")
    site: SiteId = Field("home", description="The site's id in topics and URLs.")
    name: Name | None = Field(None, description="What notifications call the site.")
    timezone: Zone | None = None
    rooms: dict[Name, Room] = Field({})
    sensors: dict[Name, Sensor] = Field(min_length=1, max_length=MAX_SENSORS)
    outer_doors: tuple[Name, ...] | None = Field(None, description="The sensors on doors that lead outside.")
    limits: Limits = Limits()
    pets: bool = Field(False, description="An animal sets off the motion sensors.")
    check_in: CheckIn | None = None
    expect: tuple[Expectation, ...] = Field((), max_length=50, description="An alert is raised when one is missed.")
    announce: Several[News] = Field((), description="What contacts are told of quietly.")
    sources: tuple[Source, ...] = Field((), description="Brokers that live readings come from.")
    notify: Notify | None = Field(None, description="Who is told about alerts.")
    responses: tuple[Response, ...] = Field((), description="What happens when an alert opens or ends.")

    @field_validator("rooms", "sensors", mode="before")
    @classmethod
    def _names_alone_will_do(cls, given: object) -> object:
        if isinstance(given, list) and all(isinstance(name, str | int) for name in given):
            return {str(name): {} for name in given}
        if isinstance(given, dict):
            return {name: {} if details is None else details for name, details in given.items()}
        return given

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        references = {f"sensors.{name}.neighbours": sensor.neighbours for name, sensor in self.sensors.items()}
        for where, names in {**references, "outer_doors": self.outer_doors}.items():
            for name in names or ():
                if name not in self.sensors:
                    raise ValueError(f"{where}: {name!r} is not one of the sensors")
        return self

    @model_validator(mode="after")
    def _a_name_means_one_sensor(self) -> Self:
        owners = {name: name for name in self.sensors}
        for name, sensor in self.sensors.items():
            for old in sensor.formerly:
                if old in owners:
                    raise ValueError(f"{old!r} is a former name of {name!r}, so it can't also name {owners[old]!r}")
                owners[old] = name
        return self

    @property
    def zone(self) -> ZoneInfo:
        return find_zone(self.timezone)

    def showing(self, evidence: Evidence) -> list[str]:
        """The sensors that give any of this evidence."""
        return [name for name, sensor in self.sensors.items() if sensor.shows(evidence)]

    def witness(self, name: str) -> str:
        """The same for all the sensors of one device, since one twitch may set them all off."""
        return self.sensors[name].device or name

    def switches(self) -> set[str]:
        """The sensors that only ever say on or off."""
        people = (name for name in self.movement_sensors() if self.sensors[name].on_above is None)
        return set(people).difference(self.showing(Evidence.METER))

    def movement_sensors(self) -> list[str]:
        """The sensors that show where somebody is. Each has an agent."""
        return self.showing(Evidence.PERSON)

    def adjacency(self) -> dict[str, frozenset[str]]:
        """Each sensor's neighbours, whichever side named the other."""
        near: dict[str, set[str]] = {name: set() for name in self.sensors}
        for name, sensor in self.sensors.items():
            for other in sensor.neighbours or ():
                near[name].add(other)
                near[other].add(name)
        return {name: frozenset(others - {name}) for name, others in near.items()}
