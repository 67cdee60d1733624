"""Somebody went out in the middle of the night and has not come back.

Weakness: locking a door and going to bed unseen looks the same, so a home where that happens gets a longer limit. It
needs a sensor on the outer door.
"""

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import has_left
from hallwatch.units import MINUTE
from hallwatch.wording import duration, time_of_day

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

NIGHT = (23.5, 5.0)
"""An exit counts if it falls in these hours both by the clock and by the household's rhythm."""

SOONEST_SECONDS = 20 * MINUTE
"""Long enough to take out the bins or the dog."""

MARGIN = 1.5
"""Where night outings are a habit, the limit is this many times the second longest. One alone may be an incident."""


class ExitLimit(Learned):
    seconds: PositiveFloat = SOONEST_SECONDS


@dataclass(slots=True)
class Reported:
    exit: float = LONG_AGO


class NightExit(Detector[ExitLimit, Reported]):
    name = "out_at_night"
    share = 0.01
    learned_type = ExitLimit
    state_type = Reported

    @classmethod
    def learn(cls, history: "History", budget: float) -> ExitLimit:
        longest = sorted((sample.value for sample in history.samples[cls.name]), reverse=True)
        habit = longest[1 + int(budget * history.weeks) :]
        return ExitLimit(seconds=round(max(SOONEST_SECONDS, MARGIN * max(habit, default=0.0))))

    def _is_out(self) -> bool:
        scene = self.scene
        if scene.door not in self.layout.outer_doors or not has_left(scene) or scene.resumed > scene.moved:
            return False
        return all(hour >= NIGHT[0] or hour < NIGHT[1] for hour in (scene.hour, self.layout.body_hour(scene.hour)))

    def on_quiet_end(self, sensor: str) -> None:
        if self.samples is not None and self._is_out():
            self.record(self.scene.moved, "", self.scene.now - self.scene.moved)

    def deadline(self) -> float:
        scene = self.scene
        if self.state.exit == scene.moved or not self._is_out() or scene.is_paused():
            return inf
        return scene.moved + self.limit("", self.learned.seconds)

    def on_deadline(self) -> Finding:
        scene = self.scene
        self.state.exit = scene.moved
        reason = (
            f"Seems to have gone out at {time_of_day(scene.moved, self.layout.zone)} ({scene.door}), and is not "
            f"back after {duration(scene.now - scene.moved)}; at this hour people are usually in."
        )
        return Finding(self.name, "care", "critical", scene.door, scene.moved, reason, "stillness")

    def is_over(self, finding: Finding) -> bool:
        return self.scene.confirmed > finding.since
