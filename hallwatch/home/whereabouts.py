"""Whether the resident is in."""

from hallwatch.home.state import HomeState

LEAVING_SECONDS = 45.0
LEAVING_MOVEMENTS = 3
"""Sensors by the door still see somebody who is on the way out, for this long and this often."""


def has_left(scene: HomeState) -> bool:
    """Whether the last movements were those of somebody going out."""
    return scene.moved - scene.door_used <= LEAVING_SECONDS and scene.since_door <= LEAVING_MOVEMENTS
