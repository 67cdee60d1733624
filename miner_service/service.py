"""The miner on the bus: keeps each agent's tables retained, and starts training when a site is due."""

import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hallwatch.units import DAY
from miner_service.training_process import AT_ONCE, TrainingProcess
from services.bus import topics
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.runtime.loop import Service
from services.runtime.schedule import Schedule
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
REVIEW_SECONDS = 10.0
PUSHING_SECONDS = 0.05


@dataclass
class _MinedSite:
    site: Site
    pushed: dict[str, list[str]] = field(default_factory=dict)
    """The topics that hold each version's tables."""
    tried: float = float("-inf")


class MinerService(Service):
    def __init__(self, bus: Bus, store: Store, share: Share = EVERY_SITE, *, retention_days: float = 400) -> None:
        super().__init__("miner", bus, share)
        self._store, self._retention_days = store, retention_days
        self._sites: Directory[_MinedSite] = Directory(store, share.owns, self._open, self._close)
        self._schedule = Schedule(REVIEW_SECONDS)
        self._to_push: dict[str, None] = {}
        self._to_train: set[str] = set()
        self._trainer: TrainingProcess | None = None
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
        enough = time.monotonic() + PUSHING_SECONDS
        while self._to_push and self.bus.ready and self.bus.unconfirmed <= MAX_IN_FLIGHT and time.monotonic() < enough:
            site = next(iter(self._to_push))
            del self._to_push[site]
            if site in held:
                self._push(held[site])
        self._train()
        self.busy = self._sites.behind or bool(self._to_push and self.bus.ready and not self.bus.unconfirmed)

    def close(self) -> None:
        if self._trainer:
            self._trainer.close()
            self._trainer = None

    def _review(self, mined: _MinedSite) -> None:
        site = mined.site
        if len(mined.pushed) > 1 or not mined.pushed.get(site.model or ""):
            self._to_push[site.id] = None
        if _is_due(site) and time.monotonic() - mined.tried > RETRY_SECONDS:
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
                sites.drop_models(connection, site.id, before=time.time() - DAY, keep=needed)

    def _train(self) -> None:
        for site in self._trainer.finished() if self._trainer else ():
            self.counts["trainings"] += 1
            self.bus.publish(topics.refresh(site), "")
        if self._trainer and not self._trainer.alive:
            self.complain("failures", f"the training process died with {', '.join(self._trainer.sites)} to train")
            self.close()
        while len(self._given) < AT_ONCE and (mined := self._next()):
            mined.tried = time.monotonic()
            self._trainer = self._trainer or TrainingProcess(self._store.url, self._retention_days)
            self._trainer.give(mined.site.id, urgent=mined.site.model is None)
        if not self._given:
            self.close()

    @property
    def _given(self) -> list[str]:
        return self._trainer.sites if self._trainer else []

    def _next(self) -> _MinedSite | None:
        """Of the sites that are due, one with no model, or else the one that was trained longest ago."""
        held = self._sites.held
        while waiting := [held[site].site for site in self._to_train.difference(self._given)]:
            first = min(waiting, key=lambda site: (site.model is not None, site.trained or 0.0, site.id))
            self._to_train.remove(first.id)
            if _is_due(first):
                return held[first.id]
        return None

    def _open(self, site: Site, mined: _MinedSite | None) -> _MinedSite:
        if mined is None:
            with self._store.reading() as connection:  # An earlier miner may have left any of them retained.
                mined = _MinedSite(site, {version: [] for version in sites.model_versions(connection, site.id)})
        mined.site, mined.tried = site, float("-inf")
        self._review(mined)
        return mined

    def _close(self, site: str, mined: _MinedSite) -> None:
        self._to_train.discard(site)
        for pushed in mined.pushed.values():
            for topic in pushed:
                self.bus.publish(topic, "", qos=1, retain=True)


def _is_due(site: Site) -> bool:
    """A replay keeps its model, so that it stays equal to `detect`."""
    if site.trained is None:
        return True
    now = datetime.now(site.floorplan.zone)
    last_night = (now - timedelta(hours=TRAINING_HOUR)).replace(hour=TRAINING_HOUR, minute=0, second=0, microsecond=0)
    return site.live and site.trained < last_night.timestamp()
