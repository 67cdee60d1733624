"""What every detector needs to know about the home right now, worked out once for each reading."""

from dataclasses import dataclass, field
from typing import Literal

LONG_AGO = -1e12
"""The time of something that has never happened. It is finite so that it can be saved as JSON."""

ModeName = Literal["home", "away", "guests", "snooze"]


@dataclass(slots=True)
class HomeState:
    """Detectors read this. Only the runner and the monitor write it, except where a field says otherwise."""

    now: float = LONG_AGO
    hour: float = 0.0
    """The local time of the last movement, from 0 to 24."""
    moved: float = LONG_AGO
    """When the last movement was; before any, when the clock started."""
    sensor: str = ""
    room: str = ""
    quiet: float = 0.0
    """The seconds without movement that the last movement ended."""
    previous: str = ""
    """The sensor of the movement before the last; it may be the same one."""
    repeats: int = 0
    """How many movements running were at `sensor`."""
    refire: float = 0.0
    """The seconds between the last two activations of `sensor`."""
    confirmed: float = LONG_AGO
    """The last movement that can't have been a stray trigger."""
    fired: dict[str, float] = field(default_factory=dict)
    """When each movement sensor last went on, believed or not."""
    lit: dict[str, float] = field(default_factory=dict)
    """Since when each sensor has been on, for those that report `OFF`."""
    closing: dict[str, bool] = field(default_factory=dict)
    """The sensors that have been heard to report `OFF`."""
    stirred: float = LONG_AGO
    """When a motion sensor that continued movement had held on last went off."""
    handled: float = LONG_AGO
    """When a door, a cupboard or an appliance was last used."""
    door: str = ""
    """The exit that was used last."""
    door_used: float = LONG_AGO
    """When it opened or, if later, shut."""
    since_door: int = 0
    """Movements since then."""
    resumed: float = LONG_AGO
    """When the home was last heard again after a time of known blindness."""
    blind_since: float | None = None
    """Since when readings have been cut off at their source, if they are."""
    mode: ModeName = "home"
    mode_since: float = LONG_AGO
    mode_until: float | None = None
    faulty: dict[str, str] = field(default_factory=dict)
    """Sensors that seem broken: `chattering`, `stuck` or `silent`. The fault detectors write this."""
    doubted: list[str] = field(default_factory=list)
    """Sensors that have been silent for unusually long, though not yet long enough to report."""
    unavailable: list[str] = field(default_factory=list)
    """Sensors that their bridge says are out of reach."""
    allowed: dict[str, float] = field(default_factory=dict)
    """For each context of a finding, the highest value that somebody has called normal."""

    def is_blind(self) -> bool:
        """Whether a source of readings is cut off, and no other has been heard since."""
        return self.blind_since is not None and self.moved <= self.blind_since

    def is_paused(self) -> bool:
        """Whether timers on the person must wait. One that runs out meanwhile fires afterwards, if it still applies."""
        return self.mode in ("away", "snooze") or self.is_blind()

    def unseen(self) -> list[str]:
        """The sensors that somebody could pass unnoticed."""
        return [*self.faulty, *self.doubted, *self.unavailable]
