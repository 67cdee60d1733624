"""Staff's work on an alert: who has it, their notes, how it ended, and how soon it was answered. All go with it."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from sqlalchemy import Column, Connection, Double, ForeignKeyConstraint, Index, Table, Text, and_, select, update

from hallwatch.messages.alert import Alert
from services.store import audit
from services.store.database import insert_new
from services.store.schema import Serial, alert_changes, alerts, metadata, site_column

Outcome = Literal["emergency", "helped", "all_right", "normal", "fault"]

handling = Table(
    "handling",
    metadata,
    site_column(),
    Column("alert", Text, primary_key=True),
    Column("account", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("outcome", Text),
    ForeignKeyConstraint(["site", "alert"], ["alerts.site", "alerts.id"], ondelete="CASCADE"),
)


class Handled(NamedTuple):
    alert: Alert
    holder: str | None
    taken: float | None
    """When it was first taken, by anybody."""
    outcome: Outcome | None


_HANDLED = select(alerts.c.body, *handling.c["account", "time", "outcome"])


def take(connection: Connection, alert: Alert, account: str, now: float, *, over: bool) -> str:
    """Returns who has it. Of two who try at once, the database lets one in."""
    row = {"site": alert.site, "alert": alert.id, "account": account, "time": now}
    connection.execute(insert_new(connection, handling), row)
    this = handling.c.site == alert.site, handling.c.alert == alert.id
    if over:
        connection.execute(update(handling).where(*this).values(account=account))
    holder: str = connection.execute(select(handling.c.account).where(*this)).scalar_one()
    return holder


def close(connection: Connection, alert: Alert, outcome: Outcome) -> None:
    this = handling.c.site == alert.site, handling.c.alert == alert.id
    connection.execute(update(handling).where(*this).values(outcome=outcome))


def waiting(connection: Connection) -> Iterator[Handled]:
    """Alerts that are not over, and those that somebody took and has yet to close."""
    unresolved = _HANDLED.outerjoin(handling).where(alerts.c.status.in_(("open", "acknowledged")))
    unclosed = _HANDLED.join(handling).where(alerts.c.status == "resolved", handling.c.outcome.is_(None))
    for body, *rest in connection.execute(unresolved.union_all(unclosed)):
        yield Handled(Alert.model_validate_json(body), *rest)


def responses(connection: Connection, since: float, until: float) -> list[tuple[str, float | None, Outcome | None]]:
    """For each care or security alert: its site, the seconds until a person first answered, and its outcome."""
    period = alerts.c.time >= since, alerts.c.time < until, alerts.c.category != "system"
    same = and_(alert_changes.c.site == alerts.c.site, alert_changes.c.id == alerts.c.id, alert_changes.c.revision > 0)
    answered: dict[tuple[str, str], float] = {}
    for body in connection.scalars(select(alert_changes.c.body).join(alerts, same).where(*period)):
        if (change := Alert.model_validate_json(body)).evidence.get("by") and change.updated:
            key, time = (change.site, change.id), change.updated.timestamp()
            answered[key] = min(time, answered.get(key, time))
    query = select(*alerts.c["site", "id", "time"], *handling.c["time", "outcome"]).outerjoin(handling).where(*period)
    found = []
    for site, alert, raised, taken, outcome in connection.execute(query):
        first = min(filter(None, (taken, answered.get((site, alert)))), default=None)
        found.append((site, first and max(0.0, first - raised), outcome))
    return found


notes = Table(
    "notes",
    metadata,
    Column("number", Serial, primary_key=True),
    site_column(primary_key=False),
    Column("alert", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("account", Text, nullable=False),
    Column("text", Text, nullable=False),
    ForeignKeyConstraint(["site", "alert"], ["alerts.site", "alerts.id"], ondelete="CASCADE"),
    Index("notes_by_alert", "site", "alert"),
    sqlite_autoincrement=True,
)


class Note(NamedTuple):
    alert: str
    time: float
    account: str
    text: str


def add_note(connection: Connection, site: str, note: Note) -> None:
    connection.execute(notes.insert().values(site=site, **note._asdict()))
    audit.record(connection, note.account, "note", site, note.alert)


def notes_about(connection: Connection, site: str, alerts: Collection[str]) -> list[Note]:
    """Oldest first."""
    query = select(*notes.c[Note._fields]).where(notes.c.site == site, notes.c.alert.in_(alerts))
    return list(map(Note._make, connection.execute(query.order_by(notes.c.number))))
