"""The night in bed, from what the rest of the home does not see.

A rest is a stretch with no trigger outside the bedroom. Rests with short breaks between them form a run, and the night
is the run that holds most of the small hours. Weakness: it is time in the bedroom, not sleep; a second person or a pet
moving elsewhere shortens it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from hallwatch.events import Event, Span
from hallwatch.routines.clock import HOUR, Day
from hallwatch.routines.presence import SILENCE_SECONDS, share_covered

EVENING = 18 * HOUR
"""No night starts earlier."""

SMALL_HOURS = (24 * HOUR, 30 * HOUR)
MIN_SMALL_HOURS_SHARE = 0.25
"""Rests that hold less of midnight to 06:00 than this are naps."""

REST_SECONDS = 1800.0
"""Less time than this in the bedroom is dressing or tidying."""

BREAK_SECONDS = 3600.0
"""Somebody who is up for longer than this has got up, unless it is in the small hours."""

SETTLING_SECONDS = 300.0
WAKING_SECONDS = 60.0
"""A bedroom sensor that can't see the bed fires only just before a rest, or just after it."""

TRIP_SECONDS = 900.0
"""Bathroom triggers this close together are one visit."""


class Night(NamedTuple):
    start: float
    end: float
    seconds_in_bed: float
    toilet_visits: int


def _runs(rests: Sequence[Span], small_hours: Span) -> list[list[Span]]:
    runs: list[list[Span]] = []
    for rest in rests:
        if runs and (rest[0] - runs[-1][-1][1] <= BREAK_SECONDS or small_hours[0] <= rest[0] <= small_hours[1]):
            runs[-1].append(rest)
        else:
            runs.append([rest])
    return runs


def find_night(
    day: Day,
    activations: Sequence[Event],
    span: Span,
    bedroom: Collection[str],
    bathroom: Collection[str],
    away: Sequence[Span],
) -> Night | None:
    """The night after `day`, as far as it lies in `span`, if it was spent in the bedroom."""
    evening, small_hours = day.instant(EVENING), day.between(*SMALL_HOURS)
    in_bedroom = [event.time for event in activations if event.sensor in bedroom]
    elsewhere = [event.time for event in activations if event.sensor not in bedroom]
    rests = [
        (start, end)
        for start, end in pairwise([span[0], *elsewhere, span[1]])
        if start >= evening and end - start >= REST_SECONDS and share_covered((start, end), away) < 0.5
    ]
    run = max(_runs(rests, small_hours), key=lambda run: share_covered(small_hours, run), default=[])
    proven = [
        at
        for at, (start, end) in enumerate(run)
        if bisect_left(in_bedroom, start - SETTLING_SECONDS) < bisect_right(in_bedroom, end + WAKING_SECONDS)
    ]
    in_bed = run[proven[0] : proven[-1] + 1] if proven else []
    if share_covered(small_hours, in_bed) < MIN_SMALL_HOURS_SHARE:
        return None
    start, end = in_bed[0][0], in_bed[-1][1]
    if end == span[1] and end - in_bedroom[-1] >= SILENCE_SECONDS:
        return None
    trips = [event.time for event in activations if event.sensor in bathroom and start < event.time < end]
    visits = sum(later - earlier > TRIP_SECONDS for earlier, later in pairwise([start, *trips]))
    return Night(start, end, sum(b - a for a, b in in_bed), visits)
