"""Nothing has moved for longer than is usual at that place and hour."""

from dataclasses import dataclass
from math import inf

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.detectors.scene import HOUR, LONG_AGO
from hallwatch.detectors.wording import duration, place


@dataclass(slots=True)
class Silence:
    reported: float = LONG_AGO


class NoMovement(Detector[Learned, Silence]):
    name = "no_movement"
    share = 0.5
    state_type = Silence

    def _since(self) -> float:
        return max(self.scene.moved, self.scene.resumed)

    def deadline(self) -> float:
        scene, limits = self.scene, self.layout.floorplan.limits
        if self.state.reported >= self._since() or scene.mode == "away" or scene.blind_since is not None:
            return inf
        if scene.door and scene.moved - scene.door_used < 120:
            return self._since() + 18 * HOUR
        by_day = 7 <= scene.hour < 20
        hard = limits.max_still_minutes if by_day else limits.max_still_minutes_at_night
        return self._since() + min(self.limit(scene.room, (3 if by_day else 11) * HOUR), hard * 60 if hard else inf)

    def on_deadline(self) -> Finding:
        scene = self.scene
        self.state.reported = scene.now
        where = f", last {place(scene.room)}" if scene.room else ""
        reason = f"No movement for {duration(scene.now - self._since())}{where}."
        return Finding(self.name, "care", "high", scene.sensor, self._since(), reason, "stillness", context=scene.room)

    def is_over(self, finding: Finding) -> bool:
        return self.scene.moved > finding.since
