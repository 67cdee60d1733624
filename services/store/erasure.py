"""Forgetting: a site's old readings, or all of a site so that nothing of it can be read back."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Column, ColumnElement, delete, func, select, update

from hallwatch.units import DAY
from services.bus.topics import replay_site
from services.runtime.clock import Timer
from services.store import accounts, audit, checkpoints, schema, sites
from services.store.database import BUSY_SECONDS, PIECE_ROWS, Store
from services.store.questions import questions
from services.store.schema import activities, alert_changes, alerts, history, journal, summaries, verdicts

FLUSH_SECONDS = 3 * BUSY_SECONDS
"""How long readers may keep SQLite's old pages from being wiped."""


def erase(store: Store, names: Collection[str], by: str = accounts.OWNER.name) -> bool:
    """Delete the sites and what the audit log says of them. False if a reader kept old pages from being wiped."""
    log = audit.audit
    for name in names:
        store.in_pieces(shortening(store, name))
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
            connection.exec_driver_sql("VACUUM")
            return True
        connection.detach()  # Its setting must not outlive this.
        connection.exec_driver_sql("PRAGMA busy_timeout=10")  # Writers wait for as long as we wait for readers.
        patience = Timer(store.clock, FLUSH_SECONDS, started=True)
        while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
            if patience.due:
                return False
            store.clock.sleep(0.1)
        return True


def shortening(store: Store, site: str) -> Iterator[None]:
    """Pieces of work that leave too little of a site's log for its removal to take long."""
    for order in (history.c.time, journal.c.seq, verdicts.c.seq, activities.c.time):
        yield from deleting(store, site, order, last=False)


def deleting(
    store: Store, site: str, order: Column[Any], *conditions: ColumnElement[bool], last: bool = True
) -> Iterator[None]:
    """Pieces of work that delete a site's rows, oldest first. The `last` takes those that are too few to fill one."""
    chosen = order.table.c.site == site, *conditions
    edge = select(order).where(*chosen).order_by(order).offset(PIECE_ROWS - 1).limit(1)
    while True:
        with store.writing(derived=True) as connection:
            if (end := connection.scalar(edge)) is not None or last:
                connection.execute(delete(order.table).where(*chosen, *() if end is None else (order <= end,)))
        if end is None:
            return
        yield


REBUILD_ENTRIES = 1000
"""Kept before the monitor's snapshot, for the agents to rebuild the trajectory that was open then."""
HISTORY_SECONDS = 60 * DAY
"""A site's history is kept, however old, until its journal is this long: it is what the site learns from."""


def prune(store: Store, site: str, *, now: float, days: float) -> None:
    """Open alerts stay, and whatever a restarted monitor would need. A replay site keeps everything."""
    before = now - days * DAY
    with store.reading() as connection:
        if not connection.scalar(select(schema.sites.c.live).where(schema.sites.c.id == site)):
            return
        began = connection.scalar(select(func.min(journal.c.time)).where(journal.c.site == site))
        outgrown = began is not None and began < max(before, now - HISTORY_SECONDS)
        snapshot = checkpoints.load(connection, site, "monitor")
    judged = (snapshot.seq if snapshot else 0) - REBUILD_ENTRIES
    store.in_pieces(deleting(store, site, journal.c.time, journal.c.time < before, journal.c.seq < judged))
    if outgrown:
        store.in_pieces(deleting(store, site, history.c.time, history.c.time < before))
    with store.writing() as connection:
        for table in (verdicts, activities, questions):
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
