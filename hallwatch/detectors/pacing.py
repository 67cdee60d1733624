"""Somebody walks up and down the same path, as people with dementia do when they are agitated.

A sensor is on a streak while the person keeps coming back to it about as soon as it can fire again. Each return adds
−log of the chance that a streak there goes on, which is small by the cooker and large in a passage. The score is the
sum over the two best streaks. Opening anything, or standing under one sensor, shows a purpose and ends them.
Weakness: two people busy in two rooms look the same to slow sensors, and a path that passes one sensor is not seen.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf, log
from typing import TYPE_CHECKING

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned, Sample
from hallwatch.detectors.calibration import Tail, peaks, tail_limit
from hallwatch.events import ON
from hallwatch.home.whereabouts import held_on
from hallwatch.units import MINUTE
from hallwatch.wording import duration, listing

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

LAP_SECONDS = 70.0
"""A slow walker is back within this long of a sensor's waking."""

STANDING_REPEATS = 4
MIN_LAPS = 4
MIN_SECONDS = 8 * MINUTE
"""Fetching and carrying is over sooner."""

PRIOR_RETURNS = 20.0
FAST_SENSOR_GOES_ON = 0.85
SLOW_SENSOR_GOES_ON = 0.4
"""The built-in chance that a streak goes on, for sensors that rearm at once and after a minute, and its weight."""

TAIL = Tail(limit=16, scale=1.8, floor=11)

HELD = "held"
HELD_TAIL = Tail(limit=16 * MINUTE, scale=2 * MINUTE, floor=10 * MINUTE)
"""Sensors that stay on while movement lasts show no laps: only that two rooms are never left alone."""


class PacingLimits(Learned):
    surprise: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    limit: PositiveFloat = TAIL.limit
    held_seconds: PositiveFloat = HELD_TAIL.limit


@dataclass(slots=True)
class Streaks:
    returns: dict[str, int] = field(default_factory=dict)
    began: dict[str, float] = field(default_factory=dict)
    quickest: dict[str, float] = field(default_factory=dict)
    """The shortest lap of each streak: it tells a fast sensor before anything has been learned."""
    reported: float = 0.0


class Pacing(Detector[PacingLimits, Streaks]):
    name = "pacing"
    share = 0.03
    learned_type = PacingLimits
    state_type = Streaks

    @classmethod
    def tabulate(cls, history: "History", samples: list[Sample]) -> PacingLimits:
        reached = Counter(sample.context for sample in samples)
        went_on = Counter(sample.context for sample in samples if sample.value > 2)
        chances = {
            name: (went_on[name] + PRIOR_RETURNS * _goes_on(rearm)) / (reached[name] + PRIOR_RETURNS)
            for name, rearm in history.layout.habits.rearm.items()
        }
        return PacingLimits(surprise={name: round(-log(chance), 3) for name, chance in chances.items()})

    @classmethod
    def learn(cls, history: "History", budget: float) -> PacingLimits:
        scores = peaks(sample for sample in history.held_out[cls.name] if not sample.context)
        limit = tail_limit(scores, history.weeks, budget, TAIL)
        held = tail_limit(peaks(_held_together(history)), history.weeks, budget, HELD_TAIL)
        tables = cls.tabulate(history, history.samples[cls.name])
        return tables.model_copy(update={"limit": limit, "held_seconds": held})

    def prepare(self) -> None:
        self._lap = {name: self.layout.rearm[name] + LAP_SECONDS for name in self.layout.motion | self.layout.presence}

    def on_movement(self) -> None:
        scene, state = self.scene, self.state
        sensor = scene.sensor
        if sensor not in self._lap or scene.repeats >= STANDING_REPEATS:
            state.returns.clear()
        elif scene.refire > self._lap[sensor] or sensor not in state.returns:
            state.returns[sensor], state.began[sensor], state.quickest[sensor] = 0, scene.now, self._lap[sensor]
        elif scene.repeats == 1:
            state.returns[sensor] = returns = state.returns[sensor] + 1
            if scene.refire < state.quickest[sensor]:
                state.quickest[sensor] = scene.refire
            if self.samples is not None and returns >= 2:
                self.record(scene.now, sensor, returns)

    def on_minute(self) -> Finding | None:
        scene, state = self.scene, self.state
        if sum(state.returns.values()) < 2 * MIN_LAPS:
            return None
        streaks = [
            (returns * self._surprise(name), name)
            for name, returns in state.returns.items()
            if returns >= MIN_LAPS and scene.now - scene.fired[name] <= self._lap.get(name, 0.0)
        ]
        if len(streaks) < 2:
            return None
        (second, other), (first, best) = sorted(streaks)[-2:]
        since, score = max(state.began[best], state.began[other]), first + second
        if scene.now - since < MIN_SECONDS:
            return None
        self.record(scene.now, "", score)
        if score <= self.limit("", self.learned.limit):
            return None
        return self._finding((best, other), since)._replace(value=score)

    def _held_pair(self) -> list[str]:
        """The two motion sensors, in different rooms, that have stayed on for longest."""
        scene, room_of = self.scene, self.layout.room_of
        first, *others = sorted(held_on(scene, self.layout), key=scene.lit.__getitem__) or [""]
        apart = [name for name in others if room_of[name] != room_of[first] and not self.layout.are_one(first, name)]
        return [first, apart[0]] if apart else []

    def _held_since(self, pair: list[str]) -> float:
        return max(self.scene.lit[pair[1]], self.scene.handled)

    def deadline(self) -> float:
        if len(self.scene.lit) < 2 or self.scene.is_paused() or not (pair := self._held_pair()):
            return inf
        since = self._held_since(pair)
        return inf if since == self.state.reported else since + self.limit(HELD, self.learned.held_seconds)

    def on_deadline(self) -> Finding:
        pair = self._held_pair()
        self.state.reported = since = self._held_since(pair)
        return self._finding(pair, since)._replace(context=HELD, value=self.scene.now - since)

    def _finding(self, pair: Sequence[str], since: float) -> Finding:
        rooms, lasted = listing(self.layout.room_of[name] for name in pair), duration(self.scene.now - since)
        reason = f"Walking up and down ({rooms}) for {lasted} without a stop, which is not usual."
        return Finding(self.name, "care", "medium", pair[0], since, reason, "commotion", 20 * MINUTE)

    def _surprise(self, sensor: str) -> float:
        known = self.learned.surprise.get(sensor)
        return -log(_goes_on(self.state.quickest[sensor])) if known is None else known


def _held_together(history: "History") -> Iterator[Sample]:
    """For how long two rooms' motion sensors had both been on, with nothing opened, each time that one went off."""
    layout = history.layout
    for stretch in history.stretches if layout.habits.closing else ():
        lit, handled = dict[str, float](), -inf
        for time, sensor, state, _ in stretch:
            if state == ON and sensor in layout.contacts:
                handled = time
            elif state == ON and sensor in layout.motion:
                lit.setdefault(sensor, time)
            elif sensor in lit and time - (on := max(lit.pop(sensor), handled)) > HELD_TAIL.floor:
                others = (since for name, since in lit.items() if layout.room_of[name] != layout.room_of[sensor])
                yield Sample(time, HELD, time - max(on, min(others, default=time)))


def _goes_on(rearm: float) -> float:
    return FAST_SENSOR_GOES_ON + (SLOW_SENSOR_GOES_ON - FAST_SENSOR_GOES_ON) * min(1.0, rearm / MINUTE)
