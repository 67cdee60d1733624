"""What a household tells Hallwatch: its mode, and that it wants a test alert. And what it has been asked."""

from datetime import UTC, datetime

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from hallwatch.home.state import ModeName
from hallwatch.messages.controls import MAX_MODE_HOURS, Drill, Mode
from hallwatch.messages.question import Question
from hallwatch.units import HOUR
from services.gateway.access import Person, SeenSite, TendedSite
from services.gateway.deployment import Body, Here, Limit
from services.store import questions

router = APIRouter(prefix="/api/sites/{site}", tags=["household"])


class ModeChange(Body):
    mode: ModeName
    hours: float | None = Field(None, gt=0, description=f"Needed for all but `home`. At most: {MAX_MODE_HOURS}.")


class ModeAsked(BaseModel):
    mode: str
    until: datetime | None


@router.post("/mode", status_code=202)
def set_mode(here: Here, found: TendedSite, person: Person, change: ModeChange) -> ModeAsked:
    """Any mode but `home` expires, and pauses learning until it does."""
    until, detail = None, str(change.mode)
    if change.mode != "home":
        if change.hours is None or change.hours > MAX_MODE_HOURS[change.mode]:
            raise HTTPException(422, f"{change.mode} must end: give `hours`, up to {MAX_MODE_HOURS[change.mode]}")
        until, detail = here.now(found) + change.hours * HOUR, f"{change.mode} for {change.hours:g} h"
    here.submit(
        found.id,
        Mode(mode=change.mode, until=until, hours=change.hours, by=person.name),
        person.name,
        "set mode",
        detail,
    )
    return ModeAsked(mode=change.mode, until=datetime.fromtimestamp(until, UTC) if until else None)


@router.post("/drill", status_code=202)
def start_drill(here: Here, found: TendedSite, person: Person) -> None:
    """Send a marked test alert down the whole path."""
    here.drills.take(found.id)
    here.submit(found.id, Drill(by=person.name), person.name, "drill")


@router.get("/questions")
def list_questions(here: Here, found: SeenSite, limit: Limit = 50) -> list[Question]:
    """The latest steps of check-ins, newest first."""
    with here.store.reading() as connection:
        return questions.latest(connection, found.id, limit)
