"""How the days go: the timeline, activities, routines, and the daily summaries with their trends."""

from datetime import date, datetime, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from hallwatch.days import DAY_STARTS, Day, oclock
from hallwatch.floorplan.schema import Name
from hallwatch.model import Model
from hallwatch.routines.answers import Answer, answer_day
from hallwatch.routines.health import RECENT_DAYS, USUAL_DAYS, Change
from hallwatch.routines.model import Routine
from hallwatch.routines.summary import DailySummary
from hallwatch.units import MINUTE
from services.bus.payloads import CurrentActivity
from services.gateway.access import Person, SeenSite, TendedSite
from services.gateway.deployment import Body, Here, Limit
from services.gateway.timeline import MARGIN_SECONDS, DayView, draw_day
from services.store import audit, browsing, observations, sites

router = APIRouter(prefix="/api/sites/{site}", tags=["days"])


POSSIBLE: dict[str, Any] = {"ge": date(1971, 1, 1), "le": date(9000, 1, 1)}
"""The days that readings can be from."""

REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
"""It carries its own style, so that it can be saved and sent on. It runs and fetches nothing."""

NEWS_DAYS = 7
"""A change in health stays on Today this long."""


class Today(BaseModel):
    day: date
    today: date = Field(description="The day that is going on. It begins at 04:00.")
    latest: date | None = Field(description="The last day with a reading.")
    answers: list[Answer] = Field(description="Empty if nothing was heard that day.")
    changes: dict[date, tuple[Change, ...]] = Field(description="In health, by the day on which they were seen.")
    timeline: DayView


class Activities(BaseModel):
    current: CurrentActivity | None
    names: tuple[str, ...]


class Renaming(Body):
    old: Name
    new: Name


@router.get("/today")
def show_today(
    here: Here, found: SeenSite, day: Annotated[date | None, Query(**POSSIBLE, description="Another day.")] = None
) -> Today:
    """When they got up, the night before, the kitchen, visits and outings, each beside what is usual."""
    diary, now = here.diary(found), here.now(found)
    today = datetime.fromtimestamp(now - DAY_STARTS * MINUTE, diary.layout.zone).date()
    local = Day(min(day or today, today), diary.layout.zone)
    span = local.instant(0) - MARGIN_SECONDS, min(now, local.span[1])
    with here.store.reading() as connection:
        seen = diary.observed(connection, local.date, span)
        last = min(local.date - timedelta(days=1), diary.last_whole_day(connection, now))
        earlier, recorded = diary.summaries(connection, last, RECENT_DAYS + USUAL_DAYS), diary.recorded(connection)
    return Today(
        day=local.date,
        today=today,
        latest=recorded and min(today, recorded[1]),
        answers=answer_day(seen, earlier) if seen.last_night or seen.past.signs_in(*local.span) else [],
        changes={it.day: it.changes for it in earlier if it.changes and (local.date - it.day).days <= NEWS_DAYS},
        timeline=draw_day(local, seen.past, ()),
    )


@router.get("/report", response_class=HTMLResponse)
def show_report(
    here: Here,
    found: SeenSite,
    first: Annotated[date | None, Query(**POSSIBLE, alias="from", description="By default, four weeks back.")] = None,
    until: Annotated[date | None, Query(**POSSIBLE, description="By default, the last day that is summed up.")] = None,
) -> HTMLResponse:
    """Daily life over any span, as a page to print for a doctor or a care assessment."""
    with here.store.reading() as connection:
        page = here.diary(found).report(connection, first, until, here.now(found))
    return HTMLResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})


@router.get("/timeline")
def show_timeline(
    here: Here,
    found: SeenSite,
    days: Annotated[int, Query(ge=1, le=14)] = 7,
    until: Annotated[date | None, Query(**POSSIBLE, description="The last day. By default, today at the site.")] = None,
) -> list[DayView]:
    """Each day by room and by activity, newest first. It draws on the site's imported history too."""
    plan, now = here.plan(found), here.now(found)
    last = until or datetime.fromtimestamp(now, plan.zone).date()
    calendar = [Day(last - timedelta(days=back), plan.zone) for back in range(days)]
    start, end = calendar[-1].instant(0), calendar[0].instant(oclock(24))
    span = start - MARGIN_SECONDS, max(start, min(now, end + MARGIN_SECONDS))
    with here.store.reading() as connection:
        _, past = here.diary(found).played(connection, span)
        changes = browsing.activity_changes(connection, found.id, start, end)
    return [draw_day(day, past, changes) for day in calendar]


@router.get("/activities")
def list_activities(here: Here, found: SeenSite) -> Activities:
    """What the person is doing, and every activity that can be recognised."""
    model = here.model(found)
    current = here.health.activity.get(found.id) if here.health.status_of(found.id, found.run) else None
    return Activities(current=current, names=model.activity.names if model and model.activity else ())


@router.post("/activities/rename")
def rename_activity(here: Here, found: TendedSite, person: Person, renaming: Renaming) -> Activities:
    """Name an activity that was discovered. Two that get the same name become one."""
    with here.store.writing() as connection:
        site = sites.get(connection, found.id)
        model = here.model(site)
        if model is None or model.activity is None or renaming.old not in model.activity.names:
            raise HTTPException(404, "there is no such activity")
        activity = model.activity.renamed({renaming.old: renaming.new})
        parts = {name: getattr(model, name) for name in Model.model_fields}
        sites.install_model(connection, found.id, Model(**{**parts, "activity": activity}))
        sites.change(connection, found.id, trained=site.trained)  # A new name is no training.
        browsing.rename_activity(connection, found.id, renaming.old, renaming.new)
        audit.record(connection, person.name, "rename activity", found.id, f"{renaming.old} to {renaming.new}")
        renamed = sites.get(connection, found.id)
    here.announce(found.id)
    return list_activities(here, renamed)


@router.get("/routines")
def list_routines(here: Here, found: SeenSite) -> list[Routine]:
    """In the order of the day."""
    model = here.model(found)
    return list(model.routines.routines) if model and model.routines else []


@router.get("/summaries")
def list_summaries(here: Here, found: SeenSite, limit: Limit = 42) -> list[DailySummary]:
    """Newest first. A day is summed up at noon on the next, so that its night is whole. Imported days are too."""
    diary = here.diary(found)
    with here.store.reading() as connection:
        recent = diary.summaries(connection, diary.last_whole_day(connection, here.now(found)), limit)
        days = {it.day: it for it in (*recent, *observations.last_summaries(connection, found.id, limit))}
    return [days[day] for day in sorted(days, reverse=True)[:limit]]
