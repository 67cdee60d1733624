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
from services.notifier import errands, notice, targets, web
from services.notifier.couriers import Couriers, Errand, retry_wait
from services.notifier.lookout import FAULTS, Fault, Lookout
from services.notifier.notice import Notice
from services.store.sites import Site

log = logging.getLogger(__name__)

OUTAGE_SECONDS = 180.0
"""Longer than a restart or an upgrade takes, and short beside the time that a fall takes to be noticed."""
HEARTBEAT_SECONDS = 60.0


@dataclass
class _Telling:
    """A notice on its way to one contact."""

    notice: Notice
    failures: int = 0
    due: float = 0.0


@dataclass
class Ward:
    """A live site that has a `notify` section."""

    site: Site
    added: float = field(default_factory=time.monotonic)
    told: frozenset[str] = frozenset()
    """The contacts who believe that it is not being watched."""
    tellings: dict[str, _Telling] = field(default_factory=dict)
    ping_at: float = 0.0
    ping_failure: str = ""


class Watchdog:
    def __init__(self, lookout: Lookout, wards: Mapping[str, Ward]) -> None:
        self._lookout, self._wards = lookout, wards
        self._couriers: Couriers[tuple[Ward, str, _Telling]] = Couriers()
        self._pings: Couriers[Ward] = Couriers()
        self.unreachable: set[str] = set()
        """Sites whose alerts are not getting through. Their heartbeat stops, as the only way left to say so."""

    def check(self) -> bool:
        """One round of all the sites. Returns whether anything is under way or waiting its turn."""
        now = time.monotonic()
        self._collect(now)
        for ward in list(self._wards.values()):
            fault = self._lookout.fault(ward.site.id, ward.added)
            if fault is None and ward.site.id not in self.unreachable:
                self._ping(ward, now)
            if fault.seconds >= OUTAGE_SECONDS if fault else ward.told or ward.tellings:
                self._tell(ward, fault, now)
        return bool(self._couriers or self._pings)

    def _collect(self, now: float) -> None:
        for (ward, label, telling), failure in self._couriers.collect():
            if failure:
                telling.failures += 1
                telling.due = now + retry_wait(telling.failures)
                if telling.failures == 1:
                    log.warning("%s: the watchdog cannot reach %s: %s", ward.site.id, label, failure)
            else:
                ward.told = ward.told | {label} if telling.notice.event == "blind" else ward.told - {label}
                ward.tellings.pop(label, None)
        for ward, failure in self._pings.collect():
            if failure and failure != ward.ping_failure:
                log.warning("%s: the heartbeat was not delivered: %s", ward.site.id, failure)
            ward.ping_failure = failure

    def _ping(self, ward: Ward, now: float) -> None:
        url = ward.site.floorplan.notify and ward.site.floorplan.notify.heartbeat
        if url and now >= ward.ping_at:
            errand = Errand(errands.server_of(url), partial(web.ping, url))
            if self._pings.send(ward.site.id, ward, errand):
                ward.ping_at = now + HEARTBEAT_SECONDS

    def _tell(self, ward: Ward, fault: Fault | None, now: float) -> None:
        """Bring each contact's belief into line with the facts."""
        contacts = targets.contacts(ward.site.floorplan)
        ward.told = frozenset(ward.told & contacts.keys())
        behind = _on_call(contacts) - ward.told if fault else ward.told
        event = "blind" if fault else "watching"
        ward.tellings = {k: v for k, v in ward.tellings.items() if k in behind and v.notice.event == event}
        for label in behind:
            if label not in ward.tellings:
                ward.tellings[label] = _Telling(self._word(ward.site, fault))
            if now >= (telling := ward.tellings[label]).due:
                errand = errands.tell(contacts[label], telling.notice)
                self._couriers.send((ward.site.id, label), (ward, label, telling), errand)

    def _word(self, site: Site, fault: Fault | None) -> Notice:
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
