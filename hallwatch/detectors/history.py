"""A home's past, as detectors learn from it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

from hallwatch.detectors.base import AnyDetector, Learned, Sample
from hallwatch.detectors.layout import Layout
from hallwatch.detectors.scene import HOUR, WEEK, Scene
from hallwatch.detectors.watch import Watch
from hallwatch.events import ON, Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.trajectory.model import TrajectoryModel

BREAK_SECONDS = 18 * HOUR
"""A longer silence is an outage or an absence, and says nothing about daily life."""


class History:
    """The readings, cut into unbroken `stretches` at outages, absences and excluded spans."""

    def __init__(
        self, events: Sequence[Event], floorplan: Floorplan, trajectory: TrajectoryModel, excluded: Sequence[Span] = ()
    ) -> None:
        self.layout = Layout(floorplan)
        self.trajectory = trajectory
        self.stretches = _stretches(events, self.layout, excluded)
        self.weeks = sum(stretch[-1].time - stretch[0].time for stretch in self.stretches) / WEEK
        self.samples: dict[str, list[Sample]] = {}
        """What each detector recorded with its built-in limits, by its name."""

    def rehearse(self, detectors: Iterable[tuple[type[AnyDetector], Learned]]) -> dict[str, list[Sample]]:
        """Play the history through detectors, and return what each recorded. No timer fires and no verdict comes."""
        chosen = list(detectors)
        samples: dict[str, list[Sample]] = {kind.name: [] for kind, _ in chosen}
        for stretch in self.stretches:
            scene = Scene()
            watch = Watch(self.layout, scene, [kind(self.layout, scene, learned) for kind, learned in chosen])
            for name, detector in watch.detectors.items():
                detector.samples = samples[name]
            watch.start(stretch[0].time)
            for time, sensor, state, _ in stretch:
                watch.read(time, sensor, state)
        return samples


def _stretches(events: Sequence[Event], layout: Layout, excluded: Sequence[Span]) -> list[Sequence[Event]]:
    moves = [event.time for event in events if event.state == ON and event.sensor in layout.room_of]
    if not moves:
        return []
    breaks = [*excluded, *((a, b) for a, b in pairwise(moves) if b - a > BREAK_SECONDS)]
    times = [event.time for event in events]
    stretches, first = [], 0
    for start, end in sorted(breaks):
        stretches.append(events[first : bisect_right(times, start)])
        first = max(first, bisect_right(times, end - 1e-3))
    stretches.append(events[first:])
    return [stretch for stretch in stretches if len(stretch) > 1]
