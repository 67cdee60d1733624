"""Somebody is up and about in the hours when this home is normally at rest.

The score is the surprise of the last 40 minutes: each sensor that fires in a five-minute slot adds −log of the
share of night slots in which it does. So turning over in bed counts for little, a trip to the bathroom is over too soon
to matter, and half an hour between kitchen and living room is plain. Weakness: it can't tell an early start or a late
guest from distress, and a home that is often up at night gets a high limit.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import log
from typing import TYPE_CHECKING

from pydantic import Field, NonNegativeFloat, PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned, Sample
from hallwatch.detectors.calibration import Tail, peaks, tail_limit
from hallwatch.home.layout import Layout
from hallwatch.units import DAY, HOUR, MINUTE
from hallwatch.wording import duration, listing, time_of_day

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

SLOT_SECONDS = 5 * MINUTE
SLOTS = 8
MIN_SLOTS = 5
"""A shorter bustle is a trip to the bathroom or for a drink."""

WIDEST_NIGHT = (-2.0, 5.5)
USUAL_NIGHT = (-0.5, 5.5)
BUILT_IN_NIGHT = (0.5, 4.0)
"""By the household's rhythm. A home's own night is the usual one, less the hours at each end when it is often up."""

LATEST_START = 1.0
"""By the clock. Even where people keep late hours, a bustle after this is judged."""

OFTEN_UP = 0.08
"""The share of nights on which a half hour is busy, above which it is no part of the night."""

BUILT_IN_SHARE = {"bedroom": 0.15, "bathroom": 0.04, "hall": 0.04}
ELSEWHERE_SHARE = 0.015
PRIOR_SLOTS = 150
"""The share of night slots in which a sensor fires, by kind of room, and how many slots of history that is worth."""

TAIL = Tail(limit=70, scale=7, floor=40)
USUAL_SENSORS = 5
"""The built-in limit is for this many motion sensors. More of them see more of the same bustle."""


class NightLimits(Learned):
    night: tuple[float, float] = BUILT_IN_NIGHT
    """From and to, by the household's rhythm; before midnight is negative."""
    surprise: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    limit: PositiveFloat = TAIL.limit


@dataclass(slots=True)
class Slots:
    fired: list[tuple[int, str]] = field(default_factory=list)
    """Each slot's sensors that fired, oldest first."""


class NightActivity(Detector[NightLimits, Slots]):
    name = "night_activity"
    share = 0.07
    learned_type = NightLimits
    state_type = Slots

    @classmethod
    def tabulate(cls, history: "History", samples: list[Sample], share_of_history: float = 2 / 3) -> NightLimits:
        nights, layout = history.weeks * 7, history.layout
        start, end = _quiet_hours(history.samples[cls.name], nights, layout) if nights > 3 else BUILT_IN_NIGHT
        start = min(start, max(WIDEST_NIGHT[0], LATEST_START - layout.habits.shift))
        slots = share_of_history * nights * (end - start) * HOUR / SLOT_SECONDS
        seen = Counter(sample.context for sample in samples if start <= sample.detail[0] < end)
        surprise = {
            name: round(max(0.0, -log((seen[name] + PRIOR_SLOTS * _share(name, layout)) / (slots + PRIOR_SLOTS))), 2)
            for name in layout.room_of
        }
        return NightLimits(night=(start, end), surprise=surprise)

    @classmethod
    def learn(cls, history: "History", budget: float) -> NightLimits:
        tail = TAIL._replace(limit=TAIL.limit * max(1.0, len(history.layout.motion) / USUAL_SENSORS) ** 0.5)
        limit = tail_limit(peaks(history.held_out[cls.name]), history.weeks, budget, tail)
        return cls.tabulate(history, history.samples[cls.name], 1.0).model_copy(update={"limit": limit})

    def prepare(self) -> None:
        built_in = {name: -log(_share(name, self.layout)) for name in self.layout.room_of}
        self._surprise, self._shift = built_in | self.learned.surprise, self.layout.habits.shift

    def on_movement(self) -> Finding | None:
        scene = self.scene
        hour = (scene.hour - self._shift + 12) % 24 - 12
        if not WIDEST_NIGHT[0] <= hour < WIDEST_NIGHT[1]:
            return None
        fired, entry = self.state.fired, (int(scene.now // SLOT_SECONDS), scene.sensor)
        if entry in fired:
            return None
        start, end = self.learned.night
        first = min(entry[0], max(entry[0] - SLOTS + 1, (scene.now - (hour - start) * HOUR) // SLOT_SECONDS))
        fired[:] = [old for old in (*fired, entry) if old[0] >= first]
        score = sum([self._surprise.get(name, 0.0) for _, name in fired]) if start <= hour < end else 0.0
        self.record(scene.now, scene.sensor, score, hour)
        if score <= self.limit("", self.learned.limit) or len({slot for slot, _ in fired}) < MIN_SLOTS:
            return None
        since = fired[0][0] * SLOT_SECONDS
        usual = [time_of_day(scene.now + (edge - hour) * HOUR, self.layout.zone) for edge in (start, end)]
        rooms = listing(self.layout.room_of.get(name, name) for _, name in fired)
        reason = (
            f"Up and about at night for {duration(scene.now - since)} ({rooms}); "
            f"from {usual[0]} to {usual[1]} there is usually little movement."
        )
        return Finding(self.name, "care", "medium", scene.sensor, since, reason, "commotion", HOUR, value=score)


def _share(sensor: str, layout: Layout) -> float:
    return BUILT_IN_SHARE.get(layout.kind_at(sensor), ELSEWHERE_SHARE)


def _quiet_hours(samples: list[Sample], nights: float, layout: Layout) -> tuple[float, float]:
    """The usual night, less the half hours at each end that are often busy."""
    slots: dict[tuple[int, int], set[float]] = defaultdict(set)
    rooms: dict[tuple[int, int], set[str]] = defaultdict(set)
    for time, sensor, _, (hour,) in samples:
        key = round((time - hour * HOUR) / DAY * 24), int(hour * 2 // 1)
        slots[key].add(time // SLOT_SECONDS)
        rooms[key].add(layout.room_of[sensor])
    busy = Counter(half for (night, half) in slots if len(slots[night, half]) >= 3 and len(rooms[night, half]) >= 3)
    first, last = int(USUAL_NIGHT[0] * 2), int(USUAL_NIGHT[1] * 2) - 1
    often = OFTEN_UP * nights + min(busy[half] for half in range(first, last + 1))
    while busy[first] > often:
        first += 1
    while busy[last] > often:
        last -= 1
    return first / 2, (last + 1) / 2
