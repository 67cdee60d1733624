"""The one interface of a detector. A built-in one has a line in `catalogue.py`; `own.py` finds the others.

A detector has three parts:

- `Learned`, a pydantic model of what it knows about a home. Its defaults are the built-in limits.
- `State`, a dataclass of what it remembers between readings. It is saved in snapshots and outlives a change of model,
  so it is small, bounded, made of JSON types, and may name sensors that no longer exist.
- Hooks, which return a `Finding` or nothing. Only those that a subclass overrides are ever called.

Training plays the history through every detector once, with the built-in limits, and collects what each one passes to
`record`. `learn` then turns those samples into limits that spend the detector's share of the false-alert budget.
"""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue

from hallwatch.floorplan.kinds import Evidence
from hallwatch.home.layout import Layout
from hallwatch.home.rhythm import LocalClock
from hallwatch.home.state import HomeState
from hallwatch.messages.aadp import Verdict, build
from hallwatch.messages.alert import Category, Severity
from hallwatch.units import HOUR

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

REMINDER_SECONDS = HOUR
"""An acknowledged alert rings again after this long, if the resident has still not been on their feet."""

MAX_LEEWAY = 2.0
"""However often alerts are called normal, a limit grows to at most this many times what was learned."""


class Learned(BaseModel):
    """What a detector knows about one home. Every field has a default, for a home with no history."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


@dataclass(slots=True)
class Stateless:
    """The state of a detector that needs only the scene."""


class Sample(NamedTuple):
    """One measurement from the history."""

    time: float
    context: str
    value: float
    detail: tuple[Any, ...] = ()


class Finding(NamedTuple):
    """Calibrated evidence that something is wrong. It may be reported again while it lasts: that is still one alert."""

    kind: str
    category: Category
    severity: Severity
    sensor: str
    """Where it is. May be empty."""
    since: float
    """When the incident began."""
    reason: str
    """What happened and what is usual, in plain words."""
    family: str = ""
    """Findings of one family that overlap in time are one incident. Empty for a family of its own."""
    lasts: float | None = None
    """It is over when not reported again for this many seconds. With `None`, `Detector.is_over` says when."""
    context: str = ""
    """What was passed to `Detector.limit`, so that "that was normal" can raise that limit."""
    value: float | None = None
    """What was compared with the limit. `None` stands for the time since `since`."""
    evidence: Mapping[str, JsonValue] = {}
    stays: bool = False
    """The incident is a stay at `sensor` that is still going on, so the alert's route ends with it."""
    usual: float | None = None
    """The seconds that such a stay usually keeps under, if that is known."""
    unmutable: bool = False
    """It is reported in every mode."""
    needs_person: bool = False
    """Only a person's "resolve" or "normal" ends it."""
    reminder: float | None = None
    """While it lasts, its alert rings again this many seconds after it is acknowledged."""


L = TypeVar("L", bound=Learned)
S = TypeVar("S")


class Detector(Generic[L, S]):
    """Watches one home for one sort of trouble."""

    name: ClassVar[str]
    share: ClassVar[float] = 0.0
    """Its share of the site's false-alert budget. Only a detector that has one is played the history."""
    needs: ClassVar[Evidence] = Evidence.NOTHING
    """If set, it runs wherever a sensor gives this evidence, whatever the model was trained with."""
    shares_tables: ClassVar[bool] = False
    """Nothing that `prepare` builds refers to `scene` or `state`, so a trial's many copies can use the same."""
    learned_type: ClassVar[type[Learned]] = Learned
    state_type: ClassVar[type[Any]] = Stateless

    def __init__(self, layout: Layout, scene: HomeState, learned: L, state: S | None = None) -> None:
        self.layout = layout
        self.scene = scene
        self.learned = learned
        self.state: S = self.state_type() if state is None else state
        self.clock = LocalClock(layout)
        self.samples: list[Sample] | None = None
        """A list during training, else `None`."""
        self.prepare()

    @classmethod
    def learn(cls, history: "History", budget: float) -> Learned:
        """Limits that this home would cross about `budget` times a week. The history may be empty."""
        return cls.learned_type()

    @classmethod
    def tabulate(cls, history: "History", samples: list[Sample]) -> Learned | None:
        """If scores rest on tables: those that some days' samples give. `history.held_out` scores the other days."""
        return None

    @classmethod
    def relearn(cls, earlier: Learned, history: "History", budget: float) -> Learned:
        """What `learn` would give, knowing what it gave for another budget on the same history."""
        return cls.learn(history, budget)

    def fork(self, scene: HomeState, state: S) -> Self:
        """Another with the same limits, for a copy of the scene."""
        if not self.shares_tables:
            return type(self)(self.layout, scene, self.learned, state)
        other = copy(self)
        other.scene, other.state, other.clock = scene, state, LocalClock(self.layout)
        return other

    def prepare(self) -> None:
        """Build look-up tables from `layout` and `learned`."""

    def hears(self, sensor: str) -> bool:
        """Whether `on_reading` is to be called for this sensor. It is asked once."""
        return True

    def on_reading(self, sensor: str, state: str) -> Finding | None:
        """Any reading of any sensor, before the scene takes it in. The dearest hook: keep it to a line or two."""
        return None

    def on_quiet_end(self, sensor: str) -> Finding | None:
        """`sensor` ends a minute or more without movement. The scene is still that of the quiet, but for `now`."""
        return None

    def on_movement(self) -> Finding | None:
        """An activation of a movement sensor that can be believed. The scene has taken it in."""
        return None

    def on_move(self) -> Finding | None:
        """A movement at another sensor than the one before."""
        return None

    def on_minute(self) -> Finding | None:
        """The first movement in a minute of the clock. The cheapest hook, and alike for fast and slow sensors."""
        return None

    def on_verdict(self, verdict: Verdict) -> Finding | None:
        """An agent has decided whether an activity is abnormal."""
        return None

    def deadline(self) -> float:
        """When `on_deadline` is due if nothing more is heard. It changes nothing, and is asked only every 2 minutes."""
        return inf

    def on_deadline(self) -> Finding | None:
        """The deadline has come, and is `scene.now`. Afterwards `deadline` must be later."""
        return None

    def is_over(self, finding: Finding) -> bool:
        """Whether the situation has ended. Asked after each reading, for open findings that have no `lasts`."""
        return True

    def limit(self, context: str, learned: float) -> float:
        """A positive learned limit, raised as far as people have called this context's alerts normal."""
        allowed = self.scene.allowed.get(f"{self.name}/{context}") if self.scene.allowed else None
        return learned if allowed is None else max(learned, min(allowed, learned * MAX_LEEWAY))

    def record(self, time: float, context: str, value: float, *detail: object) -> None:
        """Keep a measurement for `learn`. Outside training this does nothing."""
        if self.samples is not None:
            self.samples.append(build(Sample, (time, context, value, detail)))


AnyDetector = Detector[Any, Any]
