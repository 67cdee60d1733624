"""Tells a site's contacts when Hallwatch itself has stopped watching, and pings the outside heartbeat while it hasn't.

It works from memory alone, on a thread of its own, since the store may be what has failed, or hangs.
"""

import logging
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from hallwatch.floorplan.contacts import Contact
from services.notifier import notice, targets, transports
from services.notifier.delivery_pool import DeliveryPool, Job, retry_wait
from services.notifier.notice import Notice
from services.runtime.clock import Clock
from services.runtime.health import FAULTS, SILENT_SECONDS, Fault, MeshHealth
from services.store.sites import Site

log = logging.getLogger(__name__)

OUTAGE_SECONDS = 180.0 - SILENT_SECONDS
"""With the silence that makes it a fault, longer than a restart or an upgrade, and short beside the wait for a fall."""
HEARTBEAT_SECONDS = 60.0


@dataclass
class _Outgoing:
    """A notice on its way to one contact."""

    notice: Notice
    failures: int = 0
    due: float = 0.0


@dataclass
class WatchedSite:
    """A live site that has a `notify` section."""

    site: Site
    well_at: float
    """When, in elapsed time, it was last known to be watched, or else was first seen."""
    told: frozenset[str] = frozenset()
    """The contacts who believe that it is not being watched."""
    outgoing: dict[str, _Outgoing] = field(default_factory=dict)
    ping_at: float = 0.0
    ping_failure: str = ""

    def fault(self, health: MeshHealth) -> Fault | None:
        return health.fault(self.site.id, self.site.run, self.site.model)


class Watchdog:
    def __init__(self, clock: Clock, health: MeshHealth, watched: Mapping[str, WatchedSite]) -> None:
        self._clock, self._health, self._watched = clock, health, watched
        self._pool, self._pings = DeliveryPool(), DeliveryPool()
        self.unreachable: set[str] = set()
        """Sites whose alerts are not getting through. Their heartbeat stops, as the only way left to say so."""

    def check(self) -> bool:
        """One round of all the sites. Returns whether anything is under way or waiting its turn."""
        now = self._clock.elapsed()
        self._pool.collect()
        self._pings.collect()
        for watched in list(self._watched.values()):
            if (fault := watched.fault(self._health)) is None:
                watched.well_at = now
            if fault is None and watched.site.id not in self.unreachable:
                self._ping(watched, now)
            if now - watched.well_at >= OUTAGE_SECONDS if fault else watched.told or watched.outgoing:
                self._tell(watched, fault, now)
        return bool(self._pool.lanes or self._pings.lanes)

    def _after_message(self, watched: WatchedSite, label: str, message: _Outgoing, failure: str) -> None:
        if failure:
            message.failures += 1
            message.due = self._clock.elapsed() + retry_wait(message.failures)
            if message.failures == 1:
                log.warning("%s: the watchdog cannot reach %s: %s", watched.site.id, label, failure)
        else:
            watched.told = watched.told | {label} if message.notice.event == "blind" else watched.told - {label}
            watched.outgoing.pop(label, None)

    def _after_ping(self, watched: WatchedSite, failure: str) -> None:
        if failure and failure != watched.ping_failure:
            log.warning("%s: the heartbeat was not delivered: %s", watched.site.id, failure)
        watched.ping_failure = failure

    def _ping(self, watched: WatchedSite, now: float) -> None:
        url = watched.site.floorplan.notify and watched.site.floorplan.notify.heartbeat
        if url and now >= watched.ping_at:
            job = Job(transports.server_of(url), partial(transports.ping, url))
            if self._pings.send(watched.site.id, job, partial(self._after_ping, watched)):
                watched.ping_at = now + HEARTBEAT_SECONDS

    def _tell(self, watched: WatchedSite, fault: Fault | None, now: float) -> None:
        """Bring each contact's belief into line with the facts."""
        contacts = targets.contacts(watched.site.floorplan)
        watched.told = frozenset(watched.told & contacts.keys())
        present = targets.on_duty(contacts, datetime.fromtimestamp(self._clock.wall(), watched.site.floorplan.zone))
        behind = _on_call(present) - watched.told if fault else watched.told
        event = "blind" if fault else "watching"
        watched.outgoing = {k: v for k, v in watched.outgoing.items() if k in behind and v.notice.event == event}
        for label in behind:
            if label not in watched.outgoing:
                watched.outgoing[label] = _Outgoing(self._notice(watched, fault, now))
            if now >= (message := watched.outgoing[label]).due:
                job = transports.tell(contacts[label], message.notice)
                self._pool.send((watched.site.id, label), job, partial(self._after_message, watched, label, message))

    def _notice(self, watched: WatchedSite, fault: Fault | None, now: float) -> Notice:
        site, ago = watched.site, now - watched.well_at if fault else 0.0
        since = notice.local_time(site, datetime.fromtimestamp(self._clock.wall() - ago, UTC))
        if fault:
            text = f"{FAULTS[fault]} Since {since}, an emergency would raise no alert."
        else:
            text = f"Hallwatch has been working again since {since}."
        return Notice(
            key=secrets.token_hex(16),
            event="blind" if fault else "watching",
            site=site.id,
            title=notice.title(site, "not being watched" if fault else "watched again"),
            text=f"{text}\n{notice.last_movement(site, self._health.situation.get(site.id))}",
            urgency="high" if fault else "low",
            link=notice.link(site),
        )


def _on_call(contacts: Mapping[str, Contact]) -> set[str]:
    """The first contacts who take system alerts. If there are none, everybody: somebody has to know."""
    first = {
        label
        for label, contact in contacts.items()
        if not contact.after_minutes and not contact.kinds and "system" in (contact.categories or ("system",))
    }
    return first or set(contacts)
