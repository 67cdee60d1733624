"""Somebody goes through every corner of the home in a few minutes.

Time is cut into rounds, and one starts whenever a long quiet ends. A round's setting is `night`, `out` (the person
seemed to have left, and no outer door has opened since), `rest` (after any other long quiet) or `active`. The score
sums, over the sensors, −log of the share of rounds in that setting in which the sensor fired in as many different
minutes. If somebody is at home and hardly anything is opened, it is reported as `wandering`.
Weakness: by day, cleaning looks much the same, so the limit for `active` is high.
"""

from collections import Counter
from dataclasses import dataclass, field
from math import log
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned, Sample
from hallwatch.detectors.calibration import Tail, peaks, tail_limit
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import LIKELY, chance_out
from hallwatch.units import MINUTE
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

ROUND_SECONDS = 9 * MINUTE
QUIET_SECONDS = 20 * MINUTE
"""A shorter quiet is a pause in whatever was going on."""

VISITS = 3
"""A sensor counts in at most this many minutes of a round, so that staying put is not searching."""

MIN_COVERAGE = 0.7
"""The share of the home's rooms that a search goes through."""

MIN_OPENED = 2
"""Cupboards or inner doors. Somebody who only wanders may well open the fridge."""

SLEEPING = (-2.0, 4.5)
"""By the household's rhythm."""

ENTERING_SECONDS = MINUTE
"""An outer door may report this long after the hall sensor that saw it open."""

SETTINGS = {"night": (0.4, 0.2), "out": (0.3, 0.35), "rest": (0.2, 0.35), "active": (0.1, 0.45)}
"""Each setting's share of the budget, and the built-in chance that a sensor fires in one more minute."""

PRIOR_ROUNDS = 6.0
TAIL = Tail(limit=3.2, scale=0.2, floor=2.4)
"""Scores are per indoor sensor, so that one tail serves homes of any size."""

ALERT_SECONDS = 30 * MINUTE

CIRCUMSTANCE = {"night": " at night", "out": " while nobody seemed to be in, with no outer door opened"}

Steps = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=VISITS, max_length=VISITS)]


class SearchLimits(Learned):
    surprise: dict[str, dict[str, Steps]] = Field(default_factory=dict)
    """By setting and sensor, what each further minute adds."""
    limits: dict[str, PositiveFloat] = Field(default_factory=dict)


@dataclass(slots=True)
class Round:
    began: float = LONG_AGO
    setting: str = "active"
    score: float = 0.0
    rooms: list[str] = field(default_factory=list)
    visits: dict[str, int] = field(default_factory=dict)
    counted: dict[str, float] = field(default_factory=dict)


class Search(Detector[SearchLimits, Round]):
    name = "search"
    share = 0.07
    learned_type = SearchLimits
    state_type = Round

    @classmethod
    def tabulate(cls, history: "History", samples: list[Sample]) -> SearchLimits:
        seen = Counter((sample.context, *sample.detail) for sample in samples)
        surprise = {
            setting: {name: _steps(seen, setting, name) for name in history.layout.room_of}
            for setting in SETTINGS
            if seen[setting, "", 0]
        }
        return SearchLimits(surprise=surprise)

    @classmethod
    def learn(cls, history: "History", budget: float) -> SearchLimits:
        scored, limits = history.held_out[cls.name], {}
        for setting, (share, _) in SETTINGS.items():
            scores = peaks(sample for sample in scored if sample.context == setting and sample.value)
            limits[setting] = tail_limit(scores, history.weeks, budget * share, TAIL)
        return cls.tabulate(history, history.samples[cls.name]).model_copy(update={"limits": limits})

    def prepare(self) -> None:
        layout = self.layout
        self._indoors = layout.room_of.keys() - layout.outer_doors
        self._rooms_needed = max(3.0, MIN_COVERAGE * len({layout.room_of[name] for name in self._indoors}))

    def on_quiet_end(self, sensor: str) -> None:
        if self.scene.now - self.scene.moved >= QUIET_SECONDS:
            is_out = self.layout.outer_doors and chance_out(self.scene, self.layout) > LIKELY
            self._begin("out" if is_out else "rest")

    def _begin(self, setting: str) -> None:
        now = self.scene.now
        if setting != "active":
            hour = (self.layout.body_hour(self.clock.hour(now)) + 12) % 24 - 12
            setting = "night" if SLEEPING[0] <= hour < SLEEPING[1] else setting
        self.state = Round(now, setting)
        self.record(now, setting, 0.0, "", 0)

    def on_movement(self) -> Finding | None:
        scene = self.scene
        sensor, now, state = scene.sensor, scene.now, self.state
        is_indoors = sensor in self._indoors
        if now - state.began > ROUND_SECONDS or (not is_indoors and state.setting != "active"):
            self._begin("active")
            state = self.state
        if now - state.counted.get(sensor, LONG_AGO) < MINUTE or not is_indoors:
            return None
        visits = state.visits.get(sensor, 0)
        if visits >= VISITS:
            return None
        state.visits[sensor], state.counted[sensor] = visits + 1, now
        known = self.learned.surprise.get(state.setting, {}).get(sensor)
        state.score += (known[visits] if known else -log(SETTINGS[state.setting][1])) / len(self._indoors)
        if scene.room not in state.rooms:
            state.rooms.append(scene.room)
        covers = len(state.rooms) >= self._rooms_needed and now - state.began >= ENTERING_SECONDS
        if self.samples is not None:
            self.record(now, state.setting, state.score * covers, sensor, visits + 1)
        if covers and state.score > self.limit(state.setting, self.learned.limits.get(state.setting, TAIL.limit)):
            return self._finding()
        return None

    def _finding(self) -> Finding | None:
        scene, state, layout = self.scene, self.state, self.layout
        if layout.floorplan.pets and scene.handled < state.began:
            return None
        reason = (
            f"Somebody went through {len(state.rooms)} places in {duration(scene.now - state.began)}"
            f"{CIRCUMSTANCE.get(state.setting, '')}. It set off {len(state.visits)} of {len(self._indoors)} sensors, "
            "more thoroughly than is usual."
        )
        finding = Finding(self.name, "security", "high", scene.sensor, state.began, reason, "commotion", ALERT_SECONDS)
        if state.setting != "out" and len(layout.contacts.intersection(state.visits)) < MIN_OPENED:
            finding = finding._replace(kind="wandering", category="care", severity="medium")
        return finding._replace(context=state.setting, value=state.score)


def _steps(seen: Counter[tuple[object, ...]], setting: str, sensor: str) -> Steps:
    reached = [seen[setting, "", 0], *(seen[setting, sensor, visits] for visits in range(1, VISITS + 1))]
    prior = PRIOR_ROUNDS * SETTINGS[setting][1]
    chances = [(reached[at + 1] + prior) / (reached[at] + PRIOR_ROUNDS) for at in range(VISITS)]
    return tuple(round(max(0.0, -log(chance)), 2) for chance in chances)
