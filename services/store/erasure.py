"""Removes a site so that nothing of it can be read back from the database."""

from collections.abc import Collection

from sqlalchemy import delete, select, update

from services.store import accounts, audit, sites
from services.store.database import Store

FLUSH_ATTEMPTS = 3
"""Each waits `BUSY_SECONDS` for readers to finish."""


def erase(store: Store, names: Collection[str]) -> bool:
    """Delete the sites and what the audit log says of them. False if a reader kept old pages from being wiped."""
    log = audit.audit
    with store.writing() as connection:
        for name in names:
            sites.remove(connection, name)
        connection.execute(delete(log).where(log.c.site_id.in_(names)))
        grants = select(*log.c["number", "detail"]).where(log.c.action == "set sites")
        for number, detail in connection.execute(grants).all():
            account, _, listed = detail.partition(": ")
            kept = ", ".join("(removed)" if site in names else site for site in listed.split(", "))
            if kept != listed:
                connection.execute(update(log).where(log.c.number == number).values(detail=f"{account}: {kept}"))
        audit.record(connection, accounts.OWNER.name, "erase a site")
    return flush(store)


def flush(store: Store) -> bool:
    """SQLite has zeroed the pages, but their old contents are still in the file and in its write-ahead log."""
    with store.reading() as connection:
        if connection.dialect.name != "sqlite":
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM")
            return True
        checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"
        return any(not connection.exec_driver_sql(checkpoint).one().busy for _ in range(FLUSH_ATTEMPTS))
