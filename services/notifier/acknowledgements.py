"""Acknowledging from a phone. An ntfy message's button posts its key to a second topic, which we read.

Every connection goes outwards, and there is none while no alert is open.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from hallwatch.errors import InputError
from hallwatch.messages.controls import Feedback
from hallwatch.units import HOUR
from services.bus import topics
from services.bus.wire import Bus
from services.notifier import push, targets, transports
from services.notifier.delivery_pool import DeliveryPool, Job, UndeliveredError
from services.runtime.clock import Clock, Timer
from services.runtime.share import Share
from services.store import audit, commands, outbox, sites
from services.store.database import Store
from services.store.outbox import Delivery


def acknowledge(connection: Connection, site: str, alert: str, by: str) -> None:
    """The escalation stops at once, without waiting for the monitor to have heard."""
    commands.submit(connection, site, Feedback(alert=alert, action="acknowledge", by=by))
    outbox.call_off_escalation(connection, site, alert, "the alert was acknowledged")
    audit.record(connection, by, "acknowledge", site, alert)


log = logging.getLogger(__name__)

POLL_SECONDS = 15.0
"""ntfy allows an address one request every 5 s by default, and our alerts need their share of that."""
EAGER_SECONDS = HOUR
LAZY_ROUNDS = 8
"""A low battery can stay open for weeks, so after the first hour its button is looked at in one round of these."""
TOPICS_PER_POLL = 50
MAX_BYTES = 1 << 20
"""Of one answer. A real one is some hundreds of bytes."""


Buttons = dict[tuple[str, str], Delivery]
"""By topic and key: a key counts only on the topic that its own button posts to."""


class AcknowledgementPoller:
    def __init__(self, store: Store, bus: Bus, clock: Clock, share: Share) -> None:
        self._store, self._bus, self._clock, self._share = store, bus, clock, share
        self._pool = DeliveryPool()
        self._polling = Timer(clock, POLL_SECONDS)
        self._rounds = 0
        self._failures: dict[push.Ntfy, str] = {}

    def turn(self) -> None:
        self._pool.collect()
        if not self._polling.restart_if_due():
            return
        for server, buttons in self._waiting().items():
            self._pool.send(server, Job(server.base, partial(self._poll, server, buttons)), partial(self._note, server))
        self._rounds += 1

    def _note(self, server: push.Ntfy, failure: str) -> None:
        if failure and failure != self._failures.get(server):
            log.warning("acknowledgements cannot be read from %s: %s", server.base, failure)
        self._failures[server] = failure

    def _waiting(self) -> dict[push.Ntfy, Buttons]:
        since = self._clock.wall() - EAGER_SECONDS if self._rounds % LAZY_ROUNDS else 0.0
        servers: dict[push.Ntfy, Buttons] = defaultdict(dict)
        with self._store.reading() as connection:
            for row in outbox.unanswered(connection):
                site = sites.find(connection, row.site) if row.due > since and self._share.owns(row.site) else None
                contact = targets.contacts(site.floorplan).get(row.target) if site else None
                with suppress(InputError):  # The URL has been changed for a wrong one, which is reported elsewhere.
                    if contact and contact.url and (reply := push.reply_topic(push.load(contact.url))):
                        servers[reply[0]][reply[1], row.key] = row
        return servers

    def _poll(self, server: push.Ntfy, buttons: Buttons) -> None:
        for posted in _read(server, sorted({topic for topic, _ in buttons})):
            if row := buttons.pop(posted, None):
                self._acknowledge(row)

    def _acknowledge(self, row: Delivery) -> None:
        with self._store.writing() as connection:
            outbox.change(connection, row.number, state="answered")
            acknowledge(connection, row.site, row.subject, row.target)
        self._bus.publish(topics.refresh(row.site), "")


def _read(server: push.Ntfy, names: list[str]) -> Iterator[tuple[str, str]]:
    """The topic and the text of every message that the server still holds, so a restart misses none."""
    headers = {"Authorization": f"Bearer {server.token}"} if server.token else {}
    for start in range(0, len(names), TOPICS_PER_POLL):
        url = f"{server.base}/{','.join(names[start : start + TOPICS_PER_POLL])}/json?poll=1"
        body = b""
        with transports.request("GET", url, verify=server.verify, auth=server.login, headers=headers) as answer:
            for chunk in answer.iter_bytes():
                if len(body := body + chunk) > MAX_BYTES:
                    raise UndeliveredError("the topic is flooded")
        try:
            messages = [json.loads(line) for line in body.splitlines()]
        except ValueError:
            raise UndeliveredError("the answer is not ntfy's") from None
        yield from ((message.get("topic"), message.get("message")) for message in messages)
