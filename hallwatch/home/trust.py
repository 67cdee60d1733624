"""How each sensor behaves."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from hallwatch.events import Event
from hallwatch.units import MINUTE

MIN_REPEATS = 50
REARM_SHARE = 0.02
MAX_REARM_SECONDS = 5 * MINUTE
"""A sensor's rearm time is a low quantile of the times between its activations, once there are enough of them."""


def learn_rearm_times(activations: Sequence[Sequence[Event]]) -> dict[str, float]:
    fired = defaultdict(list)
    for stretch in activations:
        for event in stretch:
            fired[event.sensor].append(event.time)
    gaps = {name: sorted(b - a for a, b in pairwise(times)) for name, times in sorted(fired.items())}
    return {
        name: round(min(seconds[int(REARM_SHARE * len(seconds))], MAX_REARM_SECONDS), 1)
        for name, seconds in gaps.items()
        if len(seconds) >= MIN_REPEATS
    }
