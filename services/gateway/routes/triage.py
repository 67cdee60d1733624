"""For staff with many sites: the alerts to see to, who has each, and how soon they were answered."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection

from hallwatch.messages.alert import SEVERITIES, Alert
from hallwatch.messages.controls import Feedback
from hallwatch.units import DAY
from services.gateway.access import Person, TendedSite, may_see
from services.gateway.deployment import Body, Here, Limit
from services.gateway.routes.alerts import AlertId, NoteText, show_alert
from services.store import audit, browsing, commands, groups, handling
from services.store.accounts import Account
from services.store.handling import Outcome

router = APIRouter(prefix="/api", tags=["triage"])

REPORT_SECONDS = 30 * DAY


class Job(BaseModel):
    alert: Alert
    site_name: str
    holder: str | None = Field(description="The account that has taken it.")
    outcome: Outcome | None


class Jobs(BaseModel):
    items: list[Job]
    total: int


class Taking(Body):
    over: bool = Field(False, description="Take it even from somebody else.")


class Closing(Body):
    outcome: Outcome = Field(description="`normal` also teaches the site, as the feedback of that name does.")
    note: NoteText | None = None


class Figures(BaseModel):
    alerts: int
    answered: int = Field(description="By a person: on the page, or from a notification.")
    median_seconds: float | None = Field(description="From being raised to the first answer, of those answered.")
    longest_seconds: float | None
    outcomes: dict[Outcome, int]

    @classmethod
    def of(cls, responses: Sequence[tuple[float | None, Outcome | None]]) -> "Figures":
        waits = [seconds for seconds, _ in responses if seconds is not None]
        return cls(
            alerts=len(responses),
            answered=len(waits),
            median_seconds=median(waits) if waits else None,
            longest_seconds=max(waits, default=None),
            outcomes=Counter(outcome for _, outcome in responses if outcome),
        )


class Report(BaseModel):
    total: Figures
    sites: dict[str, Figures] = Field(description="Those with an alert, most first.")


def _live_sites(connection: Connection, person: Account, group: str | None) -> set[str]:
    visible = {site.id for site in browsing.listings(connection) if site.live and may_see(person, site)}
    return visible.intersection((groups.find(connection, group) or groups.Group()).sites) if group else visible


def _urgency(job: handling.Handled) -> tuple[bool, bool, bool, int, float]:
    alert = job.alert
    gravity = SEVERITIES.index(alert.severity)
    return (
        alert.status == "resolved",
        alert.category == "system",
        alert.status != "open",
        -gravity,
        alert.time.timestamp(),
    )


@router.get("/triage")
def list_jobs(here: Here, person: Person, group: groups.Name | None = None, limit: Limit = 50) -> Jobs:
    """The alerts at the caller's sites that are not over, or were taken and not closed. The most urgent first."""
    here.record_view(person.name, "view list")
    with here.store.reading() as connection:
        visible = _live_sites(connection, person, group)
        jobs = sorted((job for job in handling.waiting(connection) if job.alert.site in visible), key=_urgency)
        labels = browsing.labels(connection, {job.alert.site for job in jobs[:limit]})
    items = [
        Job(alert=alert, site_name=labels.get(alert.site, [None])[0] or alert.site, holder=holder, outcome=outcome)
        for alert, holder, _, outcome in jobs[:limit]
    ]
    return Jobs(items=items, total=len(jobs))


def _hold(connection: Connection, alert: Alert, person: Account, now: float, *, over: bool = False) -> None:
    if (holder := handling.take(connection, alert, person.name, now, over=over)) != person.name:
        raise HTTPException(409, f"{holder} has taken this alert")


@router.post("/sites/{site}/alerts/{alert}/take", status_code=202)
def take_alert(here: Here, found: TendedSite, person: Person, alert: AlertId, taking: Taking | None = None) -> None:
    """Make an alert the caller's, which acknowledges it. 409 if somebody else has it."""
    stored = show_alert(here, found, alert)
    with here.store.writing() as connection:
        _hold(connection, stored, person, here.now(found), over=bool(taking and taking.over))
        commands.submit(connection, found.id, Feedback(alert=alert, action="acknowledge", by=person.name))
        audit.record(connection, person.name, "take", found.id, f"{stored.kind} {alert}")
    here.announce(found.id)


@router.post("/sites/{site}/alerts/{alert}/close", status_code=202)
def close_alert(here: Here, found: TendedSite, person: Person, alert: AlertId, closing: Closing) -> None:
    """Resolve an alert with its outcome. 409 if somebody else has it."""
    stored, now, outcome = show_alert(here, found, alert), here.now(found), closing.outcome
    with here.store.writing() as connection:
        _hold(connection, stored, person, now)
        handling.close(connection, stored, outcome)
        if closing.note:
            handling.add_note(connection, found.id, handling.Note(alert, now, person.name, closing.note))
        if outcome in ("emergency", "helped"):
            commands.submit(connection, found.id, Feedback(alert=alert, action="confirm", by=person.name))
        ending = Feedback(alert=alert, action="normal" if outcome == "normal" else "resolve", by=person.name)
        commands.submit(connection, found.id, ending)
        audit.record(connection, person.name, "close", found.id, f"{stored.kind} {alert}: {outcome}")
    here.announce(found.id)


@router.get("/report")
def report(
    here: Here,
    person: Person,
    since: Annotated[AwareDatetime | None, Query(description="Left out, 30 days before `until`.")] = None,
    until: AwareDatetime | None = None,
    group: groups.Name | None = None,
) -> Report:
    """Care and security alerts across the caller's sites, and how soon they were answered."""
    here.record_view(person.name, "view report")
    end = until.timestamp() if until else here.clock.wall()
    by_site = defaultdict(list)
    with here.store.reading() as connection:
        visible = _live_sites(connection, person, group)
        start = since.timestamp() if since else end - REPORT_SECONDS
        for site, seconds, outcome in handling.responses(connection, start, end):
            if site in visible:
                by_site[site].append((seconds, outcome))
    busiest = sorted(by_site, key=lambda site: (-len(by_site[site]), site))
    return Report(
        total=Figures.of([response for theirs in by_site.values() for response in theirs]),
        sites={site: Figures.of(by_site[site]) for site in busiest},
    )
