"""Keeps a worker's objects, one per site, in step with the sites in the store."""

import logging
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from pydantic import ValidationError

from hallwatch.errors import InputError
from services.runtime.clock import Timer
from services.store import sites
from services.store.database import Store
from services.store.sites import Site

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
POLLED_PER_SECOND = 1000
"""With more sites the polls grow further apart, so that they cost no more. Most changes come with a `hint` anyway."""
PAGE = 1000
"""Sites that one `refresh` looks through for what has changed, which takes about two milliseconds."""
OPENING_SECONDS = 0.005
"""How long one `refresh` spends opening sites, so that a thousand new ones don't hold up those already running."""

Held = TypeVar("Held")


class Directory(Generic[Held]):
    """`open_site` gets a new or changed site, with its object so far in this run, and returns the object to hold.

    It may return None for a site that it can't serve yet. `close_site` is told of each that was removed or made anew.
    """

    def __init__(
        self,
        store: Store,
        owns: Callable[[str], bool],
        open_site: Callable[[Site, Held | None], Held | None],
        close_site: Callable[[str, Held], None],
    ) -> None:
        self.held: dict[str, Held] = {}
        self.broken: set[str] = set()
        """Sites that could not be opened."""
        self._store, self._owns, self._open, self._close = store, owns, open_site, close_site
        self._seen: dict[str, tuple[str, int]] = {}
        self._stale: set[str] = set()
        self._digest = ""
        """Of the sites, when they were last compared with those that we hold."""
        self._loaded = False
        """Since the last poll. That load may have failed, or been of a site that has come and gone again."""
        self._comparing: Iterator[bool] = iter(())
        self._polled, self._polling = False, Timer(store.clock, POLL_SECONDS)

    @property
    def behind(self) -> bool:
        """There are sites still to open."""
        return bool(self._stale)

    def hint(self, site: str) -> None:
        """Look at this site at the next `refresh`, without waiting for the poll."""
        if self._owns(site):
            self._stale.add(site)

    def get(self, site: str) -> Held | None:
        """A site's object, opened now if it was still waiting its turn."""
        if not self._polled:
            self._poll()
        if site in self._stale:
            self._load(site)
        return self.held.get(site)

    def refresh(self) -> None:
        """Catch up with the store."""
        if not next(self._comparing, False) and self._polling.due:
            self._poll()
        enough = Timer(self._store.clock, OPENING_SECONDS, started=True)
        while self._stale and not enough.due:
            self._load(next(iter(self._stale)))

    def _poll(self) -> None:
        with self._store.reading() as connection:
            count, digest = sites.digest(connection)
        if digest != self._digest or self._loaded:
            self._digest, self._loaded = "", False
            self._comparing = self._compare(digest, PAGE if self._polled else None)
            next(self._comparing, False)
        self._polling.start(max(POLL_SECONDS, count / POLLED_PER_SECOND))

    def _compare(self, digest: str, at_once: int | None) -> Iterator[bool]:
        """Note the sites that were added, changed or removed. It yields while there are more to look through."""
        missing, last = set(self._seen), ""
        while True:
            with self._store.reading() as connection:
                page = sites.revisions(connection, last, at_once)
            self._stale.update(site for site, it in page.items() if it != self._seen.get(site) and self._owns(site))
            missing.difference_update(page)
            if not at_once or len(page) < at_once:
                break
            last = next(reversed(page))
            yield True
        self._stale |= missing
        self._polled, self._digest = True, digest

    def _load(self, name: str) -> None:
        self._stale.discard(name)
        self._loaded = True
        with self._store.reading() as connection:
            site = sites.find(connection, name)
        seen = self._seen.get(name)
        if site and seen == (site.run, site.revision):
            return
        self.broken.discard(name)
        if name in self.held and not (site and seen and seen[0] == site.run):
            self._close(name, self.held.pop(name))
        if site is None:
            self._seen.pop(name, None)
            return
        try:
            if (opened := self._open(site, self.held.get(name))) is not None:
                self.held[name] = opened
        except (InputError, ValidationError) as error:
            log.error("site %s cannot be opened: %s", name, error)
            self.broken.add(name)
            if isinstance(error, sites.DamagedModelError):
                sites.ask_for_repair(self._store, site)
        self._seen[name] = site.run, site.revision
