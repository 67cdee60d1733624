"""A home's routines, as they are stored in its model."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from hallwatch.days import oclock
from hallwatch.floorplan.section import Section

Kind = Literal["stay", "use", "outing", "night"]
"""A stay in a room, the use of a cupboard or an appliance, going out, or the night in bed."""

Days = Literal["daily", "weekdays", "weekends"]
WEEKDAYS_OF: dict[Days, range] = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7)}

TimeOfDay = Annotated[float, Field(ge=0, le=oclock(48))]
Share = Annotated[float, Field(ge=0, le=1)]


class Place(NamedTuple):
    """Where an episode happens: the room of a `stay`, or the sensor of a `use`."""

    kind: Kind
    name: str = ""


class Form(Section):
    """One cluster of a routine's occurrences by timing, such as its short form."""

    occurrences: NonNegativeInt
    usual_minutes: NonNegativeFloat
    shortest_minutes: NonNegativeFloat
    longest_minutes: NonNegativeFloat


class Routine(Section):
    """Something done on most days, at about the same time."""

    name: str
    description: str
    usual_time: str = Field(pattern=r"^\d\d:\d\d$")
    """When it usually starts, on the site's clock."""
    usual_minutes: NonNegativeFloat
    kind: Kind
    place: str
    """The room of a stay, or the sensor of a use."""
    days: Days
    days_done: NonNegativeInt
    days_seen: NonNegativeInt
    """The days on which the person was at home at that time, and the sensors were reporting."""
    window: tuple[TimeOfDay, TimeOfDay]
    """A start between these minutes after midnight is on time."""
    forms: tuple[Form, ...] = Field(min_length=1)
    """Shortest first."""
    steps: tuple[str, ...] = ()
    """Its most typical mined pattern, as items `sensor:state:number`."""
    least_similarity: Share = 0.0
    """An occurrence less like `steps` than this is done differently."""


class RoutineModel(Section):
    """The routines, in the order of the day."""

    days: NonNegativeInt = 0
    """How many days they were learned from."""
    routines: tuple[Routine, ...] = ()
    confidences: dict[str, Share] = Field(default_factory=dict)
    """The chance that each sensor's trigger is real."""
    noise: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """The largest change of each numeric sensor that is ignored."""
    notices: tuple[str, ...] = ()
    """Where a bound cut the mining short."""
