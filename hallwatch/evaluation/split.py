"""Splits a log by time: whole days to learn from, then days to be tested on."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from hallwatch.days import Day, oclock
from hallwatch.events import Event
from hallwatch.units import HOUR, WEEK

ONE_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Split:
    """`history` is what may be learned from; `test` follows it, from the midnight that starts `first_test_day`."""

    history: Sequence[Event]
    test: Sequence[Event]
    first_test_day: date
    zone: ZoneInfo

    @property
    def start(self) -> float:
        return clock(self.first_test_day, 0, self.zone)

    @property
    def end(self) -> float:
        return self.test[-1].time

    @property
    def weeks(self) -> float:
        return (self.end - self.start) / WEEK

    def days(self) -> list[date]:
        """The test days. The last one may be cut short."""
        count = (day_of(self.end, self.zone) - self.first_test_day).days + 1
        return [self.first_test_day + number * ONE_DAY for number in range(count)]


def day_of(moment: float, zone: ZoneInfo) -> date:
    return datetime.fromtimestamp(moment, zone).date()


def clock(day: date, hour: int, zone: ZoneInfo) -> float:
    """When the home's clocks show this hour of this day; 24 is the next midnight."""
    return Day(day, zone).instant(oclock(hour))


def position(events: Sequence[Event], moment: float) -> int:
    """The index of the first event at or after `moment`."""
    return bisect_left(events, moment, key=lambda event: event.time)


def through(events: Sequence[Event], moment: float) -> int:
    """The index of the first event after `moment`."""
    return bisect_right(events, moment, key=lambda event: event.time)


def between(events: Sequence[Event], start: float, end: float) -> Sequence[Event]:
    return events[position(events, start) : position(events, end)]


def longest_stretch(events: Sequence[Event], zone: ZoneInfo) -> Sequence[Event]:
    """The longest part of a log in which no calendar day is without a reading."""
    if not events:
        return events
    breaks = [
        at
        for at, (a, b) in enumerate(pairwise(events), 1)
        if b.time - a.time > 22 * HOUR and day_of(b.time, zone) - day_of(a.time, zone) > ONE_DAY
    ]
    parts = pairwise([0, *breaks, len(events)])
    first, last = max(parts, key=lambda part: events[part[1] - 1].time - events[part[0]].time)
    return events[first:last]


def whole_days(stretch: Sequence[Event], zone: ZoneInfo) -> int:
    """The days between a stretch's first and last, which may both be cut short."""
    return max(0, (day_of(stretch[-1].time, zone) - day_of(stretch[0].time, zone)).days - 1) if stretch else 0


def split_after(stretch: Sequence[Event], train_days: int, zone: ZoneInfo) -> Split:
    """Learn from the first `train_days` whole days, and test on the rest."""
    first = day_of(stretch[0].time, zone) + ONE_DAY
    cut = clock(first + train_days * ONE_DAY, 0, zone)
    history = between(stretch, clock(first, 0, zone), cut)
    return Split(history, stretch[position(stretch, cut) :], first + train_days * ONE_DAY, zone)
