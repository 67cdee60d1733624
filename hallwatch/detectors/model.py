"""What the detectors have learned about a site."""

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny, field_validator

from hallwatch.detectors.base import Learned
from hallwatch.detectors.catalogue import DETECTORS
from hallwatch.detectors.layout import Habits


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
