"""The belief over a log, with hindsight: what the timeline, the summary and the report say happened."""

from collections.abc import Sequence

from hallwatch.events import Event, Span
from hallwatch.home.belief import Belief
from hallwatch.home.layout import Layout
from hallwatch.home.state import HomeState
from hallwatch.units import MINUTE

OUTING_SECONDS = 20 * MINUTE
"""A shorter time out is a trip to the bins or the garden."""


def outings(events: Sequence[Event], layout: Layout) -> list[Span]:
    """Those that have ended."""
    scene = HomeState()
    belief, resident, found = Belief(layout, scene), scene.resident, []
    belief.start(events[0].time if events else 0.0)
    for time, sensor, state, _ in events:
        seen = resident.seen
        belief.read(time, sensor, state)
        if resident.back_since == time and time - seen >= OUTING_SECONDS:
            found.append((seen, time))
    return found
