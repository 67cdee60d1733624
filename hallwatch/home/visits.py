"""The stays in each room."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from hallwatch.events import Event, Span, within
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import rooms_of, sensors_in
from hallwatch.units import HOUR

ERRAND_SECONDS = 180.0
"""Leaving a room for less than this, to fetch something, doesn't end the stay."""

MIN_STAY_SECONDS = 120.0
"""Less time than this in a room is passing through."""

MAX_STILL_SECONDS = HOUR
"""A silence counts towards a stay for at most this long."""


def stays(activations: Sequence[Event], floorplan: Floorplan, outings: Sequence[Span]) -> dict[str, list[Span]]:
    """A person is in the room of the last trigger until the next, unless they are out."""
    out = {event for outing in outings for event in within(activations, *outing) if event.time < outing[1]}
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
        room: [(start, end) for start, end, inside in found if inside >= MIN_STAY_SECONDS]
        for room, found in spells.items()
    }
