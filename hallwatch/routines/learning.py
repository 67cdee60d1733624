"""From a log to a home's routines."""

from collections.abc import Sequence

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.routines.model import RoutineModel

MIN_DAYS = 5


def learn_routines(events: Sequence[Event], floorplan: Floorplan) -> RoutineModel | None:
    """None with too little data."""
    return RoutineModel() if events and events[-1].time - events[0].time >= MIN_DAYS * 86_400 else None
