"""The daily summary: a day and the night after it. It is read at leisure and never rings a phone."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hallwatch.events import ON, Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.section import Section
from hallwatch.routines.model import RoutineModel

HISTORY_DAYS = 42


class DailySummary(Section):
    day: date
    done: tuple[str, ...] = ()
    missed: tuple[str, ...] = ()
    text: str


def summary_span(day: date, zone: ZoneInfo) -> Span:
    """From the day's first midnight to the next day's noon, so that the night is whole."""
    end = datetime.combine(day + timedelta(days=1), time(12), zone)
    return datetime.combine(day, time(), zone).timestamp(), end.timestamp()


def summarise_day(
    day: date,
    events: Sequence[Event],
    floorplan: Floorplan,
    routines: RoutineModel | None,
    earlier: Sequence[DailySummary],
) -> DailySummary:
    start, end = summary_span(day, floorplan.zone)
    count = sum(start <= event.time < end and event.state == ON for event in events)
    return DailySummary(day=day, text=f"{count} movements were seen.")
