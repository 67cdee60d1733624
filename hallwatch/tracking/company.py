"""Who set off a sensor, when there may be more than one person.

A jump to a sensor that is no neighbour is usually a missed trigger, and continues the trajectory. Only when the jumps
keep coming back to places just left is there a second person.

Weakness: the sensors can't tell people apart, so two who pass each other may swap trajectories.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hallwatch.floorplan.schema import Floorplan

WALKING_SECONDS = 10.0
"""Somebody who reached a sensor this recently is likely to be on their way to the next."""

PASSAGE_SECONDS = 120.0
"""A REGULAR sensor that has been silent this long, while another one fires, holds nobody. Most re-arm sooner."""

SITTING_SECONDS = 600.0
"""The same for any other sensor, where somebody may be sitting still."""

RETURNS_FOR_COMPANY = 2
"""Jumps back to a place just left before it counts as a second person. One is as likely a stray trigger."""

MAX_TRACKS = 16
"""People followed at once. With more, motion sensors can't keep them apart anyway."""


@dataclass(slots=True)
class Track:
    """One person, and the trajectory that they are on."""

    sensor: str
    arrived: float
    seen: float
    started: float
    stays: int = 1
    previous: int = 0
    origin: int = 0
    overdue: bool = False


@dataclass(slots=True)
class Jumps:
    """The evidence for a second person."""

    left: dict[str, float] = field(default_factory=dict)
    """When each sensor was last left by a jump."""
    returns: int = 0
    """How many jumps in a row have been back to one."""


class Company:
    """Shares triggers out among tracks, by one floorplan."""

    def __init__(self, floorplan: Floorplan) -> None:
        self.near: Mapping[str, frozenset[str]] = floorplan.adjacency()
        self._silence = {
            name: PASSAGE_SECONDS if sensor.role == "regular" else SITTING_SECONDS
            for name, sensor in floorplan.sensors.items()
        }

    def bring_forward(self, tracks: list[Track], sensor: str, time: float) -> None:
        """Drop the tracks that have fallen silent, and put last the one that best explains a trigger."""
        tracks[:-1] = [track for track in tracks[-MAX_TRACKS:-1] if time - track.seen <= self._silence[track.sensor]]
        best = max(range(len(tracks)), key=lambda number: (self._claim(tracks[number], sensor, time), number))
        tracks.append(tracks.pop(best))

    def _claim(self, track: Track, sensor: str, time: float) -> int:
        """How well a track explains a trigger; 0 for not at all. A walker comes before somebody already there."""
        walking = track.previous and time - track.arrived <= WALKING_SECONDS
        if track.sensor == sensor:
            return 5 if walking else 3
        if sensor in self.near[track.sensor]:
            return 4 if walking else 2
        return 1 if walking and not self.near[sensor].isdisjoint(self.near[track.sensor]) else 0

    def is_somebody_else(self, tracks: list[Track], jumps: Jumps, sensor: str, time: float) -> bool:
        """Whether a jump from the last track to `sensor` is rather another person. Adds it to the evidence."""
        track, near = tracks[-1], self.near[sensor]
        if len(tracks) > 1:
            return not self._claim(track, sensor, time)
        jumps.left = {name: left for name, left in jumps.left.items() if time - left <= self._silence[name]}
        lately = {name for name, left in jumps.left.items() if time - left <= PASSAGE_SECONDS}
        far = near.isdisjoint(self.near[track.sensor])  # Else one missed trigger explains it, unless it comes quickly.
        back = sensor in (jumps.left if far else lately) or not near.isdisjoint(lately)
        jumps.returns = jumps.returns + 1 if back else 0
        jumps.left[track.sensor] = time
        if jumps.returns < RETURNS_FOR_COMPANY:
            return False
        jumps.left, jumps.returns = {}, 0
        return True
