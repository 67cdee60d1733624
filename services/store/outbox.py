"""What is to be sent to whom, and how it went. A row names its target by label, so no URL is ever stored here."""

import json
import secrets
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import (
    Column,
    Connection,
    Double,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    false,
    func,
    select,
    update,
)

from hallwatch.messages.alert import Alert
from services.store.database import upsert
from services.store.schema import Serial, alert_changes, alerts, metadata, site_column, summaries

Purpose = Literal["alert", "graver", "reminder", "escalation", "update", "summary", "response", "event", "question"]
"""`update` says that an alert was acknowledged or has ended; `event` is for Home Assistant."""
State = Literal["pending", "sent", "answered", "dropped", "failed"]
"""`answered` was sent, and its button was pressed. `dropped` was no longer needed; `failed` was given up on."""

RINGING: tuple[Purpose, ...] = ("alert", "graver", "reminder", "escalation")

outbox = Table(
    "outbox",
    metadata,
    Column("number", Serial, primary_key=True),
    site_column(primary_key=False),
    Column("subject", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("due", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("state", Text, nullable=False),
    Column("note", Text, nullable=False),
    Index("outbox_by_state", "state", "due"),
    Index("outbox_by_subject", "site", "subject"),
    sqlite_autoincrement=True,
)

watchdogs = Table(
    "watchdogs",
    metadata,
    Column("service", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("outages", Text, nullable=False),
)

Index("summaries_to_notify", summaries.c.notified)

_NEW_SUMMARIES = select(*summaries.c["site", "day", "body"]).where(summaries.c.notified == false())
_DUE = (
    select(outbox.c.number)
    .where(outbox.c.state == "pending", outbox.c.due <= bindparam("now"))
    .order_by(outbox.c.attempts, outbox.c.number)
)


class Delivery(NamedTuple):
    number: int
    site: str
    subject: str
    """An alert's or a check-in's id, or a summary's day."""
    purpose: Purpose
    target: str
    body: str
    """The alert, question or summary as JSON. Once sent, as it was told."""
    key: str
    """Unguessable, and the same at every attempt: a webhook's idempotency key, and a button's token."""
    created: float
    due: float
    attempts: int
    state: State
    note: str
    """Why the last attempt failed, or why it was dropped."""

    @property
    def alert(self) -> Alert:
        return Alert.model_validate_json(self.body)


def add(
    connection: Connection, site: str, subject: str, purpose: Purpose, target: str, body: str, now: float, wait: float
) -> None:
    what = {"site": site, "subject": subject, "purpose": purpose, "target": target, "body": body}
    progress = {"created": now, "due": now + wait, "attempts": 0, "state": "pending", "note": ""}
    connection.execute(outbox.insert(), {**what, **progress, "key": secrets.token_hex(16)})


def due(connection: Connection, now: float) -> Sequence[int]:
    """First attempts before retries, and otherwise oldest first. Only numbers, since in a burst most must wait."""
    return connection.scalars(_DUE, {"now": now}).all()


def find(connection: Connection, number: int) -> Delivery | None:
    row = connection.execute(select(outbox).where(outbox.c.number == number)).first()
    return Delivery._make(row) if row else None


def about(connection: Connection, site: str, subject: str) -> list[Delivery]:
    query = select(outbox).where(outbox.c.site == site, outbox.c.subject == subject).order_by(outbox.c.number)
    return list(map(Delivery._make, connection.execute(query)))


def change(connection: Connection, number: int, **columns: object) -> None:
    connection.execute(update(outbox).where(outbox.c.number == number).values(columns))


def call_off_escalation(connection: Connection, site: str, alert: str, why: str) -> None:
    waiting = outbox.c.site == site, outbox.c.subject == alert, outbox.c.state == "pending"
    statement = update(outbox).where(*waiting, outbox.c.purpose == "escalation")
    connection.execute(statement.values(state="dropped", note=why))


def hasten_escalation(connection: Connection, site: str, alert: str, now: float) -> None:
    """Whoever is still waiting their turn is told now."""
    waiting = outbox.c.site == site, outbox.c.subject == alert, outbox.c.state == "pending", outbox.c.due > now
    connection.execute(update(outbox).where(*waiting).values(due=now))


def unanswered(connection: Connection) -> list[Delivery]:
    """What has rung about each alert since it was last opened: an old press must not answer a reminder."""
    same = (outbox.c.site == alerts.c.site) & (outbox.c.subject == alerts.c.id)
    rung = (
        select(alerts.c.body, outbox).join(alerts, same).where(outbox.c.state == "sent", outbox.c.purpose.in_(RINGING))
    )
    rows = ((now, Delivery._make(row)) for now, *row in connection.execute(rung.where(alerts.c.status == "open")))
    return [row for now, row in rows if row.alert.reminders == Alert.model_validate_json(now).reminders]


def failing_sites(connection: Connection, attempts: int) -> set[str]:
    """The sites with an alert that has not got through to a contact after this many attempts."""
    stuck = outbox.c.state == "pending", outbox.c.attempts >= attempts, outbox.c.purpose.in_(RINGING)
    return set(connection.scalars(select(outbox.c.site).where(*stuck)))


def prune(connection: Connection, before: float) -> None:
    connection.execute(delete(outbox).where(outbox.c.state != "pending", outbox.c.created < before))


def revision_before(connection: Connection, alert: Alert) -> Alert | None:
    earlier = alert_changes.c.site == alert.site, alert_changes.c.id == alert.id
    query = select(alert_changes.c.body).where(*earlier, alert_changes.c.revision < alert.revision)
    body = connection.scalar(query.order_by(alert_changes.c.revision.desc()).limit(1))
    return Alert.model_validate_json(body) if body else None


def new_summaries(connection: Connection) -> list[tuple[str, str, str]]:
    """Each is its site, its day and its JSON."""
    return [(site, day, body) for site, day, body in connection.execute(_NEW_SUMMARIES)]


def mark_summaries(connection: Connection, done: Iterable[tuple[str, str, str]]) -> None:
    for site, day, _ in done:
        statement = update(summaries).where(summaries.c.site == site, summaries.c.day == day)
        connection.execute(statement.values(notified=True))


class Outages(NamedTuple):
    """What a notifier knew at `time` of sites that were not being watched."""

    time: float
    told: dict[str, frozenset[str]]
    """The contacts who had been told, by site."""
    longest: float
    """The seconds that the longest had lasted."""


def save_outages(connection: Connection, service: str, outages: Outages) -> None:
    """Writing this also proves that the store works."""
    told = {site: sorted(labels) for site, labels in outages.told.items()}
    row = {"time": outages.time, "outages": json.dumps({**told, "_longest": outages.longest})}
    connection.execute(upsert(connection, watchdogs), {"service": service, **row})


def load_outages(connection: Connection, service: str) -> Outages:
    """Its `time` is the latest that any notifier has used, or 0."""
    saved = json.loads(connection.scalar(select(watchdogs.c.outages).where(watchdogs.c.service == service)) or "{}")
    longest, time = saved.pop("_longest", 0.0), connection.scalar(select(func.max(watchdogs.c.time)))
    return Outages(time or 0.0, {site: frozenset(told) for site, told in saved.items()}, longest)
