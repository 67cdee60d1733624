"""Three simple methods to compare with. Each gives scores over time, and alerts when they rise above a threshold.

The threshold is set afterwards, on the test days themselves, to allow so many false alerts. That flatters them.
"""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from math import inf, log
from typing import Protocol

from hallwatch.activity.features import MEMORY_EVENTS, Window
from hallwatch.evaluation.planting import Planted
from hallwatch.evaluation.scoring import Ring, Score, judge, score
from hallwatch.evaluation.split import Split, position
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import activations_in
from hallwatch.units import HOUR, MINUTE

Sample = tuple[float, float]
"""A time and the score then."""

Stretch = tuple[Sequence[Event], float, float]
"""The arguments of `scores`."""

EPISODE_SECONDS = HOUR
"""Scores above the threshold with less than this between them are one alert."""

WAKING_HOURS = range(8, 23)
SAMPLE_SECONDS = 5 * MINUTE
LEAVING_SECONDS = 2 * MINUTE
"""A silence that starts this soon after an outer door is an outing."""

SURPRISE_EVENTS = 15
"""Surprise is averaged over this many activations: the 30-event window, in a log that also has `OFF`s."""

SMOOTHING = 0.1
"""Added to each count, so that an unseen move is surprising and not impossible."""

FOREST_SAMPLES = 5000
"""Windows kept to grow the forest from. Each tree draws only 256."""

SENSORS_PER_STRIDE = 64
"""A window is as long as the site has sensors, so one more window is passed over for each this many of them."""


class Baseline(Protocol):
    name: str

    def scores(self, events: Sequence[Event], since: float, until: float) -> list[Sample]:
        """Scores in this span. `events` start early enough to warm up on, and none is later than `until`."""

    def scores_of(self, spans: Sequence[Stretch]) -> list[list[Sample]]:
        return [self.scores(*span) for span in spans]


class NoMovement(Baseline):
    """Minutes without movement by day, unless after an outer door."""

    name = "No movement for N minutes"

    def __init__(self, plan: Floorplan) -> None:
        self._plan = plan

    def scores(self, events: Sequence[Event], since: float, until: float) -> list[Sample]:
        samples, door, zone = [], -inf, self._plan.zone
        for event, following in pairwise([*activations_in(events, self._plan), Event(until, "", ON)]):
            door = event.time if event.sensor in (self._plan.outer_doors or ()) else door
            if event.time - door <= LEAVING_SECONDS or following.time < since:
                continue
            still = 0.0
            for step in range(1, int((following.time - event.time) / SAMPLE_SECONDS) + 1):
                time = event.time + step * SAMPLE_SECONDS
                still = still + SAMPLE_SECONDS if datetime.fromtimestamp(time, zone).hour in WAKING_HOURS else 0.0
                samples.append((time, still))
        return [sample for sample in samples if sample[0] >= since]


class MarkovSurprise(Baseline):
    """The mean of -log P(sensor | the two before it) over the latest activations."""

    name = "Markov surprise"

    def __init__(self, history: Sequence[Event], plan: Floorplan) -> None:
        self._plan = plan
        names = [event.sensor for event in activations_in(history, plan)]
        self._triples = Counter(zip(names, names[1:], names[2:], strict=False))
        self._pairs = Counter(pairwise(names))

    def scores(self, events: Sequence[Event], since: float, until: float) -> list[Sample]:
        fired = activations_in(events, self._plan)
        names, choices = [event.sensor for event in fired], len(self._plan.movement_sensors())
        surprise = [
            log((self._pairs[a, b] + SMOOTHING * choices) / (self._triples[a, b, c] + SMOOTHING))
            for a, b, c in zip(names, names[1:], names[2:], strict=False)
        ]
        return [
            (fired[end + 1].time, sum(surprise[end - SURPRISE_EVENTS : end]) / SURPRISE_EVENTS)
            for end in range(SURPRISE_EVENTS, len(surprise) + 1)
            if fired[end + 1].time >= since
        ]


class Isolation(Baseline):
    """An isolation forest on f.standard, as in Dahmen et al. (2017)."""

    name = "Isolation forest"

    def __init__(self, history: Sequence[Event], plan: Floorplan) -> None:
        from sklearn.ensemble import IsolationForest

        self._plan = plan
        stride = 1 + len(history) // FOREST_SAMPLES
        window = Window(plan)
        rows = [window.standard() for event in history if window.push(event) and (window.seen - 1) % stride == 0]
        self._forest = IsolationForest(random_state=0).fit(rows)

    def scores(self, events: Sequence[Event], since: float, until: float) -> list[Sample]:
        return self.scores_of([(events, since, until)])[0]

    def scores_of(self, spans: Sequence[Stretch]) -> list[list[Sample]]:
        """All in one call of the forest, which costs as much as a thousand windows do."""
        import numpy as np

        values, times = array("f"), [list[float]() for _ in spans]
        stride = 1 + len(self._plan.sensors) // SENSORS_PER_STRIDE
        for (events, since, _), theirs in zip(spans, times, strict=True):
            window = Window(self._plan)
            for event in events:
                if window.push(event) and event.time >= since and window.seen % stride == 0:
                    theirs.append(event.time)
                    values.fromlist(window.standard())
        rows = np.frombuffer(values, np.float32).reshape(-1, self._forest.n_features_in_)
        scores = iter((-self._forest.score_samples(rows)).tolist() if values else ())
        return [list(zip(theirs, scores, strict=False)) for theirs in times]


def run_baselines(
    split: Split, plan: Floorplan, plantings: Sequence[Planted], settings: Sequence[float]
) -> list[Score]:
    """Each baseline at each number of false alerts a week. Without history only the first can run."""
    baselines: list[Baseline] = [NoMovement(plan)]
    if any(event.sensor in plan.sensors for event in split.history):
        baselines += [MarkovSurprise(split.history, plan), Isolation(split.history, plan)]
    results, planted = [], [(kind, incident) for kind, _, incidents in plantings for incident in incidents]
    spans = [
        _around(events, one.start - EPISODE_SECONDS, one.deadline) for _, events, some in plantings for one in some
    ]
    for baseline in baselines:
        untouched, during = baseline.scores(split.test, split.start, split.end), baseline.scores_of(spans)
        for setting in settings:
            limit = threshold(untouched, int(setting * split.weeks))
            false = _rings(untouched, limit)
            outcomes = [
                judge(kind, incident, _rings(samples, limit), false)
                for (kind, incident), samples in zip(planted, during, strict=True)
            ]
            results.append(score(baseline.name, setting, len(false), split.weeks, outcomes))
    return results


def threshold(samples: Sequence[Sample], allowed: int) -> float:
    """Lowers a threshold from the top score, and stops before the scores above it make more than `allowed` alerts."""
    above, alerts = [-inf, inf], 0
    for time, value in sorted(samples, key=lambda sample: -sample[1]):
        at = bisect_left(above, time)
        before, after = above[at - 1], above[at]
        alerts += (time - before > EPISODE_SECONDS) + (after - time > EPISODE_SECONDS)
        alerts -= after - before > EPISODE_SECONDS
        if alerts > allowed:
            return value
        above.insert(at, time)
    return min((value for _, value in samples), default=0.0)


def _rings(samples: Sequence[Sample], limit: float) -> list[Ring]:
    above = [-inf, *(time for time, value in samples if value > limit)]
    return [Ring(time, "baseline") for before, time in pairwise(above) if time - before > EPISODE_SECONDS]


def _around(events: Sequence[Event], since: float, until: float) -> Stretch:
    return events[max(0, position(events, since) - MEMORY_EVENTS) : position(events, until)], since, until
