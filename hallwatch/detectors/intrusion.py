"""Movement while the mode is `away`, confirmed by a second sensor. One sensor alone is as likely a draught or the sun.

With pets, one of the two must be a door, a cupboard or an appliance.
"""

from hallwatch.detectors.base import Detector, Finding, Learned, Stateless
from hallwatch.units import MINUTE
from hallwatch.wording import duration

CONFIRM_SECONDS = 3 * MINUTE
"""Somebody who is in the home reaches a second sensor within this long."""


class Intrusion(Detector[Learned, Stateless]):
    name = "intrusion"

    def on_move(self) -> Finding | None:
        scene, layout = self.scene, self.layout
        if scene.mode != "away":
            return None
        first = scene.now - scene.quiet
        if not scene.previous or scene.quiet > CONFIRM_SECONDS or first < scene.mode_since:
            return None
        if layout.floorplan.pets and layout.contacts and scene.now - scene.handled > CONFIRM_SECONDS:
            return None
        reason = (
            f"Movement while the home is set to away: {scene.previous}, then {scene.sensor} "
            f"{duration(scene.quiet)} later. Nobody should be in."
        )
        return Finding(self.name, "security", "critical", scene.sensor, first, reason, "commotion", 30 * MINUTE)
