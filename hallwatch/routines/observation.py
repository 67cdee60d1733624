"""One day, cut into episodes. Learning and the daily summary see a day through this same code, labelled or not."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from hallwatch.events import Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.routines import presence
from hallwatch.routines.clock import DAY_ENDS, DAY_STARTS, Day
from hallwatch.routines.night import Night, find_night
from hallwatch.routines.places import Place, activations_in, rooms_of, sensors_in

ERRAND_SECONDS = 180.0
"""Leaving a room for less than this, to fetch something, doesn't end the stay."""

MIN_STAY_SECONDS = 120.0
"""Less time than this in a room is passing through."""

MAX_STILL_SECONDS = 3600.0
"""A silence counts towards a stay for at most this long."""

USE_SECONDS = 600.0
"""Openings of one cupboard this close together are one use."""

UNSEEN_SHARE = 0.5
"""A stretch of the day is not judged if the person was out, or the sensors silent, for more of it than this."""

_time = attrgetter("time")


class Episode(NamedTuple):
    start: float
    end: float
    minute: float
    """The start, as a time of day."""

    @property
    def minutes(self) -> float:
        return (self.end - self.start) / 60


@dataclass(frozen=True)
class Observation:
    day: Day
    events: Sequence[Event]
    episodes: Mapping[Place, Sequence[Episode]]
    night: Night | None
    outings: Sequence[Span]
    absences: Sequence[Span]
    silences: Sequence[Span]

    def saw(self, place: Place, start: float, end: float) -> bool:
        """Whether an episode between these times of day would have shown."""
        unseen = [*self.absences, *self.silences, *(() if place.kind == "outing" else self.outings)]
        return not unseen or presence.share_covered(self.day.between(start, end), unseen) <= UNSEEN_SHARE

    def during(self, start: float, end: float) -> Sequence[Event]:
        return _within(self.events, start, end)


def _within(events: Sequence[Event], start: float, end: float) -> Sequence[Event]:
    return events[bisect_left(events, start, key=_time) : bisect_right(events, end, key=_time)]


def _stays(activations: Sequence[Event], floorplan: Floorplan, outings: Sequence[Span]) -> dict[Place, list[Span]]:
    """A person is in the room of the last trigger until the next, unless they are out."""
    out = {event for outing in outings for event in _within(activations, *outing) if event.time < outing[1]}
    room_of = rooms_of(floorplan)
    passing = sensors_in(floorplan, "hall") | set(floorplan.outer_doors or ())
    spells: defaultdict[str, list[list[float]]] = defaultdict(list)
    for event, following in pairwise(activations):
        if event.sensor not in passing and event not in out:
            earlier, end = spells[room_of[event.sensor]], min(following.time, event.time + MAX_STILL_SECONDS)
            if not earlier or event.time - earlier[-1][1] > ERRAND_SECONDS:
                earlier.append([event.time, end, 0.0])
            earlier[-1][1] = end
            earlier[-1][2] += end - event.time
    return {
        Place("stay", room): [(start, end) for start, end, inside in found if inside >= MIN_STAY_SECONDS]
        for room, found in spells.items()
    }


def _uses(activations: Sequence[Event], floorplan: Floorplan) -> dict[Place, list[Span]]:
    contacts = {name for name, sensor in floorplan.sensors.items() if sensor.kind == "contact"}
    uses: defaultdict[Place, list[Span]] = defaultdict(list)
    for event in activations:
        if event.sensor in contacts:
            earlier = uses[Place("use", event.sensor)]
            start = earlier.pop()[0] if earlier and event.time - earlier[-1][1] <= USE_SECONDS else event.time
            earlier.append((start, event.time))
    return uses


def observe(day: Day, events: Sequence[Event], floorplan: Floorplan) -> Observation:
    """`events` are in time order, and may reach beyond the day's span."""
    span = day.span
    events = _within(events, *span)
    activations = activations_in(events, floorplan)
    bedroom = sensors_in(floorplan, "bedroom")
    outings = presence.outings(activations, floorplan.outer_doors or (), span[1])
    absences = presence.absences(activations, span)
    last_night, night = (
        find_night(evening, activations, span, floorplan, [*outings, *absences])
        for evening in (Day(day.date - timedelta(days=1), day.zone), day)
    )

    first = last_night.end if last_night else day.instant(DAY_STARTS)
    last = night.start if night else day.instant(DAY_ENDS)
    awake = _within(activations, first, last)
    found = {
        **_stays(awake, floorplan, outings),
        **_uses(awake, floorplan),
        Place("outing"): [outing for outing in outings if day.instant(DAY_STARTS) <= outing[0] < day.instant(DAY_ENDS)],
        Place("night"): [(night.start, night.end)] if night else [],
    }
    episodes = {place: [Episode(a, b, day.minutes(a)) for a, b in spans] for place, spans in found.items()}
    return Observation(day, events, episodes, night, outings, absences, presence.silences(activations, span, bedroom))
