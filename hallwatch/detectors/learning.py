"""From a home's history to the limits of its detectors."""

from collections.abc import Collection, Sequence
from math import isfinite

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny, field_validator

from hallwatch.detectors.base import AnyDetector, Learned
from hallwatch.detectors.catalogue import DEFAULT, DETECTORS
from hallwatch.detectors.history import History
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.route import AbnormalRoute
from hallwatch.errors import InputError
from hallwatch.events import Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import Habits
from hallwatch.trajectory.model import TrajectoryModel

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

    @field_validator("limits", mode="before")
    @classmethod
    def _each_by_its_detector(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        for name in given.keys() - DETECTORS.keys():
            raise ValueError(f"there is no detector named {name!r}")
        return {name: DETECTORS[name].learned_type.model_validate(limits) for name, limits in given.items()}


def learn_detectors(
    events: Sequence[Event],
    floorplan: Floorplan,
    trajectory: TrajectoryModel,
    *,
    alerts_per_week: float = 1.0,
    excluded: Sequence[Span] = (),
    detectors: Collection[str] | None = None,
) -> DetectorModel:
    """Set limits that share `alerts_per_week` false alerts. `detectors` names those to use, if not the default set."""
    if not (isfinite(alerts_per_week) and alerts_per_week > 0):
        raise InputError(f"alerts per week must be a number above 0, not {alerts_per_week}")
    for name in sorted(set(detectors or ()) - DETECTORS.keys()):
        raise InputError(f"there is no detector named {name!r}; choose from {', '.join(DETECTORS)}")
    chosen = DEFAULT if detectors is None else [kind for name, kind in DETECTORS.items() if name in detectors]
    history = History(events, floorplan, trajectory, excluded, AbnormalRoute in chosen)
    history.samples = history.rehearse((kind, kind.learned_type()) for kind in chosen if kind.share)
    budgets = share_out(alerts_per_week, chosen)
    return DetectorModel(
        alerts_per_week=alerts_per_week,
        learned=round(min(1.0, history.weeks / WEEKS_TO_LEARN), 2),
        habits=history.layout.habits,
        limits={kind.name: kind.learn(history, budgets[kind.name]) for kind in chosen},
    )


def share_out(alerts_per_week: float, chosen: Sequence[type[AnyDetector]]) -> dict[str, float]:
    """Each detector's false alerts a week. What the others don't take goes to the long lie."""
    whole = AIM * alerts_per_week
    if NoMovement not in chosen:
        return {kind.name: whole * kind.share / (sum(kind.share for kind in chosen) or 1.0) for kind in chosen}
    budgets = {kind.name: kind.share * AIM * min(alerts_per_week, alerts_per_week**OTHERS_GROW) for kind in chosen}
    return budgets | {NoMovement.name: max(whole / 2, whole - sum(budgets.values()))}
