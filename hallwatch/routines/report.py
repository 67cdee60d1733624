"""A span of days as one printable HTML file, for a doctor or a care assessment. It fetches nothing."""

from collections.abc import Callable, Sequence
from datetime import date
from math import ceil
from statistics import median, quantiles
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from hallwatch.days import clock_text
from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.alert import Alert
from hallwatch.routines.summary import DailySummary
from hallwatch.units import MINUTE
from hallwatch.wording import duration

MAX_DAYS = 3660
DEFAULT_DAYS = 28

DATE_MARKS = 5
"""Along the foot of a chart."""


class Column(NamedTuple):
    heading: str
    title: str
    words: Callable[[float], str]
    unit: str = ""
    """Of its chart, if it has one."""
    per_unit: float = 1.0


def _length(minutes: float) -> str:
    return duration(minutes * MINUTE) if minutes else "none"


_whole = "{:.0f}".format
COLUMNS = {
    "movement": Column("Moving", "Moving, in each hour at home", "{:.0f} min".format, "minutes"),
    "kitchen_minutes": Column("Kitchen", "Time moving in the kitchen", _length, "minutes"),
    "minutes_out": Column("Out", "Time out of the home", _length, "hours", 60),
    "visits": Column("Visits", "Possible visits", _whole),
    "walk_seconds": Column("Walk", "Time from room to room", "{:.1f} s".format, "seconds"),
    "bedtime": Column("To bed", "Going to bed", clock_text),
    "got_up": Column("Up", "Getting up", clock_text),
    "minutes_in_bed": Column("In bed", "Time in bed", _length, "hours", 60),
    "night_toilet_visits": Column("Toilet", "Trips to the toilet at night", _whole, "trips"),
}


class Series(NamedTuple):
    column: Column
    values: dict[date, float]
    typical: str
    spread: str
    """Where eight days in ten lie."""
    top: int
    """Of its chart's scale, in the chart's unit. It is even, so that the middle is whole too."""


def check_span(first: date, last: date) -> None:
    if first > last:
        raise InputError(f"the report would start on {first}, after it ends on {last}")
    if (last - first).days >= MAX_DAYS or not 1971 <= first.year <= last.year <= 9000:
        raise InputError(f"a report covers at most {MAX_DAYS} days, none before 1971")


def render_report(
    plan: Floorplan, first: date, last: date, summaries: Sequence[DailySummary], alerts: Sequence[Alert] | None
) -> str:
    """`alerts` is None for a log that was not watched."""
    days = [summary for summary in summaries if first <= summary.day <= last]
    length = (last - first).days + 1
    marks = sorted({round(at * (length - 1) / (DATE_MARKS - 1)) for at in range(DATE_MARKS)})
    templates = Environment(loader=PackageLoader("hallwatch.routines"), autoescape=True, undefined=StrictUndefined)
    templates.filters["day"] = lambda day: f"{day:%a} {day.day} {day:%b}"
    return templates.get_template("report.html").render(
        plan=plan,
        first=first,
        last=last,
        length=length,
        marks={at: date.fromordinal(first.toordinal() + at) for at in marks},
        days=days,
        series=[found for name, column in COLUMNS.items() if (found := _series(name, column, days))],
        alerts=alerts,
    )


def _series(name: str, column: Column, days: Sequence[DailySummary]) -> Series | None:
    values = {day.day: value for day in days if (value := getattr(day, name)) is not None}
    if not values:
        return None
    low, *_, high = quantiles([*values.values()] * (1 + (len(values) == 1)), n=10, method="inclusive")
    most = max(1.0, max(values.values()) / column.per_unit)
    step = 20 if most > 20 else 2
    spread = f"{column.words(low)} to {column.words(high)}"
    return Series(column, values, column.words(median(values.values())), spread, step * ceil(most / step))
