"""Forgets a site's old readings, and what was made of them."""

import time
from datetime import UTC, datetime

from sqlalchemy import delete, func, select

from services.store import checkpoints
from services.store.database import Store
from services.store.schema import activities, alert_changes, alerts, history, journal, sites, summaries, verdicts

REBUILD_ENTRIES = 1000
"""Kept before the monitor's snapshot, for the agents to rebuild the trajectory that was open then."""
HISTORY_SECONDS = 60 * 86_400
"""A site's history is kept, however old, until its journal is this long: it is what the site learns from."""


def prune(store: Store, site: str, *, before: float) -> None:
    """Open alerts stay, and whatever a restarted monitor would need. A replay site keeps everything."""
    with store.writing() as connection:
        if not connection.scalar(select(sites.c.live).where(sites.c.id == site)):
            return
        began = connection.scalar(select(func.min(journal.c.time)).where(journal.c.site == site))
        outgrown = began is not None and began < max(before, time.time() - HISTORY_SECONDS)
        snapshot = checkpoints.load(connection, site, "monitor")
        judged = (snapshot.seq if snapshot else 0) - REBUILD_ENTRIES
        connection.execute(
            delete(journal).where(journal.c.site == site, journal.c.time < before, journal.c.seq < judged)
        )
        for table in (history, verdicts, activities) if outgrown else (verdicts, activities):
            connection.execute(delete(table).where(table.c.site == site, table.c.time < before))
        day = datetime.fromtimestamp(before, UTC).date().isoformat()
        connection.execute(delete(summaries).where(summaries.c.site == site, summaries.c.day < day))
        over = alerts.c.site == site, alerts.c.time < before, alerts.c.status == "resolved"
        ids = select(alerts.c.id).where(*over)
        connection.execute(delete(alert_changes).where(alert_changes.c.site == site, alert_changes.c.id.in_(ids)))
        connection.execute(delete(alerts).where(*over))
