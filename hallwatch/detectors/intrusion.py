"""Movement while the mode is `away`, confirmed by a second sensor, or by one that fires again and again. A single
trigger is as likely a draught or the sun.

With pets, a door, a cupboard or an appliance must have been used as well.
"""

from dataclasses import dataclass, field

from hallwatch.detectors.base import Detector, Finding, Learned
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
        reason = f"Movement while the home is set to away: {seen}. Nobody should be in."
        return Finding(self.name, "security", "critical", scene.sensor, times[0], reason, "commotion", 30 * MINUTE)
