"""Keeps a link to each live site's sources, and carries what they hear into the mesh."""

import logging
import queue
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from pydantic import TypeAdapter

from hallwatch.events import ON
from hallwatch.messages.controls import Availability
from services.bus import topics
from services.bus.payloads import Reading
from services.bus.share import Share
from services.bus.wire import Bus
from services.ingest.sources.edges import Change, Edges, News, Part
from services.ingest.sources.link import Trouble, listen
from services.ingest.sources.presets import Broker, Tap, taps_by_broker, unheard
from services.store import checkpoints, commands, journal, sites
from services.store.checkpoints import Checkpoint
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

log = logging.getLogger(__name__)

LOOK_BACK = 1000
"""Readings searched at a start for sensors that were left on: some hours of a busy home."""

_PARTS = TypeAdapter(set[Part])


@dataclass(eq=False)
class _Links:
    """Those of one site, for as long as its sources stay the same."""

    site: str
    run: str
    taps: dict[Broker, list[Tap]]
    down: set[Part]
    """What the journal has been told is out of order."""
    stop: threading.Event = field(default_factory=threading.Event)


class Bridges:
    """Ingest's loop calls these methods. The links' threads publish readings themselves, and queue all else."""

    def __init__(self, bus: Bus, store: Store, share: Share, complain: Callable[[str, str], None]) -> None:
        self._bus, self._store, self._complain = bus, store, complain
        self._sites: Directory[_Links] = Directory(store, share.owns, self._open, lambda _, links: links.stop.set())
        self._queue: queue.SimpleQueue[tuple[_Links, Availability | Trouble]] = queue.SimpleQueue()
        self._unsaved: dict[_Links, list[Availability]] = {}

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

    def _submit(self, links: _Links, controls: list[Availability]) -> None:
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

    def _open(self, site: Site, old: _Links | None) -> _Links | None:
        if not site.live:
            return None
        taps = taps_by_broker(site.floorplan)
        if old and old.taps == taps:
            return old
        for sensor in unheard(site.floorplan):
            log.warning("site %s: a source lists %r, which is no sensor that it can hear", site.id, sensor)
        with self._store.reading() as connection:
            saved = checkpoints.load(connection, site.id, "sources")
            last = journal.head(connection, site.id) if taps else 0
            states = {e.sensor: e.state for e in journal.latest_events(connection, site.id, LOOK_BACK, until=last)}
        links = _Links(site.id, site.run, taps, _PARTS.validate_json(saved.body) if saved else set())
        if old:
            old.stop.set()
        lit = [sensor for sensor, state in states.items() if state == ON]
        for broker, theirs in taps.items():
            arguments = broker, Edges(broker.name, theirs, links.down, lit), partial(self._tell, links), links.stop
            threading.Thread(target=listen, args=arguments, name=f"source of {site.id}", daemon=True).start()
        for part, name in sorted(links.down - _parts(taps)):
            self._queue.put((links, Availability(part=part, name=name, ok=True)))
        return links

    def _tell(self, links: _Links, news: News | Trouble) -> None:
        if not isinstance(news, Change):
            self._queue.put((links, news))
        elif not links.stop.is_set():
            reading = Reading(state=news.state, id=secrets.token_hex(8))
            self._bus.publish(topics.readings(links.site, news.sensor), reading, qos=1)


def _parts(taps: dict[Broker, list[Tap]]) -> set[Part]:
    """All that these links can report on."""
    parts: set[Part] = {("bridge", broker.name) for broker in taps}
    for tap in (tap for theirs in taps.values() for tap in theirs):
        parts |= {("device", tap.sensor), ("battery", tap.sensor), ("bridge", tap.gate.name if tap.gate else "")}
    return parts
