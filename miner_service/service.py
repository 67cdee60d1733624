"""The miner on the bus: keeps each agent's tables retained, and starts training when a site is due."""

import multiprocessing
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from multiprocessing.process import BaseProcess

from miner_service.lessons import DAY, teach_all
from services.bus import topics
from services.bus.rota import Rota
from services.bus.service import Service
from services.bus.share import EVERY_SITE, Share
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.store import checkpoints, sites
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

TRAINING_HOUR = 3
"""Local time of the nightly training."""
RETRY_SECONDS = 600.0
"""A site whose training failed is left alone this long, unless it is changed."""
BATCH = 25
"""Sites per training process: enough to pay for its imports, few enough that a new site doesn't wait long."""
REVIEW_SECONDS = 10.0
PUSHING_SECONDS = 0.05


@dataclass
class _Pupil:
    site: Site
    pushed: dict[str, list[str]] = field(default_factory=dict)
    """The topics that hold each version's tables."""
    tried: float = float("-inf")


class MinerService(Service):
    def __init__(self, bus: Bus, store: Store, share: Share = EVERY_SITE, *, retention_days: float = 400) -> None:
        super().__init__("miner", bus, share)
        self._store, self._retention_days = store, retention_days
        self._sites: Directory[_Pupil] = Directory(store, share.owns, self._open, self._close)
        self._rota = Rota(REVIEW_SECONDS)
        self._to_push: dict[str, None] = {}
        self._to_train: set[str] = set()
        self._training: BaseProcess | None = None
        self._in_class: list[str] = []
        bus.subscribe(topics.refresh(ANY))

    def connected(self) -> None:
        for pupil in self._sites.held.values():
            pupil.pushed = {version: [] for version in pupil.pushed}
        self._to_push = dict.fromkeys(self._sites.held)

    def handle(self, message: Message) -> None:
        self._sites.hint(topics.split(message.topic)[0])

    def work(self) -> None:
        self._sites.refresh()
        held = self._sites.held
        for site in self._rota.due(held):
            self._review(held[site])
        deadline = time.monotonic() + PUSHING_SECONDS
        while self._to_push and self.bus.ready and not self.bus.unconfirmed > BATCH and time.monotonic() < deadline:
            site = next(iter(self._to_push))
            del self._to_push[site]
            if site in held:
                self._push(held[site])
        self._train()
        self.busy = self._sites.behind or bool(self._to_push and self.bus.ready and not self.bus.unconfirmed)

    def close(self) -> None:
        if self._training:
            self._training.kill()
            self._training.join()

    def _review(self, pupil: _Pupil) -> None:
        site = pupil.site
        if len(pupil.pushed) > 1 or not pupil.pushed.get(site.model or ""):
            self._to_push[site.id] = None
        if _is_due(site) and time.monotonic() - pupil.tried > RETRY_SECONDS:
            self._to_train.add(site.id)

    def _push(self, pupil: _Pupil) -> None:
        """Retain the tables of the wanted model and of any still in use, and withdraw the rest."""
        site = pupil.site
        if site.model is None:
            return
        with self._store.reading() as connection:
            needed = checkpoints.versions_in_use(connection, site.id) | {site.model}
            for version in sorted(needed | pupil.pushed.keys()):
                if version in needed and pupil.pushed.get(version):
                    continue
                tables = sites.model(connection, site.id, version).trajectory.tables
                for sensor, table in tables.items():
                    payload = table if version in needed else ""
                    self.bus.publish(topics.table(site.id, sensor, version), payload, qos=1, retain=True)
                pupil.pushed[version] = [topics.table(site.id, sensor, version) for sensor in tables]
                self.counts["tables"] += len(tables)
        if pupil.pushed.keys() - needed:
            pupil.pushed = {version: pupil.pushed[version] for version in needed}
            with self._store.writing() as connection:
                sites.drop_models(connection, site.id, before=time.time() - DAY, keep=needed)

    def _train(self) -> None:
        held = self._sites.held
        if self._training and not self._training.is_alive():
            self.counts["trainings"] += len(self._in_class)
            self._training = None
            for site in self._in_class:
                self.bus.publish(topics.refresh(site), "")
        if self._training is None and self._to_train:
            due = [held[site] for site in self._to_train if site in held and _is_due(held[site].site)]
            first = [pupil for pupil in due if pupil.site.model is None]
            lesson = sorted(first or due, key=lambda pupil: (pupil.site.trained or 0.0, pupil.site.id))[:BATCH]
            self._in_class = [pupil.site.id for pupil in lesson]
            self._to_train = {pupil.site.id for pupil in due}.difference(self._in_class)
            for pupil in lesson:
                pupil.tried = time.monotonic()
            if lesson:
                arguments = self._store.url, self._in_class, self._retention_days, bool(first)
                self._training = multiprocessing.get_context("spawn").Process(target=teach_all, args=arguments)
                self._training.start()

    def _open(self, site: Site, pupil: _Pupil | None) -> _Pupil:
        if pupil is None:
            with self._store.reading() as connection:  # An earlier miner may have left any of them retained.
                pupil = _Pupil(site, {version: [] for version in sites.model_versions(connection, site.id)})
        pupil.site, pupil.tried = site, float("-inf")
        self._review(pupil)
        return pupil

    def _close(self, _site: str, pupil: _Pupil) -> None:
        for pushed in pupil.pushed.values():
            for topic in pushed:
                self.bus.publish(topic, "", qos=1, retain=True)


def _is_due(site: Site) -> bool:
    """A replay keeps its model, so that it stays equal to `detect`."""
    if site.trained is None:
        return True
    now = datetime.now(site.floorplan.zone)
    last_night = (now - timedelta(hours=TRAINING_HOUR)).replace(hour=TRAINING_HOUR, minute=0, second=0, microsecond=0)
    return site.live and site.trained < last_night.timestamp()
