"""Changes in health: the last one to three days of a daily measure, against the four weeks before them.

    z = (mean(recent) - mean(before)) / (spread(before) * sqrt(1 / len(recent) + 1 / len(before)))

on a scale that evens out the spread. The limits on z share a budget of one false notice a month, apart from the
alerts'. A notice names the change, never its cause. Weakness: a guest, or a sensor that was moved, is a change too.
"""

from collections.abc import Callable, Iterator, Mapping
from math import log, sqrt
from statistics import fmean
from typing import Literal, NamedTuple

from hallwatch.floorplan.section import Section
from hallwatch.units import MINUTE
from hallwatch.wording import duration

Kind = Literal["more_toilet_trips", "less_active", "restless", "less_kitchen", "less_going_out", "slower_walk"]

RECENT_DAYS = 3
USUAL_DAYS = 28
MIN_USUAL_DAYS = 7

QUIET_DAYS = 7
"""A change that has been told is not told again for this long."""


class Sign(NamedTuple):
    measure: str
    factor: float
    """The least change worth telling, as recent over usual. Below 1 it looks for a fall."""
    limits: Mapping[int, float]
    """The least z, by how many recent days are taken."""
    scale: Callable[[float], float]
    least_spread: float
    """On that scale. A few even weeks don't make a small change sure."""
    words: str
    amount: Callable[[float], str]


def _root(count: float) -> float:
    """Anscombe's: counts of chance events then have a spread of a half, whatever their mean."""
    return sqrt(count + 3 / 8)


def _minutes(minutes: float) -> str:
    return f"{duration(minutes * MINUTE)} a day" if minutes >= 1 else "not at all"


_MOVING = "moving in {:.0f} minutes of each hour at home".format
SIGNS: dict[Kind, Sign] = {
    "more_toilet_trips": Sign(
        "night_toilet_visits", 1.4, {2: 3.0, 3: 2.3}, _root, 0.25, "More trips to the toilet", "{:.1f} a night".format
    ),
    "less_active": Sign("movement", 0.7, {2: 4.0, 3: 2.6}, _root, 0.1, "Less active", _MOVING),
    "restless": Sign("movement", 1.6, {1: 4.0}, _root, 0.2, "Restless", _MOVING),
    "less_kitchen": Sign("kitchen_minutes", 0.5, {3: 3.5}, _root, 0.5, "Less use of the kitchen", _minutes),
    "less_going_out": Sign("minutes_out", 0.25, {3: 3.5}, _root, 1.0, "Going out less", _minutes),
    "slower_walk": Sign("walk_seconds", 1.25, {3: 4.0}, log, 0.05, "Walking slower", "{:.1f} s between rooms".format),
}
"""Tuned by `benchmarks/health_changes.py`."""


class Change(Section):
    """A measure's daily mean, usually and over the last `days`."""

    kind: Kind
    days: int
    usually: float
    recently: float
    text: str


def find_changes(measured: Mapping[int, object], told: set[Kind]) -> Iterator[Change]:
    """`measured` has each day's summary by how many days ago it was. Kinds that were `told` lately are left out."""
    for kind, sign in SIGNS.items():
        values = {ago: value for ago, day in measured.items() if (value := getattr(day, sign.measure)) is not None}
        before = [value for ago, value in values.items() if RECENT_DAYS <= ago < RECENT_DAYS + USUAL_DAYS]
        if kind in told or 0 not in values or len(before) < MIN_USUAL_DAYS:
            continue
        for days, limit in sign.limits.items():
            recent = [values[ago] for ago in range(days) if ago in values]
            if len(recent) >= min(days, 2) and _stands_out(sign, recent, before, limit):
                usually, recently = round(fmean(before), 1), round(fmean(recent), 1)
                when = f" over {days} {'nights' if 'night' in sign.measure else 'days'}" if days > 1 else " that day"
                text = f"{sign.words}{when}: {sign.amount(recently)}; usually {sign.amount(usually)}."
                yield Change(kind=kind, days=days, usually=usually, recently=recently, text=text)
                break


def _stands_out(sign: Sign, recent: list[float], before: list[float], limit: float) -> bool:
    way = 1 if sign.factor > 1 else -1
    usual = fmean(before)
    changed = sum(way * value > way * usual for value in recent)  # One bad night is not several.
    if way * fmean(recent) < way * sign.factor * usual or changed < min(2, len(recent)):
        return False
    scaled = [sign.scale(value) for value in before]
    middle = fmean(scaled)
    spread = max(sign.least_spread, sqrt(sum((value - middle) ** 2 for value in scaled) / (len(scaled) - 1)))
    return way * (fmean(map(sign.scale, recent)) - middle) >= limit * spread * sqrt(1 / len(recent) + 1 / len(before))
