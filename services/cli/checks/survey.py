"""Runs every check, each as far as what is broken allows."""

from collections.abc import Iterator
from contextlib import closing

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from hallwatch.errors import InputError, explain
from services.bus.topics import REPLAY_SUFFIX
from services.cli.checks.mesh import check_broker, check_logins, check_services
from services.cli.checks.result import Result
from services.cli.checks.site import check_site
from services.cli.checks.storage import check_disk, check_secrets, check_store, unreadable
from services.cli.settings import Settings
from services.store import outbox, sites
from services.store.database import Store
from services.store.sites import Site

FAILED_ATTEMPTS = 2
"""One failed notification may be chance."""


def survey(settings: Settings, only: str | None = None) -> Iterator[Result]:
    stored, found, undelivered = _read_store(settings, only)
    yield from stored
    yield from check_disk(settings.data)
    yield from check_secrets(settings.data)
    result, address, reports = check_broker(settings)
    yield result
    if address:
        yield from check_logins(settings, address, found)
        yield from check_services(reports)
    for site in found:
        yield from check_site(site, reports if address else None, site.id in undelivered)


def _read_store(settings: Settings, only: str | None) -> tuple[list[Result], list[Site], set[str]]:
    """What is to be said of the store, its sites, and those whose notifications are failing."""
    try:
        store = Store(settings.store_location)
    except InputError as error:
        return [Result("fail", "store", str(error), "Correct HALLWATCH_DATABASE.")], [], set()
    with closing(store):
        results, found = [check_store(settings, store)], []
        if results[0].status != "ok":
            return results, [], set()
        try:
            with store.reading() as connection:
                names = [only] if only else [n for n in sites.revisions(connection) if not n.endswith(REPLAY_SUFFIX)]
                for name in names:
                    try:
                        found.append(sites.get(connection, name))
                    except ValidationError as error:
                        problem = f"it can't be read: {explain(error)}"
                        results.append(Result("fail", "floorplan", problem, "Restore a backup.", name))
                if not names:
                    results.append(Result("warn", "sites", "there are none", "Use `hallwatch site add`."))
                return results, found, outbox.failing_sites(connection, FAILED_ATTEMPTS)
        except DBAPIError as error:
            return [unreadable(settings, error)], [], set()
