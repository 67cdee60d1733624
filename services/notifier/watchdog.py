"""Tells a site's contacts when Hallwatch itself has stopped watching, and pings the outside heartbeat while it hasn't.

It works from memory alone, on a thread of its own, since the store may be what has failed, or hangs.
"""

import logging
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial

from hallwatch.floorplan.contacts import Contact
from services.notifier import notice, targets, transports
from services.notifier.delivery_pool import DeliveryPool, Job, retry_wait
from services.notifier.lookout import FAULTS, Fault, Lookout
from services.notifier.notice import Notice
from services.store.sites import Site

log = logging.getLogger(__name__)

OUTAGE_SECONDS = 180.0
"""Longer than a restart or an upgrade takes, and short beside the time that a fall takes to be noticed."""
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
    added: float = field(default_factory=time.monotonic)
    told: frozenset[str] = frozenset()
    """The contacts who believe that it is not being watched."""
    outgoing: dict[str, _Outgoing] = field(default_factory=dict)
    ping_at: float = 0.0
    ping_failure: str = ""


class Watchdog:
    def __init__(self, lookout: Lookout, watched: Mapping[str, WatchedSite]) -> None:
        self._lookout, self._watched = lookout, watched
        self._pool: DeliveryPool[tuple[WatchedSite, str, _Outgoing]] = DeliveryPool()
        self._pings: DeliveryPool[WatchedSite] = DeliveryPool()
        self.unreachable: set[str] = set()
        """Sites whose alerts are not getting through. Their heartbeat stops, as the only way left to say so."""

    def check(self) -> bool:
        """One round of all the sites. Returns whether anything is under way or waiting its turn."""
        now = time.monotonic()
        self._collect(now)
        for watched in list(self._watched.values()):
            fault = self._lookout.fault(watched.site.id, watched.added)
            if fault is None and watched.site.id not in self.unreachable:
                self._ping(watched, now)
            if fault.seconds >= OUTAGE_SECONDS if fault else watched.told or watched.outgoing:
                self._tell(watched, fault, now)
        return bool(self._pool or self._pings)

    def _collect(self, now: float) -> None:
        for (watched, label, message), failure in self._pool.collect():
            if failure:
                message.failures += 1
                message.due = now + retry_wait(message.failures)
                if message.failures == 1:
                    log.warning("%s: the watchdog cannot reach %s: %s", watched.site.id, label, failure)
            else:
                watched.told = watched.told | {label} if message.notice.event == "blind" else watched.told - {label}
                watched.outgoing.pop(label, None)
        for watched, failure in self._pings.collect():
            if failure and failure != watched.ping_failure:
                log.warning("%s: the heartbeat was not delivered: %s", watched.site.id, failure)
            watched.ping_failure = failure

    def _ping(self, watched: WatchedSite, now: float) -> None:
        url = watched.site.floorplan.notify and watched.site.floorplan.notify.heartbeat
        if url and now >= watched.ping_at:
            job = Job(transports.server_of(url), partial(transports.ping, url))
            if self._pings.send(watched.site.id, watched, job):
                watched.ping_at = now + HEARTBEAT_SECONDS

    def _tell(self, watched: WatchedSite, fault: Fault | None, now: float) -> None:
        """Bring each contact's belief into line with the facts."""
        contacts = targets.contacts(watched.site.floorplan)
        watched.told = frozenset(watched.told & contacts.keys())
        behind = _on_call(contacts) - watched.told if fault else watched.told
        event = "blind" if fault else "watching"
        watched.outgoing = {k: v for k, v in watched.outgoing.items() if k in behind and v.notice.event == event}
        for label in behind:
            if label not in watched.outgoing:
                watched.outgoing[label] = _Outgoing(self._notice(watched.site, fault))
            if now >= (message := watched.outgoing[label]).due:
                job = transports.tell(contacts[label], message.notice)
                self._pool.send((watched.site.id, label), (watched, label, message), job)

    def _notice(self, site: Site, fault: Fault | None) -> Notice:
        now = datetime.now(UTC)
        if fault:
            since = notice.local_time(site, now - timedelta(seconds=fault.seconds))
            unlearned = fault.part == "ingest" and site.model is None
            cause = "Hallwatch has not finished setting this home up" if unlearned else FAULTS[fault.part]
            text = f"{cause}. Since {since}, an emergency would raise no alert."
        else:
            text = f"Hallwatch has been working again since {notice.local_time(site, now)}."
        return Notice(
            key=secrets.token_hex(16),
            event="blind" if fault else "watching",
            site=site.id,
            title=notice.title(site, "not being watched" if fault else "watched again"),
            text=f"{text}\n{notice.last_movement(site, self._lookout.situation(site.id))}",
            urgency="high" if fault else "low",
        )


def _on_call(contacts: Mapping[str, Contact]) -> set[str]:
    """The first contacts who take system alerts. If there are none, everybody: somebody has to know."""
    first = {
        label
        for label, contact in contacts.items()
        if not contact.after_minutes and not contact.kinds and "system" in (contact.categories or ("system",))
    }
    return first or set(contacts)
