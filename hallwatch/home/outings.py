"""When the person was out, and when the sensors can't say what they did."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from hallwatch.events import Event, Span
from hallwatch.floorplan.behaviour import OUTING_SECONDS
from hallwatch.units import HOUR

DOORSTEP_SECONDS = 120.0
"""Movement this close to a door's opening is the person leaving or arriving. Slow sensors report a minute late."""

MAX_STRAYS = 2
"""Triggers that an empty home may raise during one outing."""

ABSENCE_SECONDS = 14 * HOUR
"""Longer than any night in bed: with no sign of life for this long, the person is away or the sensors are down."""

SILENCE_SECONDS = 5 * HOUR
"""Longer than anybody sits without a single trigger."""

STIR_SECONDS = 900.0
STIR_TRIGGERS = 5
"""A sign of life is a move from one sensor to another, or this many triggers, within that time. Strays come alone."""


def outings(activations: Sequence[Event], doors: Collection[str], end: float) -> list[Span]:
    """From an outer door's opening to the next, or to `end`, with next to nothing between."""
    times = [event.time for event in activations]
    openings = [event.time for event in activations if event.sensor in doors]
    return [
        (left, back)
        for left, back in pairwise([*openings, end])
        if back - left >= OUTING_SECONDS
        and bisect_left(times, back - DOORSTEP_SECONDS) - bisect_right(times, left + DOORSTEP_SECONDS) <= MAX_STRAYS
    ]


def absences(activations: Sequence[Event], span: Span) -> list[Span]:
    """The long stretches with no sign of life."""
    signs = [
        event.time
        for at, (before, event) in enumerate(pairwise(activations), 1)
        if (before.sensor != event.sensor and event.time - before.time <= STIR_SECONDS)
        or (at + 1 >= STIR_TRIGGERS and event.time - activations[at + 1 - STIR_TRIGGERS].time <= STIR_SECONDS)
    ]
    return [(a, b) for a, b in pairwise([span[0], *signs, span[1]]) if b - a >= ABSENCE_SECONDS]


def edged(activations: Sequence[Event], span: Span) -> list[Event]:
    """With an event of no sensor at each end of the span, so that the first and last gaps count too."""
    return [Event(span[0], "", ""), *activations, Event(span[1], "", "")]


def silences(activations: Sequence[Event], span: Span, bedroom: Collection[str]) -> list[Span]:
    """The stretches of hours with no trigger at all, but for those that end by waking in the bedroom."""
    return [
        (a.time, b.time)
        for a, b in pairwise(edged(activations, span))
        if b.time - a.time >= SILENCE_SECONDS and b.sensor not in bedroom
    ]


def share_covered(span: Span, by: Iterable[Span]) -> float:
    """How much of `span`, from 0 to 1, lies in any of the others."""
    reached, covered = span[0], 0.0
    for start, end in sorted(by):
        start, end = max(start, reached), min(end, span[1])
        if end > start:
            reached, covered = end, covered + end - start
    return covered / (span[1] - span[0]) if covered else 0.0
