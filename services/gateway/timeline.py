"""A day at a site, as stretches of time in each room and at each activity."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, TypeVar

from pydantic import BaseModel, Field

from hallwatch.days import Day, oclock
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.outings import outings
from hallwatch.units import DAY

SLOT_MINUTES = 5
"""The timeline's grain: about one pixel on a phone."""
SLOTS = oclock(24) // SLOT_MINUTES
MARGIN_SECONDS = DAY / 2
"""How far either side of a day is read, to know where the person was at midnight and whether they came back.
A room is not drawn for longer than this after its last movement."""

Value = TypeVar("Value")


class Stretch(BaseModel):
    start: int = Field(description="Minutes after midnight, on the site's clock.")
    end: int


class RoomStretch(Stretch):
    room: str | None = Field(description="Null while the person was out.")
    moving: bool = Field(description="False if this is only where they were last seen.")


class ActivityStretch(Stretch):
    activity: str


class DayView(BaseModel):
    day: date
    movements: int
    rooms: list[RoomStretch]
    activities: list[ActivityStretch]


class _Place(NamedTuple):
    room: str | None
    moving: bool


def draw_day(
    day: Day, events: Sequence[Event], changes: Sequence[tuple[float, str]], plan: Floorplan, now: float
) -> DayView:
    """`events` are in time order and reach `MARGIN_SECONDS` past the day; `changes` say when each activity began."""
    moving = set(plan.movement_sensors())
    start, end = day.between(0, oclock(24))
    first, last = (bisect_right(events, at, key=itemgetter(0)) for at in (start - MARGIN_SECONDS, end + MARGIN_SECONDS))
    seen = [event for event in events[first:last] if event.state == ON and event.sensor in moving]
    middles = [day.instant((slot + 0.5) * SLOT_MINUTES) for slot in range(SLOTS)]
    middles = [middle for middle in middles if middle - SLOT_MINUTES * 30 <= now]
    places = list(_places(day, seen, plan, middles, min(now, end + MARGIN_SECONDS)))
    doing = [
        name if place and place.room else None for name, place in zip(_doing(changes, middles), places, strict=True)
    ]
    return DayView(
        day=day.date,
        movements=sum(start <= event.time < end for event in seen),
        rooms=[RoomStretch(start=a, end=b, room=place.room, moving=place.moving) for a, b, place in _runs(places)],
        activities=[ActivityStretch(start=a, end=b, activity=name) for a, b, name in _runs(doing)],
    )


def _places(
    day: Day, seen: Sequence[Event], plan: Floorplan, middles: Sequence[float], until: float
) -> Iterator[_Place | None]:
    """For each slot, the room with the most movement, else where the person was left."""
    out = outings(seen, plan.outer_doors or (), until)
    slots: dict[int, list[Event]] = defaultdict(list)
    for event in seen:
        slots[max(-1, int(day.minutes(event.time) // SLOT_MINUTES))].append(event)

    def room(event: Event) -> str:
        return plan.sensors[event.sensor].room or event.sensor

    last = slots[-1][-1] if slots[-1] else None
    for slot, middle in enumerate(middles):
        if slots[slot]:
            last = slots[slot][-1]
            yield _Place(Counter(map(room, slots[slot])).most_common(1)[0][0], True)
        elif any(left <= middle < back for left, back in out):
            yield _Place(None, False)
        else:
            yield _Place(room(last), False) if last and middle - last.time < MARGIN_SECONDS else None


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
