"""Keeps a link to each live site's sources, and carries what they hear into the mesh.

Each connection to somebody else's broker has a thread of its own, so that a slow or dead one holds nothing up.
"""

import logging
import queue
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from pydantic import TypeAdapter

from hallwatch.errors import InputError
from hallwatch.events import ON
from hallwatch.messages.controls import Availability
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.payloads import Reading
from services.bus.wire import Bus
from services.ingest.sources.changes import Change, ChangeFilter, News, Part
from services.ingest.sources.presets import Broker, SensorTopics, topics_by_broker, unheard
from services.runtime.clock import Clock, Timer
from services.runtime.share import Share
from services.store import checkpoints, commands, journal, sites
from services.store.checkpoints import Checkpoint
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

log = logging.getLogger(__name__)

WAIT_SECONDS = 0.5
"""The longest that a link takes to notice that it is stopped."""
RETRY_SECONDS = 2.0
"""Between attempts, so that a wrong password doesn't fill the broker's log."""
CONNECT_SECONDS = 5.0
"""A first connection that takes longer counts as lost."""


class Trouble(NamedTuple):
    cause: str
    explanation: str


def open_bus(broker: Broker) -> MqttBus:
    """There is no session: a queued state would be taken for movement at the time that it arrived."""
    try:
        return MqttBus(broker.address, f"hallwatch{secrets.token_hex(6)}", protocol=broker.protocol)
    except OSError as error:
        raise InputError(f"{broker.address.ca_file}: no certificate authority there ({error.strerror})") from None


class Link:
    """One connection to a home's broker. `tell` is given its news."""

    def __init__(self, broker: Broker, changes: ChangeFilter, tell: Callable[[News | Trouble], None], clock: Clock):
        self._broker, self._changes, self._tell, self._clock = broker, changes, tell, clock
        self._bus: MqttBus | None = None
        self._connections, self._failure = 0, ""
        self._connecting = Timer(clock, CONNECT_SECONDS, started=True)

    def run(self, stop: threading.Event) -> None:
        while not self._clock.sleep(self.turn(WAIT_SECONDS), unless=stop):
            pass
        self._close()

    def turn(self, timeout: float) -> float:
        """Pass on what has come, whatever goes wrong. Returns how long to wait before the next turn."""
        try:
            failure = self._listen(timeout)
        except Exception as error:
            failure = f"{self._broker.name}: {error}"
            self._close()
            self._changes.connection(False)
        for news in self._changes.news():
            self._tell(news)
        if failure and failure != self._failure:
            self._tell(Trouble("source_failures", failure))
        self._failure = failure
        return RETRY_SECONDS if failure and not (self._bus and self._bus.connected) else 0.0

    def _listen(self, timeout: float) -> str:
        if (bus := self._bus) is None:
            bus, self._connections = open_bus(self._broker), 0
            bus.subscribe(*self._changes.topics, qos=1)
            self._bus = bus
        messages = bus.receive(timeout)
        if bus.connections != self._connections:
            self._connections = bus.connections
            self._changes.interrupt()
        for message in messages:
            try:
                self._changes.handle(message)
            except InputError as error:
                self._tell(Trouble("source_refused", f"{message.topic[:200]!r}: {error}"))
        if bus.ready or bus.failure or self._connecting.due:
            self._changes.connection(bus.ready)
            self._connecting.start(0)
        return bus.failure and f"cannot use the broker at {self._broker.address}: {bus.failure}"

    def _close(self) -> None:
        if self._bus:
            self._bus.close()
        self._bus = None


LOOK_BACK = 1000
"""Readings searched at a start for sensors that were left on: some hours of a busy home."""

_PARTS = TypeAdapter(set[Part])


@dataclass(eq=False)
class _SiteLinks:
    """Those of one site, for as long as its sources stay the same."""

    site: str
    run: str
    sensors: dict[Broker, list[SensorTopics]]
    down: set[Part]
    """What the journal has been told is out of order."""
    stop: threading.Event = field(default_factory=threading.Event)


