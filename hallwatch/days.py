"""A day on the site's clock, and times and lengths in words."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hallwatch.events import Span

HOUR = 60
"""Minutes. A time of day is in minutes after the day's midnight, so 01:00 in the night that follows is 25 * HOUR."""

DAY_STARTS, DAY_ENDS = 4 * HOUR, 28 * HOUR
"""Whatever happens in the small hours belongs to the evening before."""


class Day(NamedTuple):
    """A local date. Its times follow the wall clock, also when the clocks change."""

    date: date
    zone: ZoneInfo

    def instant(self, minutes: float) -> float:
        return (datetime.combine(self.date, time(), self.zone) + timedelta(minutes=minutes)).timestamp()

    def minutes(self, instant: float) -> float:
        return (datetime.fromtimestamp(instant, self.zone) - datetime.combine(self.date, time(), self.zone)) / _MINUTE

    def between(self, start: float, end: float) -> Span:
        return self.instant(start), self.instant(end)

    @property
    def span(self) -> Span:
        """From midnight to the next day's noon, so that the night is whole."""
        return self.between(0, 36 * HOUR)


_MINUTE = timedelta(minutes=1)


def clock_text(minutes: float) -> str:
    """Such as `07:05`."""
    hour, minute = divmod(round(minutes) % (24 * HOUR), HOUR)
    return f"{hour:02}:{minute:02}"


def length_text(minutes: float) -> str:
    """Such as `12 min` or `7 h 30 min`."""
    hours, rest = divmod(round(minutes), HOUR)
    if not hours:
        return f"{rest} min" if rest else "under a minute"
    return f"{hours} h {rest} min" if rest else f"{hours} h"


def seconds_past_midnight(local: datetime) -> int:
    """By the clock's face, in whole seconds."""
    return (local.hour * 60 + local.minute) * 60 + local.second
