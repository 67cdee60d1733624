"""A check-in, as responses, the API and `detect --questions` show it."""

from datetime import UTC, datetime
from hashlib import sha256
from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_serializer

Outcome = Literal["asked", "answered", "unanswered", "withdrawn"]


class Question(BaseModel):
    """One step of a check-in: it is asked, perhaps asked again, and then has an outcome."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    id: str = Field(description="The same for every step of one check-in, and in any replay.")
    site: str
    time: AwareDatetime
    level: int = Field(description="1, or 2 for the firmer question that follows no answer.")
    status: Outcome
    room: str | None = Field(description="Where the resident was last seen.")

    @classmethod
    def of(cls, site: str, now: float, began: float, level: int, status: Outcome, room: str | None) -> Self:
        name = sha256(f"question/{began:.3f}".encode()).hexdigest()[:16]
        return cls(id=name, site=site, time=datetime.fromtimestamp(now, UTC), level=level, status=status, room=room)

    @field_serializer("time", when_used="json")
    def _with_offset(self, moment: AwareDatetime) -> str:
        return moment.isoformat()
