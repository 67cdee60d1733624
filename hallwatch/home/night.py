"""The night in bed, from what the rest of the home does not see.

A rest is a stretch with no trigger outside the bedroom, other than sitting still in a day room. Rests with short breaks
between them form a run, and the night is the run that holds most of the sleeping hours. Weakness: it is time in the
bedroom, not sleep; a second person or a pet moving elsewhere shortens it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hallwatch.days import Day, oclock
from hallwatch.events import Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import sensors_in
from hallwatch.home.outings import SILENCE_SECONDS, edged, share_covered
from hallwatch.units import HOUR

EVENING = oclock(18)
"""No night starts earlier."""

SMALL_HOURS = (oclock(24), oclock(30))
SLEEPING_HOURS = (oclock(24), oclock(32))
MIN_SLEEPING_SHARE = 0.2
"""Rests that hold less of midnight to 08:00 than this are naps."""

REST_SECONDS = 1800.0
"""Less time than this in the bedroom is dressing or tidying."""

BREAK_SECONDS = HOUR
"""Somebody who is up for longer than this has got up, unless it is in the small hours."""

SETTLING_SECONDS = 120.0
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
    day: Day, activations: Sequence[Event], span: Span, plan: Floorplan, away: Sequence[Span]
) -> Night | None:
    """The night after `day`, as far as it lies in `span`, if it was spent in the bedroom."""
    bedroom, bathroom = sensors_in(plan, "bedroom"), sensors_in(plan, "bathroom")
    dayrooms = sensors_in(plan, "living", "kitchen", "office")
    evening, sleeping = day.instant(EVENING), day.between(*SLEEPING_HOURS)
    in_bedroom = [event.time for event in activations if event.sensor in bedroom]

    def stirred(start: float, end: float) -> bool:
        return bisect_left(in_bedroom, start) < bisect_right(in_bedroom, end)

    rests = [
        (a.time, b.time)
        for a, b in pairwise(edged([event for event in activations if event.sensor not in bedroom], span))
        if b.time - a.time >= REST_SECONDS
        and a.time >= evening
        and share_covered((a.time, b.time), away) < 0.5
        and (stirred(a.time, b.time) or not {a.sensor, b.sensor} <= dayrooms)
    ]
    run = max(_runs(rests, day.between(*SMALL_HOURS)), key=lambda run: share_covered(sleeping, run), default=[])
    proven = [
        at
        for at, (start, end) in enumerate(run)
        if stirred(start - SETTLING_SECONDS, end + WAKING_SECONDS)
        or (plan.outer_doors and end - start >= SILENCE_SECONDS)  # No door opened, and some beds are out of sight.
    ]
    in_bed = run[proven[0] : proven[-1] + 1] if proven else []
    if share_covered(sleeping, in_bed) < MIN_SLEEPING_SHARE:
        return None
    start, end = in_bed[0][0], in_bed[-1][1]
    if end == span[1] and not stirred(end - SILENCE_SECONDS, end):
        return None
    trips = [event.time for event in activations if event.sensor in bathroom and start < event.time < end]
    visits = sum(later - earlier > TRIP_SECONDS for earlier, later in pairwise([start, *trips]))
    return Night(start, end, sum(b - a for a, b in in_bed), visits)
