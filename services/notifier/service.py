"""The notifier. It works from the store; a message on the bus only saves it waiting for its next look."""

import logging
import threading
from math import inf

from hallwatch.floorplan.contacts import HOME_ASSISTANT
from hallwatch.units import DAY, HOUR
from services.bus import topics
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.notifier import delivery_pool, targets, transports
from services.notifier.acknowledgements import AcknowledgementPoller
from services.notifier.dispatch import Dispatcher
from services.notifier.fanout import fan_out
from services.notifier.home_assistant import Device
from services.notifier.watchdog import OUTAGE_SECONDS, Watchdog, WatchedSite
from services.runtime.clock import Clock, ForwardClock, Timer
from services.runtime.health import SILENT_SECONDS, SITE_REPORTS, MeshHealth
from services.runtime.loop import Service
from services.runtime.share import EVERY_SITE, Share
from services.store import outbox
from services.store.database import Store
from services.store.directory import Directory
from services.store.leases import TAKEOVER_SECONDS
from services.store.sites import Site

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
PULSE_SECONDS = SILENT_SECONDS / 3
"""Between the writes that prove the store to be working."""
WATCHDOG_SECONDS = 5.0
"""Between the watchdog's rounds, while it has nothing under way."""
STARTING_SECONDS = 45.0
"""After a start, the least that the other services get in which to show themselves."""
BUSY_SECONDS = 0.2
CROWDED_SECONDS = 0.02
"""Between turns while deliveries queue: at the loop's own pace, one server would get only 16 a second."""
UNREACHABLE_ATTEMPTS = 5
"""About a minute of retries."""
KEEP_SECONDS = 30 * DAY
"""How long a finished delivery is kept."""
LEAVING_SECONDS = 1.0
"""Spent on deliveries under way when told to stop. Whatever is left is sent after the restart."""
LEAVING_REPLAY_SECONDS = 20.0
"""A replay has no restart."""


