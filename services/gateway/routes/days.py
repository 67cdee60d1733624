"""How the days go: the timeline, activities, routines, and the daily summaries with their trends."""

from datetime import date, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel

from hallwatch.days import Day, oclock
from hallwatch.floorplan.schema import Name
from hallwatch.model import Model
from hallwatch.routines.model import Routine
from hallwatch.routines.summary import DailySummary
from services.bus.payloads import CurrentActivity
from services.gateway.access import Person, SeenSite, TendedSite
from services.gateway.deployment import Body, Here, Limit
from services.gateway.timeline import MARGIN_SECONDS, DayView, draw_day
from services.store import audit, browsing, diary, observations, sites

router = APIRouter(prefix="/api/sites/{site}", tags=["days"])


class Activities(BaseModel):
    current: CurrentActivity | None
    names: tuple[str, ...]


class Renaming(Body):
    old: Name
    new: Name


@router.get("/timeline")
def show_timeline(
    here: Here,
    found: SeenSite,
    days: Annotated[int, Query(ge=1, le=14)] = 7,
    until: Annotated[date | None, Query(description="The last day. By default, today at the site.")] = None,
) -> list[DayView]:
    """Each day by room and by activity, newest first. It draws on the site's imported history too."""
    plan, now = here.plan(found), here.now(found)
    last = until or datetime.fromtimestamp(now, plan.zone).date()
    if not 1971 <= last.year <= 9000:
        raise HTTPException(422, "until: no readings can be from that year")
    calendar = [Day(last - timedelta(days=back), plan.zone) for back in range(days)]
    start, end = calendar[-1].instant(0), calendar[0].instant(oclock(24))
    span = start - MARGIN_SECONDS, max(start, min(now, end + MARGIN_SECONDS))
    with here.store.reading() as connection:
        _, past = diary.played(connection, found.id, here.layout(found), span)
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
    """Newest first. A day is summed up at noon on the next, so that its night is whole."""
    with here.store.reading() as connection:
        return observations.last_summaries(connection, found.id, limit)[::-1]
