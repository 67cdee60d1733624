"""Movement while the mode is `away`, confirmed by a second sensor, or by one that fires again and again or stays on. A
single trigger is as likely a draught or the sun.

With pets, a door, a cupboard or an appliance must have been used as well.
"""

from dataclasses import dataclass, field
from math import inf

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.home.belief import RADAR_HOLD_SECONDS
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import held_on, present_at
from hallwatch.units import MINUTE
from hallwatch.wording import duration

CONFIRM_SECONDS = 3 * MINUTE
"""Somebody who is in the home sets off a sensor again within this long."""

CONFIRM_REPEATS = 4
"""One sensor this many times running is somebody who stays in its room."""


@dataclass(slots=True)
class Triggers:
    times: list[float] = field(default_factory=list)
    """The latest that came close together."""
    held: float = LONG_AGO
    """When the sensor came on that was last reported for staying on."""


class Intrusion(Detector[Learned, Triggers]):
    name = "intrusion"
    state_type = Triggers

    def on_movement(self) -> Finding | None:
        scene, layout, times = self.scene, self.layout, self.state.times
        if scene.mode != "away" or scene.now < scene.armed or scene.sensor in scene.stale:
            return None
        times[:] = [
            *(times[1 - CONFIRM_REPEATS :] if times and scene.now - times[-1] <= CONFIRM_SECONDS else ()),
            scene.now,
        ]
        moves = scene.previous != scene.sensor and not layout.are_one(scene.previous, scene.sensor)
        if len(times) < (2 if moves else CONFIRM_REPEATS):
            return None
        if layout.floorplan.pets and layout.contacts and scene.now - scene.handled > CONFIRM_SECONDS:
            return None
        seen = (
            f"{scene.previous}, then {scene.sensor} {duration(scene.quiet)} later"
            if moves
            else f"{scene.sensor}, again and again"
        )
        return self._finding(scene.sensor, times[0], seen)

    def _held(self) -> list[tuple[float, str]]:
        """For each sensor that has come on since `away` was armed, when it will have stayed on too long for a stray."""
        scene, layout = self.scene, self.layout
        return [
            (scene.lit[name] + layout.hold.get(name, RADAR_HOLD_SECONDS) + CONFIRM_SECONDS, name)
            for name in (*held_on(scene, layout), *present_at(scene, layout))
            if scene.lit[name] > max(scene.armed, self.state.held) and name not in layout.flighty
        ]

    def deadline(self) -> float:
        if self.scene.mode != "away" or self.layout.floorplan.pets or self.scene.is_blind():
            return inf
        return min((due for due, _ in self._held()), default=inf)

    def on_deadline(self) -> Finding:
        _, sensor = min(self._held())
        self.state.held = since = self.scene.lit[sensor]
        return self._finding(sensor, since, f"{sensor}, for {duration(self.scene.now - since)}")

    def _finding(self, sensor: str, since: float, seen: str) -> Finding:
        reason = f"Movement while the home is set to away: {seen}. Nobody should be in."
        return Finding(self.name, "security", "critical", sensor, since, reason, "commotion", 30 * MINUTE)