class SourceLinks:
    """Ingest's loop calls these methods. The links' threads publish readings themselves, and queue all else."""

    def __init__(
        self, bus: Bus, store: Store, clock: Clock, share: Share, complain: Callable[[str, str], None]
    ) -> None:
        self._bus, self._store, self._clock, self._complain = bus, store, clock, complain
        self._sites: Directory[_SiteLinks] = Directory(store, share.owns, self._open, lambda _, links: links.stop.set())
        self._queue: queue.SimpleQueue[tuple[_SiteLinks, Availability | Trouble]] = queue.SimpleQueue()
        self._unsaved: dict[_SiteLinks, list[Availability]] = {}

    def hint(self, site: str) -> None:
        self._sites.hint(site)

    def work(self) -> bool:
        """Returns whether there are sites still to open."""
        for _ in range(self._queue.qsize()):
            links, item = self._queue.get()
            if isinstance(item, Trouble):
                self._complain(item.cause, f"site {links.site}: {item.explanation}")
            elif not links.stop.is_set():
                self._unsaved.setdefault(links, []).append(item)
        for links, controls in list(self._unsaved.items()):
            self._submit(links, controls)
            del self._unsaved[links]
        self._sites.refresh()
        return self._sites.behind

    def close(self) -> None:
        for links in self._sites.held.values():
            links.stop.set()

    def _submit(self, links: _SiteLinks, controls: list[Availability]) -> None:
        """What is down is saved in the same transaction, so that after a restart we know what there is to clear."""
        down = set(links.down)
        with self._store.writing() as connection:
            if not sites.still_there(connection, [(links.site, links.run)]):
                return
            for control in controls:
                if control.ok == ((part := (control.part, control.name)) in down):
                    down ^= {part}
                    commands.submit(connection, links.site, control)
            checkpoints.save(connection, [Checkpoint(links.site, "sources", 0, "", _PARTS.dump_json(down).decode())])
        links.down = down
        self._bus.publish(topics.refresh(links.site), "")

    def _open(self, site: Site, old: _SiteLinks | None) -> _SiteLinks | None:
        if not site.live:
            return None
        sensors = topics_by_broker(site.floorplan)
        if old and old.sensors == sensors:
            return old
        for sensor in unheard(site.floorplan):
            log.warning("site %s: a source lists %r, which is no sensor that it can hear", site.id, sensor)
        with self._store.reading() as connection:
            saved = checkpoints.load(connection, site.id, "sources")
            last = journal.head(connection, site.id) if sensors else 0
            states = {e.sensor: e.state for e in journal.latest_events(connection, site.id, LOOK_BACK, until=last)}
        links = _SiteLinks(site.id, site.run, sensors, _PARTS.validate_json(saved.body) if saved else set())
        if old:
            old.stop.set()
        left_on = [sensor for sensor, state in states.items() if state == ON]
        for broker, theirs in sensors.items():
            changes = ChangeFilter(broker.name, theirs, links.down, left_on, now=self._clock.wall)
            link = Link(broker, changes, partial(self._tell, links), self._clock)
            threading.Thread(target=link.run, args=(links.stop,), name=f"source of {site.id}", daemon=True).start()
        for part, name in sorted(links.down - _parts(sensors)):
            self._queue.put((links, Availability(part=part, name=name, ok=True)))
        return links

    def _tell(self, links: _SiteLinks, news: News | Trouble) -> None:
        if not isinstance(news, Change):
            self._queue.put((links, news))
        elif not links.stop.is_set():
            reading = Reading(state=news.state, id=secrets.token_hex(8))
            self._bus.publish(topics.readings(links.site, news.sensor), reading, qos=1)


def _parts(sensors: dict[Broker, list[SensorTopics]]) -> set[Part]:
    """All that these links can report on."""
    parts: set[Part] = {("bridge", broker.name) for broker in sensors}
    for sensor in (sensor for theirs in sensors.values() for sensor in theirs):
        parts |= {
            ("device", sensor.name),
            ("battery", sensor.name),
            ("bridge", sensor.bridge.name if sensor.bridge else ""),
        }
    return parts
