"""Alerts, what people say about them, and DAADA's verdicts."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query
from pydantic import AwareDatetime, BaseModel, Field, StringConstraints

from hallwatch.messages.activity_verdict import ActivityVerdict
from hallwatch.messages.alert import Alert, Category, Severity, Status
from hallwatch.messages.controls import Feedback
from services.gateway.access import Person, SeenSite, TendedSite
from services.gateway.deployment import Before, Body, Here, Limit, Page
from services.store import alerts, audit, browsing, handling, outbox

router = APIRouter(prefix="/api/sites/{site}", tags=["alerts"])

ALERT_ID = "[A-Za-z0-9_-]{1,64}"
AlertId = Annotated[str, Path(pattern=f"^{ALERT_ID}$")]
Kind = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]{1,64}$")]
Cursor = Annotated[
    str | None,
    Query(pattern=rf"^-?[0-9]{{1,12}}\.[0-9]{{1,20}}:{ALERT_ID}$", description="The `next` of the page before."),
]


class Answer(Body):
    action: Literal["acknowledge", "resolve", "normal", "confirm"]


NoteText = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00]+$")]


class NewNote(Body):
    text: NoteText


class NoteView(BaseModel):
    alert: str
    time: datetime
    account: str
    text: str


class DeliveryView(BaseModel):
    contact: str
    state: outbox.State
    due: datetime = Field(description="When it is to be tried next, or was last due.")
    problem: str = Field(description="Why the last attempt failed, or why it was dropped.")


@router.get("/alerts")
def list_alerts(
    here: Here,
    found: SeenSite,
    status: Annotated[tuple[Status, ...], Query()] = (),
    category: Annotated[tuple[Category, ...], Query()] = (),
    severity: Annotated[tuple[Severity, ...], Query()] = (),
    kind: Annotated[tuple[Kind, ...], Query(max_length=50)] = (),
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    before: Cursor = None,
    limit: Limit = 50,
) -> Page[Alert]:
    """Newest first. Repeat a filter to ask for any of several values."""
    time, _, alert = (before or "").partition(":")
    with here.store.reading() as connection:
        page = browsing.alert_page(
            connection,
            found.id,
            {"status": status, "category": category, "severity": severity, "kind": kind},
            since=since.timestamp() if since else None,
            until=until.timestamp() if until else None,
            before=(float(time), alert) if before else None,
            limit=limit + 1,
        )
    last = page[limit - 1] if len(page) > limit else None
    return Page(items=page[:limit], next=f"{last.time.timestamp():.6f}:{last.id}" if last else None)


@router.get("/alerts/{alert}")
def show_alert(here: Here, found: SeenSite, alert: AlertId) -> Alert:
    with here.store.reading() as connection:
        if stored := alerts.find(connection, found.id, alert):
            return stored
    raise HTTPException(404, "there is no such alert")


@router.post("/alerts/{alert}/feedback", status_code=202)
def answer_alert(here: Here, found: TendedSite, person: Person, alert: AlertId, answer: Answer) -> None:
    """Acknowledge or resolve an alert, or say that it was `normal` or real. It changes once the monitor has this."""
    stored = show_alert(here, found, alert)
    control = Feedback(alert=alert, action=answer.action, by=person.name)
    here.submit(found.id, control, person.name, answer.action, f"{stored.kind} {alert}")


@router.get("/alerts/{alert}/deliveries")
def list_deliveries(here: Here, found: SeenSite, alert: AlertId) -> list[DeliveryView]:
    """How far the alert has got with each contact, since it last rang."""
    with here.store.reading() as connection:
        latest = {row.target: row for row in outbox.about(connection, found.id, alert) if row.purpose in outbox.RINGING}
    return [
        DeliveryView(contact=row.target, state=row.state, due=datetime.fromtimestamp(row.due, UTC), problem=row.note)
        for row in latest.values()
    ]


@router.post("/alerts/{alert}/escalate", status_code=202)
def escalate_alert(here: Here, found: TendedSite, person: Person, alert: AlertId) -> None:
    """Tell now whoever is still waiting their turn."""
    stored = show_alert(here, found, alert)
    with here.store.writing() as connection:
        outbox.hasten_escalation(connection, found.id, alert, here.now(found))
        audit.record(connection, person.name, "escalate", found.id, f"{stored.kind} {alert}")


@router.post("/alerts/{alert}/notes", status_code=201)
def add_note(here: Here, found: TendedSite, person: Person, alert: AlertId, new: NewNote) -> None:
    show_alert(here, found, alert)
    with here.store.writing() as connection:
        handling.add_note(connection, found.id, handling.Note(alert, here.now(found), person.name, new.text))


@router.get("/notes")
def list_notes(
    here: Here,
    found: SeenSite,
    alert: Annotated[
        tuple[Annotated[str, StringConstraints(pattern=f"^{ALERT_ID}$")], ...], Query(max_length=500)
    ] = (),
) -> list[NoteView]:
    """The notes on these alerts, oldest first."""
    with here.store.reading() as connection:
        written = handling.notes_about(connection, found.id, alert)
    return [NoteView(**{**note._asdict(), "time": datetime.fromtimestamp(note.time, UTC)}) for note in written]


@router.get("/verdicts")
def list_verdicts(
    here: Here, found: SeenSite, abnormal: bool | None = None, before: Before = None, limit: Limit = 50
) -> Page[ActivityVerdict]:
    """DAADA's verdict on each activity, newest first. An abnormal one is a finding, and need not be an alert."""
    with here.store.reading() as connection:
        page = browsing.verdict_page(connection, found.id, abnormal=abnormal, before=before, limit=limit + 1)
    following = str(page[limit - 1][0]) if len(page) > limit else None
    return Page(items=[verdict for _, verdict in page[:limit]], next=following)
