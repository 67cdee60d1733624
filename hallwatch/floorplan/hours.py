"""Hours of the day and days of the week, on the home's clock."""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, WithJsonSchema

from hallwatch.floorplan.section import Section

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
_NAMES = "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"
_GROUPS = {"weekdays": WEEKDAYS[:5], "weekends": WEEKDAYS[5:]}


def _time_of_day(given: object) -> time:
    if isinstance(given, time):
        return given
    match = re.fullmatch(r"([01]?\d|2[0-3]|24(?=[:.]00))[:.]([0-5]\d)", str(given).strip())
    if not match:
        raise ValueError("a time of day looks like 07:30 or 22:00")
    return time(int(match[1]) % 24, int(match[2]))


def _days(given: object) -> object:
    """Any case, and any length from three letters."""
    words = re.split(r"[,\s]+", given.strip()) if isinstance(given, str) else given
    if not isinstance(words, list | tuple):
        return given
    lowered = (str(word).lower() for word in words)
    short = (word[:3] if any(name.startswith(word) for name in _NAMES) else word for word in lowered)
    return [day for word in short for day in _GROUPS.get(word, (word,))]


TimeOfDay = Annotated[
    time,
    BeforeValidator(_time_of_day),
    PlainSerializer(lambda moment: f"{moment:%H:%M}"),
    WithJsonSchema({"type": "string", "examples": ["07:30"]}),
]
Weekdays = Annotated[tuple[Weekday, ...], BeforeValidator(_days)]


class Hours(Section):
    """A part of the day. It may run past midnight, and equal times make 24 hours."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    start: TimeOfDay = Field(time(), alias="from")
    until: TimeOfDay = time()


class Shift(Hours):
    """Hours on some days of the week. A night belongs to the day on which it starts."""

    days: Weekdays = Field(WEEKDAYS, min_length=1)

    def starts_in(self, now: datetime) -> float:
        """Seconds from a local time until the next one starts, or 0 during one."""
        return max(0.0, self.next_hours(now)[0] - now.timestamp())

    def next_hours(self, now: datetime) -> tuple[float, float]:
        """The start and the end of the first one that is not over at a local time."""
        return next((start, end) for start, end in self._around(now) if end > now.timestamp())

    def _around(self, now: datetime) -> Iterator[tuple[float, float]]:
        for offset in range(-1, 8):
            day = now.date() + timedelta(days=offset)
            if WEEKDAYS[day.weekday()] in self.days:
                end = datetime.combine(day + timedelta(days=self.until <= self.start), self.until, now.tzinfo)
                yield datetime.combine(day, self.start, now.tzinfo).timestamp(), end.timestamp()
