"""Somebody is up and about in the hours when this home is normally at rest.

The score is the surprise of the last 40 minutes: each room that shows movement in a five-minute slot adds −log of the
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
from hallwatch.detectors.scene import DAY, HOUR, MINUTE
from hallwatch.detectors.wording import duration, listing, time_of_day

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

SLOT_SECONDS = 5 * MINUTE
SLOTS = 8
MIN_SLOTS = 4
"""A shorter bustle is a trip to the bathroom or for a drink."""

WIDEST_NIGHT = (-0.5, 5.5)
"""By the household's rhythm. The hours at either end in which it is often up are cut off."""

BUILT_IN_NIGHT = (0.5, 4.0)
OFTEN_UP = 0.08
"""The share of nights on which a half hour is busy, above which it is no part of the night."""

BUILT_IN_SHARE = {"bedroom": 0.15, "bathroom": 0.04, "hall": 0.04}
ELSEWHERE_SHARE = 0.015
PRIOR_SLOTS = 150
"""The share of night slots with movement in each kind of room, and how many slots of history that is worth."""

TAIL = Tail(limit=70, scale=7, floor=24)


class NightLimits(Learned):
    night: tuple[float, float] = BUILT_IN_NIGHT
    """From and to, by the household's rhythm; before midnight is negative."""
    surprise: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    limit: PositiveFloat = TAIL.limit


@dataclass(slots=True)
class Slots:
    rooms: list[tuple[int, str]] = field(default_factory=list)
    """Each slot's rooms with movement, oldest first."""


class NightActivity(Detector[NightLimits, Slots]):
    name = "night_activity"
    share = 0.12
    learned_type = NightLimits
    state_type = Slots

    @classmethod
    def learn(cls, history: "History", budget: float) -> NightLimits:
        samples, nights = history.samples[cls.name], history.weeks * 7
        night = _quiet_hours(samples, nights) if nights > 3 else BUILT_IN_NIGHT

        def study(some: list[Sample], share_of_history: float = 2 / 3) -> NightLimits:
            slots = share_of_history * nights * (night[1] - night[0]) * HOUR / SLOT_SECONDS
            seen = Counter(sample.context for sample in some if night[0] <= sample.detail[0] < night[1])
            surprise = {
                room: round(max(0.0, -log((seen[room] + PRIOR_SLOTS * _share(kind)) / (slots + PRIOR_SLOTS))), 2)
                for room, kind in history.layout.kind_of.items()
            }
            return NightLimits(night=night, surprise=surprise)

        limit = tail_limit(peaks(history.held_out(cls, study)), history.weeks, budget, TAIL)
        return study(samples, 1.0).model_copy(update={"limit": limit})

    def on_movement(self) -> Finding | None:
        scene = self.scene
        hour = (scene.hour - self.layout.habits.shift + 12) % 24 - 12
        if not WIDEST_NIGHT[0] <= hour < WIDEST_NIGHT[1]:
            return None
        rooms, entry = self.state.rooms, (int(scene.now // SLOT_SECONDS), scene.room)
        if entry in rooms:
            return None
        start, end = self.learned.night
        first = max(entry[0] - SLOTS + 1, (scene.now - (hour - start) * HOUR) // SLOT_SECONDS)
        rooms[:] = [*(old for old in rooms if old[0] >= min(first, entry[0])), entry]
        score = sum(self._surprise(room) for _, room in rooms) if start <= hour < end else 0.0
        self.record(scene.now, scene.room, score, hour)
        if score <= self.limit("", self.learned.limit) or len({slot for slot, _ in rooms}) < MIN_SLOTS:
            return None
        since = rooms[0][0] * SLOT_SECONDS
        usual = [time_of_day(scene.now + (edge - hour) * HOUR, self.layout) for edge in (start, end)]
        reason = (
            f"Up and about at night for {duration(scene.now - since)} ({listing(room for _, room in rooms)}); "
            f"from {usual[0]} to {usual[1]} there is usually little movement."
        )
        return Finding(self.name, "care", "medium", scene.sensor, since, reason, "commotion", HOUR, value=score)

    def _surprise(self, room: str) -> float:
        known = self.learned.surprise.get(room)
        return -log(_share(self.layout.kind_of.get(room, "other"))) if known is None else known


def _share(kind: str) -> float:
    return BUILT_IN_SHARE.get(kind, ELSEWHERE_SHARE)


def _quiet_hours(samples: list[Sample], nights: float) -> tuple[float, float]:
    """The widest night, less the half hours at each end that are often busy."""
    slots: dict[tuple[int, int], set[float]] = defaultdict(set)
    rooms: dict[tuple[int, int], set[str]] = defaultdict(set)
    for time, room, _, (hour,) in samples:
        key = round((time - hour * HOUR) / DAY * 24), int(hour * 2 // 1)
        slots[key].add(time // SLOT_SECONDS)
        rooms[key].add(room)
    busy = Counter(half for (night, half) in slots if len(slots[night, half]) >= 3 and len(rooms[night, half]) >= 3)
    first, last = int(WIDEST_NIGHT[0] * 2), int(WIDEST_NIGHT[1] * 2) - 1
    often = OFTEN_UP * nights + min(busy[half] for half in range(first, last + 1))
    while busy[first] > often:
        first += 1
    while busy[last] > often:
        last -= 1
    return first / 2, (last + 1) / 2