class NotifierService(Service):
    def __init__(self, bus: Bus, store: Store, clock: Clock, share: Share = EVERY_SITE) -> None:
        super().__init__("notifier", bus, clock, share)
        delivery_pool.keep_urls_out_of_logs()
        self._store = store
        self._health = MeshHealth(clock, connected=bus.ready)
        self._health.store_written = -inf
        self._sites: Directory[WatchedSite] = Directory(store, share.owns, self._open, self._close)
        self._watched: dict[str, WatchedSite] = {}
        self._devices: dict[str, Device] = {}
        self._outbox_clock = ForwardClock(clock)
        self._dispatcher = Dispatcher(store, bus, self._outbox_clock, share, self._health, self.counts)
        self._acknowledgements = AcknowledgementPoller(store, bus, self._outbox_clock, share)
        self.watchdog = Watchdog(clock, self._health, self._watched)
        self._before, self._loaded = outbox.Outages(0.0, {}, 0.0), False
        """As it was before we started. Each site takes its own part out when it is opened."""
        self._began = clock.elapsed()
        self._leaving = LEAVING_SECONDS if share == EVERY_SITE else TAKEOVER_SECONDS - LOOK_SECONDS
        """A share may be going to another replica, which would at once repeat what is still under way."""
        self._looking, self._pulsing = Timer(clock, LOOK_SECONDS), Timer(clock, PULSE_SECONDS)
        self._pruning = Timer(clock, HOUR)
        bus.subscribe(topics.refresh(ANY), topics.health(ANY), *self._filters(ANY) if share == EVERY_SITE else ())

    def _filters(self, site: str) -> tuple[str, ...]:
        """One of several workers names its sites, so that the others' reports cost it nothing."""
        return topics.alerts(site, ANY), topics.questions(site), *(report(site) for report in SITE_REPORTS)

    def run(self, stop: threading.Event) -> None:
        threading.Thread(target=self._run_watchdog, args=(stop,), name="watchdog", daemon=True).start()
        super().run(stop)

    def handle(self, message: Message) -> None:
        site, channel, _ = topics.split(message.topic)
        if channel == "refresh":
            self._sites.hint(site)
        elif channel in ("alerts", "questions"):
            self._looking.start(0)
        else:
            self._health.hear(message)
        if channel != "status" and (device := self._devices.get(site)):
            device.review.start(0)

    def work(self) -> None:
        self._health.note_broker(self.bus.ready)
        if not self._loaded:
            with self._store.reading() as connection:
                self._before = outbox.load_outages(connection, self.name)
            self._outbox_clock.reach(self._before.time)
            self._loaded = True
        self._sites.refresh()
        self.busy = self._deliver() or self._sites.behind
        if (self._dispatcher.crowded or self._dispatcher.just_sent) and not self.busy:
            self.busy = True
            self.clock.sleep(CROWDED_SECONDS)
        self._acknowledgements.turn()
        if self._pulsing.due:
            self._pulse()

    def close(self) -> None:
        began = self.clock.elapsed()
        for device in self._devices.values():
            device.stop()
        self._looking.start(0)
        while self._deliver() or self._dispatcher.under_way:
            patience = LEAVING_REPLAY_SECONDS if self._dispatcher.replaying else self._leaving
            if self.clock.elapsed() > began + patience:
                break
            self.bus.receive(0)
            self.clock.sleep(CROWDED_SECONDS)
        self._pulse()
        for device in self._devices.values():
            device.join(max(0.0, began + LEAVING_SECONDS - self.clock.elapsed()))

    def _deliver(self) -> bool:
        """Returns whether anything moved, since more may then be ready."""
        if not self._dispatcher.collect() and not self._looking.due:
            return False
        try:
            moved = self._dispatcher.record() | fan_out(self._store, self.share.owns, self._outbox_clock.wall())
        finally:  # What is already in the outbox goes out even if the store can't be written.
            self._dispatcher.send_due(self._outbox_clock.wall())
        self._looking.start(0 if moved else None)
        return moved

    def _pulse(self) -> None:
        now, elapsed = self._outbox_clock.wall(), self.clock.elapsed()
        told = {site: watched.told for site, watched in self._watched.items() if watched.told}
        longest = max((elapsed - watched.well_at for watched in self._watched.values()), default=0.0)
        with self._store.writing() as connection:
            unopened = self._before.told if self._sites.behind else {}
            outbox.save_outages(connection, self.name, outbox.Outages(now, unopened | told, longest))
            self.watchdog.unreachable = outbox.failing_sites(connection, UNREACHABLE_ATTEMPTS)
            if self._pruning.restart_if_due():  # By a date that no step of the clock has moved.
                lived = (self._before.time or now) + elapsed - self._began
                outbox.prune(connection, min(self.clock.wall(), lived) - KEEP_SECONDS)
        self._pulsing.start()
        self._health.store_written = self.clock.elapsed()

    def _run_watchdog(self, stop: threading.Event) -> None:
        busy = False
        while not self.clock.sleep(BUSY_SECONDS if busy else WATCHDOG_SECONDS, unless=stop):
            try:
                busy = self.watchdog.check()
            except Exception:
                log.exception("the watchdog's round failed")

    def _open(self, site: Site, watched: WatchedSite | None) -> WatchedSite:
        watched = watched or self._take_up(site)
        watched.site = site
        if self.share != EVERY_SITE:
            self.bus.subscribe(*self._filters(site.id))
        if site.live and site.notify and site.floorplan.notify:
            self._watched[site.id] = watched
        else:
            self._watched.pop(site.id, None)
        transports.warm_up(site.floorplan)
        faults = transports.unusable(site.floorplan) if site.notify else {}
        for label, cause in faults.items():
            log.error("%s: nothing can be sent to %s: %s", site.id, label, cause)
        section = None if HOME_ASSISTANT in faults else targets.home_assistant(site)
        device = Device(watched, section, self._store, self.bus, self._health) if section else None
        self._replace_device(site.id, device)
        return watched

    def _take_up(self, site: Site) -> WatchedSite:
        """An outage that was under way, or our own absence, counts: restarting must not put off telling of it."""
        now, before, lasted = self.clock.elapsed(), self._before, 0.0
        if before.time and site.model and now - self._began < STARTING_SECONDS:
            lasted = min(before.longest + self._outbox_clock.wall() - before.time, OUTAGE_SECONDS - STARTING_SECONDS)
        return WatchedSite(site, now - lasted, before.told.pop(site.id, frozenset()))

    def _close(self, site: str, _watched: WatchedSite) -> None:
        self._watched.pop(site, None)
        if self.share != EVERY_SITE:
            self.bus.unsubscribe(*self._filters(site))
        self._replace_device(site, None)

    def _replace_device(self, site: str, new: Device | None) -> None:
        old = self._devices.get(site)
        if old and new and new.is_like(old):
            return
        if old:
            self._devices.pop(site).stop(remove=not (new and new.is_in_place_of(old)))
        if new:
            self._devices[site] = new
            new.start(after=old)
