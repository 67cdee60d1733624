"""Movement that doesn't follow the home's paths: a stranger, somebody lost, or sensors that are being tampered with.

Each step from one sensor to the next adds log(chance if sensors fired at random / chance in this home), given the last
two sensors and how long the step took. The sum never drops below zero (Page's CUSUM), so ordinary steps wear it down
and only a run of odd ones reaches the limit. Weakness: visitors make odd steps too, and nothing is known at first.
"""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import log
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat, PositiveInt

from hallwatch.detectors.base import Detector, Finding, Learned, Sample
from hallwatch.detectors.calibration import Tail, peaks, tail_limit
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

PACES = (12.0, 60.0)
"""In seconds. Steps are told apart as quick, slower than the first, and slower than the second."""

BACK_OFF = 6.0
"""How many steps a coarser estimate is worth to a finer one."""

MAX_STEP = 3.5
"""One odd step, such as a stray trigger, counts for no more than this."""

WARM_SECONDS = 45.0
"""A sensor that fired this recently may have a second person under it, or be chattering: a step to it is not odd."""

FORGET_SECONDS = 3 * HOUR
"""After this long without movement a run is over. Until it is over it is reported once, since it may last for days if
the home has changed."""

BUSY_SHARE = 0.1
MISSING_SECONDS = 12 * HOUR
"""A sensor with this share of all steps that has not fired for this long may have died."""

MIN_STEPS = 500
"""With less history than this, every path is new."""

ALERT_SECONDS = 20 * MINUTE

TAIL = Tail(limit=28, scale=3, floor=17)


class Paths(Learned):
    steps: dict[str, dict[str, PositiveInt]] = Field(default_factory=dict)
    """For each pace and sensor, how often each sensor came next."""
    limit: PositiveFloat = TAIL.limit


@dataclass(slots=True)
class Run:
    score: float = 0.0
    began: float = 0.0
    steps: int = 0
    reported: float = 0.0


class Erratic(Detector[Paths, Run]):
    name = "erratic_movement"
    share = 0.03
    learned_type = Paths
    state_type = Run
    shares_tables = True

    @classmethod
    def tabulate(cls, history: "History", samples: list[Sample]) -> Paths:
        steps: dict[str, Counter[str]] = defaultdict(Counter)
        for (origin, sensor), count in sorted(Counter((one.context, *one.detail) for one in samples).items()):
            steps[origin][sensor] = count
        return Paths(steps=dict(steps) if len(samples) >= MIN_STEPS else {})

    @classmethod
    def learn(cls, history: "History", budget: float) -> Paths:
        limit = tail_limit(peaks(history.held_out[cls.name]), history.weeks, budget, TAIL)
        return cls.tabulate(history, history.samples[cls.name]).model_copy(update={"limit": limit})

    def prepare(self) -> None:
        self._oddness: dict[tuple[int, str, str], tuple[str, float]] = {}
        self._arrivals: Counter[str] = Counter()
        for following in self.learned.steps.values():
            self._arrivals.update(following)
        self._steps = self._arrivals.total()
        self._busy = [name for name, count in self._arrivals.items() if count > BUSY_SHARE * self._steps]

    def _work_out(self, pace: int, previous: str, sensor: str) -> tuple[str, float]:
        """A step's key in `steps`, and its oddness. A sensor that is new to the model has none."""
        arrivals, steps, origin, oddness = self._arrivals, self.learned.steps, f"{pace}{previous}", 0.0
        any_pace = [steps.get(f"{other}{previous}", {}) for other in range(len(PACES) + 1)]
        if sensor in arrivals and any(any_pace):
            chance = (arrivals[sensor] + BACK_OFF * (1 / len(arrivals))) / (self._steps + BACK_OFF)
            for tables in (any_pace, [steps.get(origin, {})]):
                seen, total = sum(one.get(sensor, 0) for one in tables), sum(sum(one.values()) for one in tables)
                chance = (seen + BACK_OFF * chance) / (total + BACK_OFF)
            oddness = min(MAX_STEP, -log(len(arrivals) * chance))
        return origin, oddness

    def _passes_a_gap(self) -> bool:
        """Whether the step may only have skipped a sensor that is broken, or busy as a rule but missing lately."""
        scene, near = self.scene, self.layout.near
        missing = [name for name in self._busy if scene.now - scene.fired.get(name, scene.now) > MISSING_SECONDS]
        step, gaps = (scene.previous, scene.sensor), (*scene.unseen(), *missing)
        return bool(gaps) and any(near.get(name, frozenset()).issuperset(step) for name in gaps)

    def on_movement(self) -> Finding | None:
        scene, state = self.scene, self.state
        step = bisect(PACES, scene.quiet), scene.previous, scene.sensor
        origin, oddness = self._oddness.get(step) or self._oddness.setdefault(step, self._work_out(*step))
        if oddness > 0 and (scene.refire < WARM_SECONDS or self._passes_a_gap()):
            oddness = 0.0
        if state.score == 0 or scene.quiet > FORGET_SECONDS:
            state.score, state.began, state.steps, state.reported = 0.0, scene.now, 0, 0.0
        state.score = score = state.score + oddness if state.score > -oddness else 0.0
        state.steps += 1
        if self.samples is not None:
            self.record(scene.now, origin, score, scene.sensor)
        if oddness <= 0 or score <= self.learned.limit or score <= self.limit("", self.learned.limit):
            return None
        state.score = min(score, 2 * self.learned.limit)
        if state.reported and scene.now - state.reported > ALERT_SECONDS:
            return None
        state.reported = scene.now
        reason = (
            f"{state.steps} movements in {duration(scene.now - state.began)} jumped between places "
            "in an order that is hardly ever seen here."
        )
        return Finding(
            self.name, "security", "medium", scene.sensor, state.began, reason, "commotion", ALERT_SECONDS, "", score
        )
