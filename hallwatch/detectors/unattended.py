"""In a home with pets: motion goes on, but for hours of the day nobody opens a door, a cupboard or the fridge.

An animal keeps the motion sensors firing, which hides a collapse from `no_movement`. Only a hand works a contact.
Weakness: it takes hours, and it needs an indoor contact that is used through the day.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.detectors.calibration import Tail, tail_limit
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.units import DAY, HOUR
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

WAKING = (8.0, 21.0)
"""By the household's rhythm. Only these hours count."""

TAIL = Tail(limit=9 * HOUR, scale=0.7 * HOUR, floor=3 * HOUR)


class HandLimit(Learned):
    seconds: PositiveFloat = TAIL.limit


@dataclass(slots=True)
class Watched:
    since: float = LONG_AGO


class Unattended(Detector[HandLimit, Watched]):
    name = "no_sign_of_person"
    share = 0.01
    learned_type = HandLimit
    state_type = Watched

    @classmethod
    def learn(cls, history: "History", budget: float) -> HandLimit:
        layout = history.layout
        if not layout.floorplan.pets:
            return HandLimit()
        detector = cls(layout, HomeState(), HandLimit())
        spells = [
            detector._waking(first.time, second.time)
            for stretch in history.activations
            for first, second in pairwise(event for event in stretch if event.sensor in layout.contacts)
            if first.sensor not in layout.outer_doors
        ]
        return HandLimit(seconds=tail_limit(spells, history.weeks, budget, TAIL) if spells else TAIL.limit)

    def _waking(self, start: float, end: float) -> float:
        """The waking seconds between two times."""
        first = self.layout.body_hour(self.clock.hour(start))
        days, last = divmod(first + (end - start) / HOUR, DAY / HOUR)
        into = [min(max(hour, WAKING[0]), WAKING[1]) for hour in (first, last)]
        return (days * (WAKING[1] - WAKING[0]) + into[1] - into[0]) * HOUR

    def _since(self) -> float:
        return max(self.state.since, self.scene.handled, self.scene.resumed)

    def prepare(self) -> None:
        self._applies = self.layout.floorplan.pets and bool(self.layout.contacts - self.layout.outer_doors)

    def on_minute(self) -> Finding | None:
        scene, state = self.scene, self.state
        if not self._applies:
            return None
        if state.since == LONG_AGO:
            state.since = scene.now
        since, limit = self._since(), self.limit("", self.learned.seconds)
        if scene.door_used >= since:
            limit = max(limit, TAIL.limit)
        if (lasted := self._waking(since, scene.now)) <= limit:
            return None
        reason = (
            f"No door, cupboard or appliance has been used for {duration(scene.now - since)}, which is longer than "
            "usual. There is movement, but it may be a pet's."
        )
        return Finding(self.name, "care", "high", scene.sensor, since, reason, "stillness", value=lasted)

    def is_over(self, finding: Finding) -> bool:
        return self.scene.handled > finding.since
