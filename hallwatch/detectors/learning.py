"""From a home's history to the limits of its detectors."""

from collections.abc import Collection, Sequence
from math import isfinite

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, SerializeAsAny, field_validator

from hallwatch.detectors.base import AnyDetector, Learned
from hallwatch.detectors.catalogue import DEFAULT, DETECTORS
from hallwatch.detectors.history import History
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.own import NAME, Stored, checked, describe_missing, load_installed
from hallwatch.detectors.route import AbnormalRoute
from hallwatch.errors import InputError
from hallwatch.events import Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import Habits
from hallwatch.installed import installed_detectors
from hallwatch.trajectory.model import TrajectoryModel

Choice = Collection[str | type[AnyDetector]] | None

AIM = 0.95
"""The dial is a ceiling, and homes drift from their history, so the limits aim at this share of it."""

OTHERS_GROW = 0.5
"""The long lie has first call on the budget. The other detectors' shares grow only as this power of a dial above 1."""

WEEKS_TO_LEARN = 3.0
"""With this much history, the built-in limits have little say left."""


class DetectorModel(BaseModel):
    """The limits of each detector that is switched on."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    alerts_per_week: float = Field(gt=0, description="The ceiling on false alerts that the limits were set for.")
    learned: float = Field(ge=0, le=1, description="How far learning has come: 0 with no history, 1 from three weeks.")
    habits: Habits = Habits()
    limits: dict[str, SerializeAsAny[Learned]]

    _given: dict[str, type[AnyDetector]] = PrivateAttr(default_factory=dict)

    @field_validator("limits", mode="before")
    @classmethod
    def _each_by_its_detector(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        for name in (name for name in given if not NAME.fullmatch(name)):
            raise ValueError(f"there is no detector named {name!r}")
        return {
            name: (DETECTORS[name].learned_type if name in DETECTORS else Stored).model_validate(limits)
            for name, limits in given.items()
        }

    @property
    def own(self) -> list[str]:
        """The names of those that are not built in."""
        return [name for name in self.limits if name not in DETECTORS]

    @property
    def given(self) -> dict[str, type[AnyDetector]]:
        """The classes that a caller passed for some of those. They are never saved."""
        return self._given

    def require_own(self) -> None:
        """Refuses limits whose detector is neither given nor installed."""
        for name in self.own:
            if name not in self.given and name not in installed_detectors():
                raise InputError(describe_missing(name))


def choose(detectors: Choice) -> list[type[AnyDetector]]:
    """Names take the place of the default set, which includes all that are installed. Classes are added."""
    given = {kind.name: kind for kind in (checked(one) for one in detectors or () if not isinstance(one, str))}
    installed = installed_detectors()
    known = list(dict.fromkeys([*DETECTORS, *installed, *given]))
    if (names := chosen_names(detectors)) is None:
        names = (*(kind.name for kind in DEFAULT), *installed, *given)
    for name in sorted(set(names).difference(known)):
        raise InputError(f"there is no detector named {name!r}; choose from {', '.join(known)}")
    return [DETECTORS.get(name) or given.get(name) or load_installed(name) for name in known if name in names]


def chosen_names(detectors: Choice) -> tuple[str, ...] | None:
    """None if the default set is kept."""
    if detectors is None or (detectors and not any(isinstance(one, str) for one in detectors)):
        return None
    return tuple(sorted({one if isinstance(one, str) else checked(one).name for one in detectors}))


def learn_detectors(
    events: Sequence[Event],
    floorplan: Floorplan,
    trajectory: TrajectoryModel,
    *,
    alerts_per_week: float = 1.0,
    excluded: Sequence[Span] = (),
    detectors: Choice = None,
) -> DetectorModel:
    """Set limits that share `alerts_per_week` false alerts."""
    return Dial(events, floorplan, trajectory, excluded, detectors).turn_to(alerts_per_week)


class Dial:
    """A history that is studied once, and gives limits for any number of alerts a week."""

    def __init__(
        self,
        events: Sequence[Event],
        floorplan: Floorplan,
        trajectory: TrajectoryModel,
        excluded: Sequence[Span] = (),
        detectors: Choice = None,
    ) -> None:
        self._chosen = chosen = choose(detectors)
        self._given = {kind.name: kind for kind in chosen if kind in (detectors or ()) and kind.name not in DETECTORS}
        self.history = history = History(events, floorplan, trajectory, excluded, AbnormalRoute in chosen)
        history.samples = history.rehearse((kind, kind.learned_type()) for kind in chosen if kind.share)
        self._learned: dict[str, Learned] = {}

    def turn_to(self, alerts_per_week: float) -> DetectorModel:
        if not (isfinite(alerts_per_week) and alerts_per_week > 0):
            raise InputError(f"alerts per week must be a number above 0, not {alerts_per_week}")
        history, learned, budgets = self.history, self._learned, share_out(alerts_per_week, self._chosen)
        for kind in self._chosen:
            earlier, budget = learned.get(kind.name), budgets[kind.name]
            learned[kind.name] = kind.relearn(earlier, history, budget) if earlier else kind.learn(history, budget)
        model = DetectorModel(
            alerts_per_week=alerts_per_week,
            learned=round(min(1.0, history.weeks / WEEKS_TO_LEARN), 2),
            habits=history.layout.habits,
            limits={
                name: limits if name in DETECTORS else Stored(**limits.model_dump(mode="json"))
                for name, limits in learned.items()
            },
        )
        model.given.update(self._given)
        return model


def share_out(alerts_per_week: float, chosen: Sequence[type[AnyDetector]]) -> dict[str, float]:
    """Each detector's false alerts a week. What the others don't take goes to the long lie."""
    whole = AIM * alerts_per_week
    if NoMovement not in chosen:
        return {kind.name: whole * kind.share / (sum(kind.share for kind in chosen) or 1.0) for kind in chosen}
    budgets = {kind.name: kind.share * AIM * min(alerts_per_week, alerts_per_week**OTHERS_GROW) for kind in chosen}
    return budgets | {NoMovement.name: max(whole / 2, whole - sum(budgets.values()))}
