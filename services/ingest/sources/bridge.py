"""Keeps a link to each live site's sources, and carries what they hear into the mesh.

Each connection to somebody else's broker has a thread of its own, so that a slow or dead one holds nothing up.
"""

import logging
import queue
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from hallwatch.errors import InputError
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.wire import Bus
from services.ingest.sources.changes import Change, ChangeFilter, News, Part, SourceState
from services.ingest.sources.home_link import HomeLink
from services.ingest.sources.presets import LINK, Broker, SensorTopics, topics_by_broker, unheard
from services.runtime.clock import Clock, Timer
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

    def start(self, stop: threading.Event) -> None:
        threading.Thread(target=self._run, args=(stop,), name="source", daemon=True).start()

    def _run(self, stop: threading.Event) -> None:
        while not self._clock.sleep(self.turn(WAIT_SECONDS), unless=stop):
            pass
        self.close()

    def turn(self, timeout: float) -> float:
        """Pass on what has come, whatever goes wrong. Returns how long to wait before the next turn."""
        try:
            failure = self._listen(timeout)
        except Exception as error:
            failure = f"{self._broker.name}: {error}"
            self.close()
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

    def close(self) -> None:
        if self._bus:
            self._bus.close()
        self._bus = None


@dataclass(eq=False)
class _SiteLinks:
    """Those of one site, for as long as its sources stay the same."""

    site: str
    sensors: dict[Broker, list[SensorTopics]]
    stop: threading.Event = field(default_factory=threading.Event)


class SourceLinks:
    """Ingest's loop calls these methods. The links' threads queue their news for it, so the broker can lose none."""

    def __init__(self, bus: Bus, clock: Clock) -> None:
        self._bus, self._clock = bus, clock
        self._links: dict[str, _SiteLinks] = {}
        self.homes: dict[str, HomeLink] = {}
        """Those that dial us. They have no thread: their messages come by ingest's own session."""
        self._queue: queue.SimpleQueue[tuple[str, News | Trouble]] = queue.SimpleQueue()

    def follow(self, site: Site, known: SourceState, since: float | None) -> list[News]:
        """Link to a site's sources, which were last heard at `since`. Returns what the break has put an end to."""
        sensors = topics_by_broker(site.floorplan)
        if site.id in self._links and self._links[site.id].sensors == sensors:
            return []
        for sensor in unheard(site.floorplan):
            log.warning("site %s: a source lists %r, which is no sensor that it can hear", site.id, sensor)
        self.stop(site.id)
        links = self._links[site.id] = _SiteLinks(site.id, sensors)
        ended: list[News] = []
        for broker, theirs in sensors.items():
            if broker == LINK:
                home = self.homes[site.id] = HomeLink(theirs, known, self._clock, since)
                ended += home.changes.news()
                continue
            changes = ChangeFilter(broker.name, theirs, known, self._clock, since)
            ended += changes.news()
            Link(broker, changes, partial(self._tell, links), self._clock).start(links.stop)
        gone = (out for out in known.down if (out.part, out.name) not in _parts(sensors))
        return [*ended, *(out.model_copy(update={"ok": True}) for out in gone)]

    def news(self) -> Iterator[tuple[str, News | Trouble]]:
        """Each with its site."""
        return (self._queue.get() for _ in range(self._queue.qsize()))

    def stop(self, site: str) -> None:
        self.homes.pop(site, None)
        if links := self._links.pop(site, None):
            links.stop.set()

    def close(self) -> None:
        for site in list(self._links):
            self.stop(site)

    def _tell(self, links: _SiteLinks, news: News | Trouble) -> None:
        if not links.stop.is_set():
            self._queue.put((links.site, news))
            if isinstance(news, Change):
                self._bus.publish(topics.readings(links.site, topics.WAKE), "")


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
