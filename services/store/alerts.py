"""Alerts as they now stand, and each change to them, with whether it has been published and notified."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Executable, Insert, bindparam, false, select, update

from hallwatch.messages.alert import Alert
from services.store.database import insert_new, upsert
from services.store.schema import alert_changes, alerts

Duty = Literal["published", "notified"]

_MARK = update(alert_changes).where(alert_changes.c.number.in_(bindparam("numbers", expanding=True)))


class Change(NamedTuple):
    number: int
    alert: Alert


def record(connection: Connection, changes: Iterable[Alert]) -> list[Change]:
    """Store changes and return those that are new. A restarted monitor arrives at some of them a second time."""
    fresh = []
    for alert in changes:
        row = {"site": alert.site, "id": alert.id, "revision": alert.revision, "body": alert.model_dump_json()}
        number = connection.scalar(_numbered(insert_new(connection, alert_changes)), row)
        if number is not None:
            fresh.append(Change(number, alert))
            state = alert.model_dump(include={"category", "kind", "severity", "status"})
            connection.execute(upsert(connection, alerts), {**row, **state, "time": alert.time.timestamp()})
    return fresh


@cache
def _numbered(statement: Insert) -> Executable:
    return statement.returning(alert_changes.c.number)


def find(connection: Connection, site: str, alert: str) -> Alert | None:
    body = connection.scalar(select(alerts.c.body).where(alerts.c.site == site, alerts.c.id == alert))
    return Alert.model_validate_json(body) if body else None


def not_yet(connection: Connection, duty: Duty) -> list[Change]:
    """The changes, oldest first, that are still to be published, or to be notified."""
    return [Change(number, Alert.model_validate_json(body)) for number, body in connection.execute(_undone(duty))]


@cache
def _undone(duty: Duty) -> Executable:
    query = select(*alert_changes.c["number", "body"]).where(alert_changes.c[duty] == false())
    return query.order_by(alert_changes.c.number)


def mark(connection: Connection, duty: Duty, numbers: Collection[int]) -> None:
    if numbers:
        connection.execute(_MARK, {"numbers": list(numbers), duty: True})


def openings(connection: Connection, site: str) -> list[Alert]:
    """Each of a site's alerts as it opened, in order."""
    query = select(alert_changes.c.body).where(alert_changes.c.site == site, alert_changes.c.revision == 0)
    return [Alert.model_validate_json(body) for body in connection.scalars(query.order_by(alert_changes.c.number))]


def latest(connection: Connection, site: str | None, count: int) -> list[Alert]:
    """The last alerts of one site, or of all, as they now stand, oldest first."""
    query = select(alerts.c.body).order_by(alerts.c.time.desc(), alerts.c.id.desc()).limit(count)
    bodies = connection.scalars(query.where(alerts.c.site == site) if site else query)
    return [Alert.model_validate_json(body) for body in bodies][::-1]
