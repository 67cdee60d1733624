"""Who saw to what. It holds no readings, and outlives what it names until that is erased or it is old."""

from typing import NamedTuple

from sqlalchemy import Column, Connection, Double, Index, Table, Text, select

from services.store.database import now
from services.store.schema import Serial, metadata

audit = Table(
    "audit",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("time", Double, nullable=False),
    Column("account", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("site_id", Text),
    Column("detail", Text, nullable=False),
    Index("audit_by_site", "site_id", "number"),
    sqlite_autoincrement=True,
)


class Entry(NamedTuple):
    number: int
    time: float
    account: str
    action: str
    site: str | None
    detail: str


def record(connection: Connection, account: str, action: str, site: str | None = None, detail: str = "") -> None:
    """Call it in the transaction that makes the change, so that neither is stored without the other."""
    row = {"time": now(connection), "account": account, "action": action, "site_id": site, "detail": detail}
    connection.execute(audit.insert().values(row))


def entries(
    connection: Connection, *, site: str | None, account: str | None, before: int | None, limit: int
) -> list[Entry]:
    """Newest first."""
    query = select(audit).order_by(audit.c.number.desc()).limit(limit)
    if site:
        query = query.where(audit.c.site_id == site)
    if account:
        query = query.where(audit.c.account == account)
    if before is not None:
        query = query.where(audit.c.number < before)
    return list(map(Entry._make, connection.execute(query)))
