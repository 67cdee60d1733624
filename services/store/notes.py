"""What people wrote about an alert. A note goes when its alert goes."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Column, Connection, Double, ForeignKeyConstraint, Index, Table, Text, select

from services.store import audit
from services.store.schema import Serial, metadata, site_column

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


def add(connection: Connection, site: str, note: Note) -> None:
    connection.execute(notes.insert().values(site=site, **note._asdict()))
    audit.record(connection, note.account, "note", site, note.alert)


def about(connection: Connection, site: str, alerts: Collection[str]) -> list[Note]:
    """Oldest first."""
    query = select(*notes.c[Note._fields]).where(notes.c.site == site, notes.c.alert.in_(alerts))
    return list(map(Note._make, connection.execute(query.order_by(notes.c.number))))
