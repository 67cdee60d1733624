"""The miner on the bus: keeps each agent's tables retained, and starts training when a site is due."""

from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pebble import ProcessPool

from hallwatch.units import DAY, HOUR
from miner_service.training import train_and_prune
from services.bus import topics
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.runtime.clock import Clock, Schedule, Timer
from services.runtime.loop import Service
from services.runtime.process import child_context
from services.runtime.share import EVERY_SITE, Share
from services.store import checkpoints, sites
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

TRAINING_HOUR = 3
"""Local time of the nightly training."""
RETRY_SECONDS = 600.0
"""A site whose training failed is left alone this long, unless it is changed."""
MAX_IN_FLIGHT = 25
"""Tables on their way to the broker, beyond which no more sites' are sent."""
AT_ONCE = 2
"""Sites handed to the training process: one to train and one to follow. A new site waits for no more than these."""
LONGEST_SECONDS = 6 * HOUR
"""A training takes seconds, but gives way to all else. After this long it has hung."""
REVIEW_SECONDS = 10.0
PUSHING_SECONDS = 0.05


@dataclass
class _MinedSite:
    site: Site
    retry: Timer
    pushed: dict[str, list[str]]
    """The topics that hold each version's tables."""


class MinerService(Service):
    def __init__(
        self, bus: Bus, store: Store, clock: Clock, share: Share = EVERY_SITE, *, retention_days: float = 400
    ) -> None:
        super().__init__("miner", bus, clock, share)
        self._store, self._retention_days = store, retention_days
        self._sites: Directory[_MinedSite] = Directory(store, share.owns, self._open, self._close)
        self._schedule = Schedule(clock, REVIEW_SECONDS)
        self._to_push: dict[str, None] = {}
        self._to_train: set[str] = set()
        self._training: dict[str, Future[None]] = {}
        self._trainer: ProcessPool | None = None
        """It lasts while there are sites to train, and its memory goes back when it ends."""
        bus.subscribe(topics.refresh(ANY))

    def connected(self) -> None:
        for mined in self._sites.held.values():
            mined.pushed = {version: [] for version in mined.pushed}
        self._to_push = dict.fromkeys(self._sites.held)

    def handle(self, message: Message) -> None:
        self._sites.hint(topics.split(message.topic)[0])

    def work(self) -> None:
        self._sites.refresh()
        held = self._sites.held
        for site in self._schedule.due(held):
            self._review(held[site])
        enough = Timer(self.clock, PUSHING_SECONDS, started=True)
        while self._to_push and self.bus.ready and self.bus.unconfirmed <= MAX_IN_FLIGHT and not enough.due:
            site = next(iter(self._to_push))
            del self._to_push[site]
            if site in held:
                self._push(held[site])
        self._train()
        self.busy = self._sites.behind or bool(self._to_push and self.bus.ready and not self.bus.unconfirmed)

    def close(self) -> None:
        if self._trainer:
            self._trainer.stop()  # type: ignore[no-untyped-call]
            self._trainer.join()
            self._trainer = None

    def _review(self, mined: _MinedSite) -> None:
        site = mined.site
        if len(mined.pushed) > 1 or not mined.pushed.get(site.model or ""):
            self._to_push[site.id] = None
        if _is_due(site, self.clock.wall()) and mined.retry.due:
            self._to_train.add(site.id)

    def _push(self, mined: _MinedSite) -> None:
        """Retain the tables of the wanted model and of any still in use, and withdraw the rest."""
        site = mined.site
        if site.model is None:
            return
        with self._store.reading() as connection:
            needed = checkpoints.versions_in_use(connection, site.id) | {site.model}
            for version in sorted(needed | mined.pushed.keys()):
                if version in needed and mined.pushed.get(version):
                    continue
                tables = sites.model(connection, site.id, version).trajectory.tables
                for sensor, table in tables.items():
                    payload = table if version in needed else ""
                    self.bus.publish(topics.table(site.id, sensor, version), payload, qos=1, retain=True)
                mined.pushed[version] = [topics.table(site.id, sensor, version) for sensor in tables]
                self.counts["tables"] += len(tables)
        if mined.pushed.keys() - needed:
            mined.pushed = {version: mined.pushed[version] for version in needed}
            with self._store.writing() as connection:
                sites.drop_models(connection, site.id, before=self.clock.wall() - DAY, keep=needed)

    def _train(self) -> None:
        for site in [site for site, job in self._training.items() if job.done()]:
            self.counts["trainings"] += 1
            self.bus.publish(topics.refresh(site), "")
            if error := self._training.pop(site).exception():  # The site keeps its model, and others still get theirs.
                self.complain("failures", f"training site {site} failed: {error!r}")
        while len(self._training) < AT_ONCE and (mined := self._next()):
            mined.retry.start()
            self._trainer = self._trainer or ProcessPool(1, context=child_context())
            arguments = self._store.opener(), mined.site.id, self._retention_days
            job = partial(train_and_prune, *arguments, urgent=mined.site.model is None)
            self._training[mined.site.id] = self._trainer.schedule(job, timeout=LONGEST_SECONDS)
        if not self._training:
            self.close()

    def _next(self) -> _MinedSite | None:
        """Of the sites that are due, one with no model, or else the one that was trained longest ago."""
        held = self._sites.held
        while waiting := [held[site].site for site in self._to_train.difference(self._training)]:
            first = min(waiting, key=lambda site: (site.model is not None, site.trained or 0.0, site.id))
            self._to_train.remove(first.id)
            if _is_due(first, self.clock.wall()):
                return held[first.id]
        return None

    def _open(self, site: Site, mined: _MinedSite | None) -> _MinedSite:
        if mined is None:
            with self._store.reading() as connection:  # An earlier miner may have left any of them retained.
                versions = sites.model_versions(connection, site.id)
            mined = _MinedSite(site, Timer(self.clock, RETRY_SECONDS), {version: [] for version in versions})
        mined.site = site
        mined.retry.start(0)
        self._review(mined)
        return mined

    def _close(self, site: str, mined: _MinedSite) -> None:
        self._to_train.discard(site)
        for pushed in mined.pushed.values():
            for topic in pushed:
                self.bus.publish(topic, "", qos=1, retain=True)


def _is_due(site: Site, wall: float) -> bool:
    """A replay keeps its model, so that it stays equal to `detect`."""
    if site.trained is None:
        return True
    now = datetime.fromtimestamp(wall, site.floorplan.zone)
    last_night = (now - timedelta(hours=TRAINING_HOUR)).replace(hour=TRAINING_HOUR, minute=0, second=0, microsecond=0)
    return site.live and not last_night.timestamp() <= site.trained <= wall + DAY
