"""A check-in, as responses, the API and `detect --questions` show it."""

from typing import Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_serializer

from hallwatch.units import MINUTE

ANSWER_SECONDS = 3 * MINUTE
"""The resident has this long to answer each question."""

Outcome = Literal["asked", "answered", "unanswered", "withdrawn"]
STEPS = (*get_args(Outcome), "asked_again")


class Question(BaseModel):
    """One step of a check-in: it is asked, perhaps asked again, and then has an outcome."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str = Field(description="The same for every step of one check-in, and in any replay.")
    site: str
    time: AwareDatetime
    level: int = Field(description="1, or 2 for the firmer question that follows no answer.")
    status: Outcome
    room: str | None = Field(description="Where the resident was last seen.")
    test: bool = Field(False, description="A drill asked it.")

    @property
    def step(self) -> str:
        """`asked`, `asked_again`, or the outcome."""
        return "asked_again" if self.status == "asked" and self.level > 1 else self.status

    def is_stale(self, now: float) -> bool:
        """Too late to be played: little of the time to answer it is left."""
        return self.status == "asked" and now - self.time.timestamp() > ANSWER_SECONDS * 2 / 3

    @field_serializer("time", when_used="json")
    def _with_offset(self, moment: AwareDatetime) -> str:
        return moment.isoformat()
