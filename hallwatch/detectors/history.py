"""A home's past, as detectors learn from it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from hallwatch.detectors.base import AnyDetector, Learned, Sample
from hallwatch.detectors.runner import DetectorRunner
from hallwatch.events import ON, Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.habits import learn_habits
from hallwatch.home.layout import Layout
from hallwatch.home.state import HomeState
from hallwatch.messages.aadp import Verdict
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectoryModel
from hallwatch.trajectory.walk import walk
from hallwatch.units import DAY, HOUR, WEEK

MAX_WEEKS = 12
"""Habits change, so only the latest weeks count."""

BREAK_SECONDS = 18 * HOUR
STRAY_TRIGGERS = 10
"""So long with no more than so many activations is an outage or an absence, and says nothing about daily life."""

FOLDS = 3
"""Days are dealt into this many hands. Each is scored by what the others taught."""

MAX_ROUTE_ACTIVATIONS = 16_000
"""Mining and judging again is the dearest part of training, so it takes only this many."""


class History:
    """The readings, cut into unbroken `stretches` at outages, absences and excluded spans."""

    def __init__(
        self,
        events: Sequence[Event],
        floorplan: Floorplan,
        trajectory: TrajectoryModel,
        excluded: Sequence[Span] = (),
        follows_routes: bool = True,
    ) -> None:
        bare = Layout(floorplan)
        self.trajectory, self._follows_routes = trajectory, follows_routes
        self.stretches = _stretches(events, bare, excluded)
        self.weeks = sum(stretch[-1].time - stretch[0].time for stretch in self.stretches) / WEEK
        self.activations = [
            [event for event in stretch if event.state == ON and event.sensor in bare.room_of]
            for stretch in self.stretches
        ]
        """Each stretch with nothing but the activations of movement sensors."""
        habits = learn_habits(self.stretches, self.activations, bare)
        self.layout = Layout(
            floorplan, habits.model_copy(update={"onward": trajectory.onward() if follows_routes else {}})
        )
        self.samples: dict[str, list[Sample]] = {}
        """What each detector recorded with its built-in limits, by its name."""
        self._rehearsed: list[type[AnyDetector]] = []

    def judged(self, stretch: Sequence[Event]) -> Iterator[tuple[float, str, str, Verdict | None]]:
        """Each reading's time, sensor and state, with the agents' verdict on it if the belief is to hear them."""
        if not self._follows_routes:
            return ((time, sensor, state, None) for time, sensor, state, _ in stretch)
        steps = walk(stretch, self.layout.floorplan, self.trajectory)
        return ((step.time, step.sensor, step.state, verdict) for step, verdict in steps)

    def rehearse(self, detectors: Iterable[tuple[type[AnyDetector], Learned]]) -> dict[str, list[Sample]]:
        """Play the history through detectors, and return what each recorded. No timer fires and no verdict comes."""
        detectors = list(detectors)
        self._rehearsed = [kind for kind, _ in detectors]
        return self._play(detectors, self.stretches)

    @cached_property
    def held_out(self) -> dict[str, list[Sample]]:
        """What each detector records of each day's activations, with what it tabulates from other days' samples."""
        found, days = (
            defaultdict[str, list[Sample]](list),
            [day for stretch in self.activations for day in _days(stretch)],
        )
        for hand in range(FOLDS):
            others = {name: [one for one in own if fold(one.time) != hand] for name, own in self.samples.items()}
            tabled = [(kind, tables) for kind in self._rehearsed if (tables := kind.tabulate(self, others[kind.name]))]
            for name, samples in self._play(tabled, (day for day in days if fold(day[0].time) == hand)).items():
                found[name] += samples
        return {name: sorted(samples) for name, samples in found.items()}

    @cached_property
    def held_out_verdicts(self) -> tuple[list[Verdict], float]:
        """DAADA's verdicts on each half of the latest activations, by the other half's patterns; and their weeks."""
        latest = [event for stretch in self.activations for event in stretch][-MAX_ROUTE_ACTIVATIONS:]
        halves = latest[: len(latest) // 2], latest[len(latest) // 2 :]
        verdicts = []
        for judged, mined in (halves, halves[::-1]) if latest else ():
            plan, patterns = learn_trajectories(mined, self.layout.floorplan, self.trajectory.settings)
            verdicts += [
                verdict for step, verdict in walk(judged, plan, patterns) if step.sensor and verdict and verdict.decides
            ]
        return verdicts, self.weeks * len(latest) / max(1, sum(map(len, self.activations)))

    def _play(
        self, detectors: Sequence[tuple[type[AnyDetector], Learned]], stretches: Iterable[Sequence[Event]]
    ) -> dict[str, list[Sample]]:
        samples: dict[str, list[Sample]] = {kind.name: [] for kind, _ in detectors}
        for stretch in stretches:
            scene = HomeState()
            runner = DetectorRunner(
                self.layout, scene, [kind(self.layout, scene, learned) for kind, learned in detectors]
            )
            for name, detector in runner.detectors.items():
                detector.samples = samples[name]
            runner.belief.start(stretch[0].time)
            for time, sensor, state, _ in stretch:
                runner.read(time, sensor, state)
        return samples


def fold(time: float) -> int:
    """The hand that a moment's day is dealt to. Days start at noon UTC, which keeps most nights whole."""
    return int(time / DAY + 0.5) % FOLDS


def _days(events: Sequence[Event]) -> list[Sequence[Event]]:
    days: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        days[int(event.time / DAY + 0.5)].append(event)
    return list(days.values())


def _stretches(events: Sequence[Event], layout: Layout, excluded: Sequence[Span]) -> list[Sequence[Event]]:
    moves = [event.time for event in events if event.state == ON and event.sensor in layout.room_of]
    if not moves:
        return []
    empty = [(a, b) for a, b in zip(moves, moves[STRAY_TRIGGERS + 1 :], strict=False) if b - a > BREAK_SECONDS]
    empty += [(a, b) for a, b in pairwise(moves) if b - a > BREAK_SECONDS]
    times = [event.time for event in events]
    stretches, first = [], bisect_left(times, moves[-1] - MAX_WEEKS * WEEK)
    for start, end in sorted([*excluded, *empty]):
        stretches.append(events[first : bisect_right(times, start)])
        first = max(first, bisect_left(times, end))
    stretches.append(events[first:])
    return [stretch for stretch in stretches if len(stretch) > 1]
