"""The queries behind the API. Each reads one page through an index, however much is stored."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection, select, tuple_, update

from hallwatch.errors import InputError
from hallwatch.messages.aadp import Step
from hallwatch.messages.activity_verdict import ActivityVerdict
from hallwatch.messages.alert import NEWS, Alert, Category, Severity, Status
from services.store.journal import ORDER, head
from services.store.schema import activities, alerts, journal, models, sites, verdicts

UNRESOLVED: tuple[Status, ...] = ("open", "acknowledged")
ROUTE_REACH = 5000
"""Journal entries that are searched for the latest route: more than a night in one place."""


class Listing(NamedTuple):
    """A site without its floorplan, which is slow to read for a thousand."""

    id: str
    run: str
    live: bool
    model: str | None
    revision: int


class Standing(NamedTuple):
    """An alert that is not resolved, without its text."""

    id: str
    time: float
    category: Category
    kind: str
    severity: Severity
    status: Status


def listings(connection: Connection) -> list[Listing]:
    return list(map(Listing._make, connection.execute(select(*sites.c[Listing._fields]))))


def labels(connection: Connection, wanted: Collection[str]) -> dict[str, tuple[str | None, str | None]]:
    """Each site's name and time zone, where its floorplan gives them."""
    query = select(sites.c.id, sites.c.floorplan).where(sites.c.id.in_(wanted))
    plans = ((site, from_json(floorplan or "{}", allow_partial=True)) for site, floorplan in connection.execute(query))
    return {site: (plan.get("name"), plan.get("timezone")) for site, plan in plans}


def model_text(connection: Connection, site: str, version: str) -> str:
    body = connection.scalar(select(models.c.body).where(models.c.site == site, models.c.version == version))
    if body is None:
        raise InputError(f"site {site!r} has no model {version}")
    return str(body)


def alerts_named(connection: Connection, wanted: Mapping[str, str]) -> dict[str, Alert]:
    """One alert for each of some sites, by its id."""
    query = select(*alerts.c["site", "id", "body"]).where(alerts.c.site.in_(wanted), alerts.c.status.in_(UNRESOLVED))
    rows = connection.execute(query.where(alerts.c.id.in_(wanted.values()))) if wanted else ()
    return {site: Alert.model_validate_json(body) for site, alert, body in rows if wanted[site] == alert}


def standing(connection: Connection, site: str | None = None) -> dict[str, list[Standing]]:
    """The unresolved alerts of one site, or of each."""
    query = select(alerts.c.site, *alerts.c[Standing._fields]).where(alerts.c.status.in_(UNRESOLVED))
    query = query.where(alerts.c.kind.not_in(NEWS))  # They are open for a moment, and nothing is wrong.
    found = defaultdict(list)
    for owner, *fields in connection.execute(query.where(alerts.c.site == site) if site else query):
        found[owner].append(Standing(*fields))
    return found


def alert_page(
    connection: Connection,
    site: str,
    among: Mapping[str, Collection[str]],
    *,
    since: float | None,
    until: float | None,
    before: tuple[float, str] | None,
    limit: int,
) -> list[Alert]:
    """Newest first. `among` gives the values wanted in some columns; `before` is the time and id last shown."""
    query = select(alerts.c.body).where(alerts.c.site == site)
    query = query.where(*(alerts.c[column].in_(values) for column, values in among.items() if values))
    if not among.get("kind"):  # The day's comings and goings would bury the rest.
        query = query.where(alerts.c.kind.not_in(NEWS))
    if since is not None:
        query = query.where(alerts.c.time >= since)
    if until is not None:
        query = query.where(alerts.c.time < until)
    if before:
        query = query.where(tuple_(alerts.c.time, alerts.c.id) < before)
    bodies = connection.scalars(query.order_by(alerts.c.time.desc(), alerts.c.id.desc()).limit(limit))
    return [Alert.model_validate_json(body) for body in bodies]


def verdict_page(
    connection: Connection, site: str, *, abnormal: bool | None, before: int | None, limit: int
) -> list[tuple[int, ActivityVerdict]]:
    """Newest first, each with its place in the journal."""
    query = select(verdicts.c.seq, verdicts.c.body).where(verdicts.c.site == site)
    if abnormal is not None:
        query = query.where(verdicts.c.abnormal == abnormal)
    if before is not None:
        query = query.where(verdicts.c.seq < before)
    rows = connection.execute(query.order_by(verdicts.c.seq.desc()).limit(limit))
    return [(seq, ActivityVerdict.model_validate_json(body)) for seq, body in rows]


def latest_steps(connection: Connection, site: str, count: int) -> list[Step]:
    """The last readings and the last hand-overs, which a long stay leaves far behind. Oldest first."""
    query = select(*journal.c["seq", "time", "sensor", "state", "agent_order"]).order_by(journal.c.seq.desc())
    recent = journal.c.site == site, journal.c.seq > head(connection, site) - ROUTE_REACH, journal.c.sensor != ""
    query = query.where(*recent).limit(count)
    rows = {*connection.execute(query), *connection.execute(query.where(journal.c.agent_order.is_not(None)))}
    return [
        Step(seq, time, sensor, state, order=ORDER.validate_json(order) if order else None)
        for seq, time, sensor, state, order in sorted(rows)
    ]


def activity_changes(connection: Connection, site: str, start: float, end: float) -> list[tuple[float, str]]:
    """When each activity began, from the one that was under way at `start`."""
    query = select(activities.c.time, activities.c.activity).where(activities.c.site == site)
    earlier = query.where(activities.c.time < start).order_by(activities.c.time.desc()).limit(1)
    within = query.where(activities.c.time >= start, activities.c.time < end).order_by(activities.c.time)
    return [*connection.execute(earlier), *connection.execute(within)]


def rename_activity(connection: Connection, site: str, old: str, new: str) -> None:
    """So that past days show the new name too."""
    connection.execute(
        update(activities).where(activities.c.site == site, activities.c.activity == old).values(activity=new)
    )
