"""A day at a site, as stretches of time in each room and at each activity."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field

from hallwatch.days import Day, oclock
from hallwatch.home.episodes import Episodes
from hallwatch.routines.answers import Entry, list_day
from hallwatch.units import DAY

SLOT_MINUTES = 5
"""The timeline's grain: about one pixel on a phone."""
SLOTS = oclock(24) // SLOT_MINUTES
MARGIN_SECONDS = DAY / 2
"""How far either side of a day is read, to know where the person was at midnight and whether they came back."""

Value = TypeVar("Value")


class Stretch(BaseModel):
    start: int = Field(description="Minutes after midnight, on the site's clock.")
    end: int


class RoomStretch(Stretch):
    room: str | None = Field(description="Null while the person was out.")
    moving: bool = Field(description="False if this is only where they are believed to have been.")


class ActivityStretch(Stretch):
    activity: str


class DayView(BaseModel):
    day: date
    movements: int
    rooms: list[RoomStretch]
    activities: list[ActivityStretch]
    entries: list[Entry] = Field(description="The day as a list.")


class _Place(NamedTuple):
    room: str | None
    moving: bool


def draw_day(day: Day, past: Episodes, changes: Sequence[tuple[float, str]]) -> DayView:
    """`past` reaches `MARGIN_SECONDS` beyond the day, or until now; `changes` say when each activity began."""
    edges = [day.instant(slot * SLOT_MINUTES) for slot in range(SLOTS + 1)]
    slots = [(start, end) for start, end in pairwise(edges) if start < past.span[1]]
    places = [_place(past, *slot) for slot in slots]
    begun = _doing(changes, [(start + end) / 2 for start, end in slots])
    doing = [name if place and place.room else None for name, place in zip(begun, places, strict=True)]
    return DayView(
        day=day.date,
        movements=len(past.signs_in(edges[0], edges[-1])),
        rooms=[RoomStretch(start=a, end=b, room=place.room, moving=place.moving) for a, b, place in _runs(places)],
        activities=[ActivityStretch(start=a, end=b, activity=name) for a, b, name in _runs(doing)],
        entries=list_day(day, past),
    )


def _place(past: Episodes, start: float, end: float) -> _Place | None:
    """The room with the most movement, else where the person is believed to have been."""
    if signs := past.signs_in(start, end):
        return _Place(Counter(past.layout.room_of[sensor] for _, sensor in signs).most_common(1)[0][0], True)
    if any(left <= start < back for left, back in past.outings):
        return _Place(None, False)
    begun = bisect_right(past.steps, start, key=itemgetter(0))
    return _Place(past.steps[begun - 1].room, False) if begun and start < past.steps[begun - 1].end else None


def _doing(changes: Sequence[tuple[float, str]], middles: Sequence[float]) -> Iterator[str | None]:
    for middle in middles:
        begun = bisect_right(changes, middle, key=itemgetter(0))
        yield changes[begun - 1][1] if begun else None


def _runs(values: Iterable[Value | None]) -> Iterator[tuple[int, int, Value]]:
    minute = 0
    for value, run in groupby(values):
        start, minute = minute, minute + SLOT_MINUTES * len(list(run))
        if value is not None:
            yield start, minute, value
