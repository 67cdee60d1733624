"""Forgetting: a site's old readings, or all of a site so that nothing of it can be read back."""

from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import delete, func, select, update

from hallwatch.units import DAY
from services.bus.topics import replay_site
from services.store import accounts, audit, checkpoints, schema, sites
from services.store.database import Store
from services.store.questions import questions
from services.store.schema import activities, alert_changes, alerts, history, journal, summaries, verdicts

FLUSH_ATTEMPTS = 3
"""Each waits `BUSY_SECONDS` for readers to finish."""
PIECE_ROWS = 2000
"""Deleted in one transaction, which then takes about ten milliseconds."""
PAUSE_SECONDS = 0.002
"""Between pieces, so that a writer that waits for SQLite gets its turn."""


def erase(store: Store, names: Collection[str], by: str = accounts.OWNER.name) -> bool:
    """Delete the sites and what the audit log says of them. False if a reader kept old pages from being wiped."""
    log = audit.audit
    for name in names:
        _shorten(store, name)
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
        audit.record(connection, by, "erase a site")
    with store.reading() as connection:  # The rows' old pages are still in the file and its write-ahead log.
        if connection.dialect.name != "sqlite":
            connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM")
            return True
        checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)"
        return any(not connection.exec_driver_sql(checkpoint).one().busy for _ in range(FLUSH_ATTEMPTS))


def _shorten(store: Store, site: str) -> None:
    """A long log goes a piece at a time, oldest first: ingest would wait, with all its sites, for one long deletion."""
    for order in (history.c.time, journal.c.seq, verdicts.c.seq, activities.c.time):
        theirs = order.table.c.site == site
        edge = select(order).where(theirs).order_by(order).offset(PIECE_ROWS).limit(1)
        deleted = True
        while deleted:
            with store.writing(derived=True) as connection:
                piece = delete(order.table).where(theirs, order < edge.correlate(None).scalar_subquery())
                deleted = bool(connection.execute(piece).rowcount)
            store.clock.sleep(deleted * PAUSE_SECONDS)


REBUILD_ENTRIES = 1000
"""Kept before the monitor's snapshot, for the agents to rebuild the trajectory that was open then."""
HISTORY_SECONDS = 60 * DAY
"""A site's history is kept, however old, until its journal is this long: it is what the site learns from."""


def prune(store: Store, site: str, *, now: float, days: float) -> None:
    """Open alerts stay, and whatever a restarted monitor would need. A replay site keeps everything."""
    before = now - days * DAY
    with store.writing() as connection:
        if not connection.scalar(select(schema.sites.c.live).where(schema.sites.c.id == site)):
            return
        began = connection.scalar(select(func.min(journal.c.time)).where(journal.c.site == site))
        outgrown = began is not None and began < max(before, now - HISTORY_SECONDS)
        snapshot = checkpoints.load(connection, site, "monitor")
        judged = (snapshot.seq if snapshot else 0) - REBUILD_ENTRIES
        connection.execute(
            delete(journal).where(journal.c.site == site, journal.c.time < before, journal.c.seq < judged)
        )
        for table in (verdicts, activities, questions, *[history] * outgrown):
            connection.execute(delete(table).where(table.c.site == site, table.c.time < before))
        log = audit.audit.c  # The entries that name no site go with any site's.
        theirs = log.site_id.in_((site, replay_site(site))) | log.site_id.is_(None)
        connection.execute(delete(audit.audit).where(theirs, log.time < before))
        day = datetime.fromtimestamp(before, UTC).date().isoformat()
        connection.execute(delete(summaries).where(summaries.c.site == site, summaries.c.day < day))
        over = alerts.c.site == site, alerts.c.time < before, alerts.c.status == "resolved"
        ids = select(alerts.c.id).where(*over)
        connection.execute(delete(alert_changes).where(alert_changes.c.site == site, alert_changes.c.id.in_(ids)))
        connection.execute(delete(alerts).where(*over))
