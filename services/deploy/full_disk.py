"""A mesh can't start on a full disk. It waits for room instead, and meanwhile tells each site's contacts."""

import errno
import logging
import os
import tempfile
import threading
from contextlib import closing, suppress
from math import inf
from pathlib import Path

from sqlalchemy import inspect, make_url
from sqlalchemy.exc import SQLAlchemyError

from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from services.deploy.settings import Settings
from services.runtime.clock import SYSTEM_CLOCK
from services.runtime.health import MeshHealth
from services.runtime.share import EVERY_SITE, Share
from services.store import groups, outbox, sites
from services.store.database import Store
from services.store.sites import Site

log = logging.getLogger(__name__)

ROOM_BYTES = 2**20
"""Enough to start on: the broker's files, and SQLite's index and log."""
LOOK_SECONDS = 1.0


def wait_for_room(
    settings: Settings, stop: threading.Event, given: Floorplan | None = None, share: Share = EVERY_SITE
) -> bool:
    """False if it was stopped first. `given` is a live site's floorplan, which may not be stored yet."""
    if _has_room(settings.data):
        return True
    from services.notifier.delivery_pool import keep_urls_out_of_logs
    from services.notifier.watchdog import OUTAGE_SECONDS, Watchdog, WatchedSite

    log.error("the disk of %s is full: nothing is watched until there is room", settings.data)
    keep_urls_out_of_logs()
    found = {given.site: Site(given.site, "", True, True, given, 1, None, None, None, 0)} if given else {}
    found |= {site.id: site for site in _stored_sites(settings) if site.floorplan.notify and share.owns(site.id)}
    health, overdue = MeshHealth(SYSTEM_CLOCK, connected=False), SYSTEM_CLOCK.elapsed() - OUTAGE_SECONDS
    health.store_written = -inf
    watched = {name: WatchedSite(site, overdue) for name, site in found.items()}
    watchdog = Watchdog(SYSTEM_CLOCK, health, watched)
    while watchdog.check() or not _has_room(settings.data):
        if stop.wait(LOOK_SECONDS):
            return False
    with closing(Store(settings.store_location).migrate()) as store, store.writing() as connection:
        told = {name: site.told for name, site in watched.items()}  # The notifier will say when it is over.
        outbox.save_outages(connection, share.name("notifier"), outbox.Outages(store.clock.wall(), told, 0.0))
    return True


def _has_room(data: Path) -> bool:
    """Only writing tells, what with quotas and the blocks that are kept for root."""
    try:
        with tempfile.TemporaryFile(dir=next(filter(Path.is_dir, (data, *data.absolute().parents)))) as file:
            file.write(os.urandom(ROOM_BYTES))
    except OSError as error:
        return error.errno not in (errno.ENOSPC, errno.EDQUOT)
    return True


def _stored_sites(settings: Settings) -> list[Site]:
    """SQLite needs room even to read a database, unless it is told that the file can't change."""
    where = settings.store_location
    if isinstance(where, Path) and not where.exists():
        return []
    unchanging = make_url("sqlite://").set(
        database=Path(where).absolute().as_uri(), query={"immutable": "1", "uri": "1"}
    )
    for url in (where, unchanging.render_as_string()):
        with suppress(SQLAlchemyError, InputError), closing(Store(url)) as store, store.reading() as connection:
            grouped = inspect(connection).has_table(groups.members.name)  # There may be no room to migrate.
            return [
                site for name in sites.live_ids(connection) if (site := sites.find(connection, name, grouped=grouped))
            ]
    return []
