"""A home's routines, as they are stored in its model."""

from pydantic import Field

from hallwatch.floorplan.section import Section


class Routine(Section):
    """Something done on most days, at about the same time."""

    name: str
    description: str
    usual_time: str = Field(pattern=r"^\d\d:\d\d$")
    """When it usually starts, on the site's clock."""
    usual_minutes: float = Field(ge=0)


class RoutineModel(Section):
    """The routines, in the order of the day."""

    routines: tuple[Routine, ...] = ()
