"""The floorplan's `expect`: what should happen each day."""

from datetime import time
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hallwatch.floorplan.hours import Shift, TimeOfDay


class Expectation(Shift):
    """Something that should happen between two times of day."""

    that: Annotated[Literal["visit", "up", "used"], BeforeValidator(lambda given: str(given).strip().lower())]
    place: str | None = Field(None, min_length=1, max_length=120, description="For `used`: a room or a sensor.")
    start: TimeOfDay = Field(time(4), alias="from")
    until: TimeOfDay

    @model_validator(mode="after")
    def _has_its_place(self) -> Self:
        if (self.that == "used") != bool(self.place):
            raise ValueError("`that: used` needs a `place`, and the others take none")
        return self
