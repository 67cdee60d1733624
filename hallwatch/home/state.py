"""All that is remembered of a home between readings. `belief.py` writes it, and everything else only reads."""

from dataclasses import dataclass, field
from typing import Literal

LONG_AGO = -1e12
"""The time of something that has never happened. It is finite so that it can be saved as JSON."""

ModeName = Literal["home", "away", "hospital", "guests", "snooze"]
EMPTY: tuple[ModeName, ...] = ("away", "hospital")
"""The modes in which the resident is not at home. In `hospital`, others may come and go."""


@dataclass(slots=True)
class Resident:
    """What the triggers so far say of the resident. `whereabouts.py` carries it forward through a silence."""

    sensor: str = ""
    """Where they were last seen."""
    came_from: str = ""
    """The sensor at which they were seen before this spot."""
    twin: str = ""
    """Another spot's sensor that fired at the same moment as that one."""
    seen: float = LONG_AGO
    """The last sign that may have been theirs; before any, when the clock started. A silence runs from here."""
    quiet: float = 0.0
    """The length of the silence that this sign ended."""
    is_doubtful: bool = False
    """That sign may as well have been a pet's."""
    arrived: float = LONG_AGO
    """When they came to this spot."""
    settled: float = LONG_AGO
    """When they were last probably on their feet. Whatever has come since is stirring in one spot."""
    stirred: float | None = None
    """The first stir since then that came late enough to show that they stayed."""
    stirs: int = 0
    last_stir: float = LONG_AGO
    """How many separate stirs there have been, and the latest that counted."""
    on_feet: float = LONG_AGO
    """When they were last surely on their feet. Only this ends a long lie."""
    certain: float = LONG_AGO
    """The last of those times that no pet, however lively, could have feigned. With a pet, only this ends it."""
    burst: float = 0.0
    """With a pet: the bustle as a home without one counts it."""
    heard: float = LONG_AGO
    """The last trigger, whoever made it."""
    bustle: float = 0.0
    """About how many sensors were set off in the minutes before that."""
    out: float = 0.0
    """The odds that they are out, as of `seen`."""
    leaving: bool = False
    """Nothing since the door has told going out from staying in, so the silence that follows will."""
    left: float = LONG_AGO
    """The last use of a way out by which they may have left."""
    entered: float = LONG_AGO
    """When an outer door last ended a silence."""
    entered_after: float = 0.0
    """That silence's length."""
    back_since: float = LONG_AGO
    """When the last outing ended."""
    absent_since: float = LONG_AGO
    """When they last left after having been in for a good while. A neighbour's short visit doesn't end an absence."""
    company: float = 0.0
    """The chance that somebody else is in, as of `left`."""
    seen_off: float = 0.0
    """The chance that somebody else was in to use the door at `left`."""
    astray: bool = False
    """The agents found that the route which led here matches no usual one."""
    mat_holds: bool = False
    """A bed's mat has been seen to stay on while they lie on it."""
    unwatched: float = 0.0
    """The longest time within this silence in which nothing could be heard. It ended at `HomeState.resumed`."""


@dataclass(slots=True)
class Health:
    """What `trust.py` remembers of each sensor."""

    steady: dict[str, float] = field(default_factory=dict)
    rapid: dict[str, float] = field(default_factory=dict)
    """When each sensor's unbroken run of that sort began."""
    count: dict[str, int] = field(default_factory=dict)
    minutes: int = 0
    checked: float = LONG_AGO
    idle: dict[str, int] = field(default_factory=dict)
    """The minutes with movement elsewhere since each fired."""
    blamed: dict[str, float] = field(default_factory=dict)
    """When a silence began that rang, ended by itself, and would be explained if this sensor were dead."""
    since: dict[str, float] = field(default_factory=dict)
    """When each faulty sensor went wrong."""


@dataclass(slots=True)
class HomeState:
    """The latest triggers, whoever made them; the resident; the sensors' health; and the household's mode."""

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
    fired: dict[str, float] = field(default_factory=dict)
    """When each movement sensor last went on, believed or not."""
    lit: dict[str, float] = field(default_factory=dict)
    """Since when each sensor has been on, for those that report `OFF`."""
    stale: list[str] = field(default_factory=list)
    """Lit sensors that only repeat their state, or whose `OFF` may have been missed."""
    closing: dict[str, bool] = field(default_factory=dict)
    """The sensors that have been heard to report `OFF`."""
    handled: float = LONG_AGO
    """When a door, a cupboard or an appliance was last used."""
    door: str = ""
    """The exit that was used last."""
    since_door: int = 0
    """Movements since then."""
    resident: Resident = field(default_factory=Resident)
    resumed: float = LONG_AGO
    """When the home was last heard again after a time of known blindness."""
    blind_since: float | None = None
    """Since when every sensor has been cut off at its source, if they are."""
    mode: ModeName = "home"
    mode_since: float = LONG_AGO
    mode_until: float | None = None
    after_mode: float | None = None
    """Until when the `interrupted` mode holds again, once a shorter one has ended."""
    interrupted: ModeName = "away"
    armed: float = LONG_AGO
    """From when movement is an intrusion, while away."""
    lived: tuple[float, float] | None = None
    """While away: from when until when somebody has been about, without going out."""
    faulty: dict[str, str] = field(default_factory=dict)
    """Sensors that seem broken: `chattering`, `stuck` or `silent`."""
    doubted: list[str] = field(default_factory=list)
    """Sensors that have been silent for unusually long, though not yet long enough to report."""
    unavailable: list[str] = field(default_factory=list)
    """Sensors that are out of reach, or behind a bridge that is."""
    health: Health = field(default_factory=Health)
    allowed: dict[str, float] = field(default_factory=dict)
    """For each context of a finding, the highest value that somebody has called normal."""

    def is_blind(self) -> bool:
        """Whether a source of readings is cut off, and no other has been heard since."""
        return self.blind_since is not None and self.moved <= self.blind_since

    def is_paused(self) -> bool:
        """Whether timers on the person must wait. One that runs out meanwhile fires afterwards, if it still applies."""
        return self.mode in EMPTY or self.mode == "snooze" or self.is_blind()

    def unseen(self) -> list[str]:
        """The sensors that somebody could pass unnoticed."""
        return [*self.faulty, *self.doubted, *self.unavailable]
