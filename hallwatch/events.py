"""What a sensor reports: the paper's atomic activity."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import isfinite
from operator import itemgetter
from typing import NamedTuple

from hallwatch.errors import InputError
from hallwatch.units import DAY

ON = "ON"
OFF = "OFF"
LATEST_TIME = 32_503_680_000

NO_LABELS = frozenset({"", "other", "other_activity", "other activity"})
"""Labels, in lower case, that name no activity."""


class Event(NamedTuple):
    """One reading.

    `time` is in seconds since the epoch. `state` is `ON` (movement, or a contact opening), `OFF`, or the text of any
    other value, such as a temperature. Some sensors never report `OFF`, so every `ON` counts as an activation.
    `activity` is a label from the log, or empty.
    """

    time: float
    sensor: str
    state: str
    activity: str = ""


Span = tuple[float, float]
"""A stretch of time: start and end, in seconds since the epoch."""


def measurement(state: str) -> float | None:
    """The number that a state spells, if it does."""
    try:
        return value if state not in (ON, OFF) and isfinite(value := float(state)) else None
    except ValueError:
        return None


def days_spanned(events: Sequence[Event]) -> float:
    """From the first event to the last, gaps included, to two decimals."""
    return round((events[-1].time - events[0].time) / DAY, 2) if events else 0.0


def require_time_order(events: Sequence[Event]) -> None:
    times = list(map(itemgetter(0), events))
    if times != sorted(times):
        raise InputError("events must be in time order, as `read_log` gives them")
    if times and not 0 <= times[0] <= times[-1] < LATEST_TIME:
        raise InputError("an event's time is in seconds since 1970, and before the year 3000")


def require_events_before(events: Sequence[Event], until: float) -> None:
    """A mistyped year would otherwise read as all clear."""
    if events and until < events[0].time:
        raise InputError("the time to stop at is before the first event, so nothing would be judged")


def within(events: Sequence[Event], start: float, end: float) -> Sequence[Event]:
    return events[bisect_left(events, start, key=itemgetter(0)) : bisect_right(events, end, key=itemgetter(0))]
