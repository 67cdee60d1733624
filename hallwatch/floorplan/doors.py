"""Outer doors, by behaviour: the home falls silent just after one is used, and wakes when it is used again."""

from collections import Counter
from collections.abc import Collection, Sequence

from hallwatch.events import Event

OUTING_SECONDS = 1200.0
"""The shortest silence that is taken for an outing."""

LEAVING_SECONDS = 60.0
"""Sensors near a door may fire for this long after it opened, while the person leaves."""

RETURNING_SECONDS = 5.0
"""A sensor that faces the door may report this much sooner than the door's own contact."""

MIN_OUTINGS = 3
MIN_OUTING_SHARE = 0.02
"""Of the contact's openings. A fridge that now and then comes last and first stays below both."""


def doors_to_outside(activations: Sequence[Event], candidates: Collection[str]) -> set[str]:
    """The candidates at which long silences begin and end."""
    outings: Counter[str] = Counter()
    for at in range(1, len(activations)):
        if activations[at].time - activations[at - 1].time >= OUTING_SECONDS:
            left = _burst(activations, range(at - 1, -1, -1), LEAVING_SECONDS)
            outings.update(left & _burst(activations, range(at, len(activations)), RETURNING_SECONDS))
    openings = Counter(event.sensor for event in activations)
    return {name for name in candidates if outings[name] >= max(MIN_OUTINGS, MIN_OUTING_SHARE * openings[name])}


def _burst(activations: Sequence[Event], indices: range, seconds: float) -> set[str]:
    """The sensors that fired within `seconds` of the first of `indices`."""
    edge = activations[indices[0]].time
    fired = set()
    for at in indices:
        if abs(activations[at].time - edge) > seconds:
            break
        fired.add(activations[at].sensor)
    return fired
