"""Somebody has been in one place for longer than is usual."""

from dataclasses import dataclass
from math import inf

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.detectors.scene import MINUTE
from hallwatch.detectors.wording import duration, place


@dataclass(slots=True)
class Visit:
    room: str = ""
    entered: float = 0.0
    reported: bool = False


class Overstay(Detector[Learned, Visit]):
    name = "overstay"
    share = 0.2
    state_type = Visit

    def on_move(self) -> None:
        if self.scene.room != self.state.room:
            self.state = Visit(self.scene.room, self.scene.now)

    def deadline(self) -> float:
        room = self.state.room
        if self.state.reported or self.scene.mode == "away" or self.scene.blind_since is not None:
            return inf
        usual = self.limit(room, 50 * MINUTE) if self.layout.kind_of.get(room) == "bathroom" else inf
        return max(self.state.entered, self.scene.resumed) + min(usual, self.layout.max_stay.get(room, inf))

    def on_deadline(self) -> Finding:
        visit, scene = self.state, self.scene
        visit.reported = True
        reason = f"Still {place(visit.room)} after {duration(scene.now - visit.entered)}."
        return Finding(self.name, "care", "high", scene.sensor, visit.entered, reason, "stillness", context=visit.room)

    def is_over(self, finding: Finding) -> bool:
        return self.state.entered > finding.since
