"""A day on the site's clock."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from hallwatch.events import Span


def oclock(hour: int) -> int:
    """A time of day, in minutes after the day's midnight. 01:00 in the night that follows is `oclock(25)`."""
    return hour * 60


DAY_STARTS, DAY_ENDS = oclock(4), oclock(28)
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
        return self.between(0, oclock(36))


_MINUTE = timedelta(minutes=1)


def clock_text(minutes: float) -> str:
    """Such as `07:05`."""
    hour, minute = divmod(round(minutes) % oclock(24), 60)
    return f"{hour:02}:{minute:02}"


def seconds_past_midnight(local: datetime) -> int:
    """By the clock's face, in whole seconds."""
    return (oclock(local.hour) + local.minute) * 60 + local.second
