"""Sends what is due in the outbox, if it is still worth sending, and records how that went."""

import logging
from collections import Counter
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import Connection

from hallwatch.floorplan.contacts import HOME_ASSISTANT, Response
from hallwatch.messages.alert import NEWS, Alert
from hallwatch.messages.question import Question
from hallwatch.routines.summary import DailySummary
from hallwatch.units import DAY, HOUR
from services.bus.wire import Bus
from services.notifier import home_assistant, notice, targets, transports
from services.notifier.delivery_pool import DeliveryPool, Job, cause_of, retry_wait
from services.runtime.clock import Clock, Timer
from services.runtime.health import MeshHealth
from services.runtime.share import Share
from services.store import alerts, outbox, sites
from services.store.database import Store
from services.store.outbox import Delivery
from services.store.sites import Site

log = logging.getLogger(__name__)

STALE_SECONDS = 6 * HOUR
"""An alert that ended before it could be sent is told, quietly and as over, for this long: about a night's outage."""
GIVE_UP_SECONDS = DAY
"""Retries end after this, except for an alert that is still open."""
ENDS_BY_THE_CLOCK = ("drill", "downtime", "clock_stepped")
"""That these have ended is no news."""
ANSWER_SECONDS = 2.0
"""A server that is well has answered by then."""
RULED = ("response", "question")
"""The purposes whose targets are responses."""
GONE = "the floorplan no longer has this target"


class _Attempt(NamedTuple):
    row: Delivery
    """With the body as it was told."""
    needed: bool
    """Somebody is still needed, so it is never given up on."""


class _NotNeededError(Exception):
    """Says why a delivery is dropped."""


class Dispatcher:
    def __init__(self, store: Store, mesh: Bus, clock: Clock, share: Share, health: MeshHealth, counts: Counter[str]):
        self._clock = clock
        self._store, self._mesh, self._share, self._health, self._counts = store, mesh, share, health, counts
        self._pool = DeliveryPool()
        self._unrecorded: dict[int, dict[str, object]] = {}
        """Kept until the store has taken them, so that nothing is sent twice while it can't be written."""
        self._queued: dict[int, str] = {}
        """The servers that deliveries wait for, to save preparing them again at each turn."""
        self._awaiting = Timer(clock, ANSWER_SECONDS)
        self.replaying = False
        """A replay's delivery has been sent, which no restart would retry."""

    @property
    def under_way(self) -> bool:
        return bool(self._pool.lanes or self._unrecorded)

    @property
    def crowded(self) -> bool:
        """Some deliveries wait only for a free thread."""
        return bool(self._queued)

    @property
    def just_sent(self) -> bool:
        """An answer is due any moment. Until it is recorded, a notifier that took over would send that again."""
        return bool(self._pool.lanes) and not self._awaiting.due

    def collect(self) -> bool:
        """Take in the attempts that have ended. Returns whether there is anything to record."""
        self._pool.collect()
        return bool(self._unrecorded)

    def record(self) -> bool:
        """Returns whether there was anything to store."""
        if not self._unrecorded:
            return False
        with self._store.writing() as connection:
            for number, columns in self._unrecorded.items():
                outbox.change(connection, number, **columns)
        self._unrecorded.clear()
        return True

    def send_due(self, now: float) -> None:
        queued, self._queued = self._queued, {}
        with self._store.reading() as connection:
            find = cache(partial(sites.find, connection))
            for number in outbox.due(connection, now):
                if number in queued and not self._pool.has_room(queued[number]):
                    self._queued[number] = queued[number]
                elif number not in self._unrecorded:
                    row = outbox.find(connection, number)
                    if row and row.state == "pending" and self._share.owns(row.site):
                        self._send(connection, find(row.site), row)

    def _send(self, connection: Connection, site: Site | None, row: Delivery) -> None:
        if (lane := _lane(site, row)) in self._pool.lanes:
            return
        contact = targets.contacts(site.floorplan).get(row.target) if site and row.purpose not in RULED else None
        if contact and not self._pool.has_room(server := transports.server_of(contact.address)):
            self._queued[row.number] = server
            return
        try:
            attempt, job = self._prepare(connection, site, row)
        except _NotNeededError as why:
            self._unrecorded[row.number] = {"state": "dropped", "note": str(why)}
        except Exception as error:  # One delivery that can't be made must not hold up the rest.
            self._note(_Attempt(row, needed=False), cause_of(error))
        else:
            if not self._pool.send(lane, job, partial(self._note, attempt)):
                self._queued[row.number] = job.server
            elif not row.attempts:
                self._awaiting.start()

    def _note(self, attempt: _Attempt, failure: str) -> None:
        row, count, now = attempt.row, attempt.row.attempts + 1, self._clock.wall()
        columns: dict[str, object] = {"attempts": count, "note": failure}
        if not failure:
            columns |= {"state": "sent", "body": row.body}
        elif attempt.needed or now < row.created + GIVE_UP_SECONDS:
            columns["due"] = now + retry_wait(count)
        else:
            columns["state"] = "failed"
        self._unrecorded[row.number] = columns
        self._counts["undelivered" if failure else "delivered"] += 1
        if failure and count & (count - 1) == 0:
            log.warning("%s: not delivered to %s: %s (attempt %d)", row.site, row.target, failure, count)

    def _prepare(self, connection: Connection, site: Site | None, row: Delivery) -> tuple[_Attempt, Job]:
        if site is None or not site.notify:
            raise _NotNeededError("the site notifies nobody")
        if row.purpose == "question":
            return _Attempt(row, needed=False), self._play(connection, site, row)
        self.replaying |= not site.live
        contact = targets.contacts(site.floorplan).get(row.target)
        if row.purpose == "summary" and contact:
            summary = notice.about_day(site, row.key, DailySummary.model_validate_json(row.body))
            return _Attempt(row, needed=False), transports.tell(contact, summary)
        if row.purpose == "summary":
            raise _NotNeededError(GONE)
        planned = row.alert
        current = alerts.find(connection, site.id, row.subject) or planned
        alert = current if site.live else planned  # A fast replay would otherwise have only ended alerts to tell.
        if why := _why_not(connection, site, row, alert, self._store.clock.wall()):
            raise _NotNeededError(why)
        told = planned if row.purpose in ("response", "event") else alert
        words = notice.about_alert(site, row.key, row.purpose, told, self._health.situation.get(site.id))
        attempt = _Attempt(row._replace(body=told.model_dump_json()), needed=site.live and current.status == "open")
        if row.purpose == "response":
            return attempt, transports.respond(_response(site, row, planned), site.floorplan, words, self._mesh)
        if row.purpose == "event" and (section := targets.home_assistant(site)):
            address = targets.own_broker(site.floorplan, section.broker)
            return attempt, transports.publish(
                address, home_assistant.topic(site.id, "alert"), home_assistant.event(words)
            )
        if row.purpose == "event" or contact is None:
            raise _NotNeededError(GONE)
        return attempt, transports.tell(contact, words)

    def _play(self, connection: Connection, site: Site, row: Delivery) -> Job:
        question = Question.model_validate_json(row.body)
        if targets.is_too_late(connection, question, self._store.clock.wall()):
            raise _NotNeededError("the time to answer had passed")
        words = notice.about_question(site, row.key, question)
        if rule := targets.rules_for(site, question).get(row.target):
            return transports.respond(rule, site.floorplan, words, self._mesh)
        if row.target != HOME_ASSISTANT or not (section := targets.home_assistant(site)):
            raise _NotNeededError(GONE)
        address = targets.own_broker(site.floorplan, section.broker)
        return transports.publish(address, home_assistant.topic(site.id, "question"), home_assistant.event(words))


def _lane(site: Site | None, row: Delivery) -> tuple[str | None, ...]:
    """The rules for one device share a lane, so that its "off" never overtakes its "on"."""
    if site and row.purpose in RULED and (rule := targets.responses(site.floorplan).get(row.target)):
        return row.site, *rule.device
    return row.site, row.target


def _response(site: Site, row: Delivery, planned: Alert) -> Response:
    """The floorplan may have been edited since, and another rule may have this one's number."""
    response = targets.responses(site.floorplan).get(row.target)
    if not response or not response.wants(planned) or (response.when == "ends") != (planned.status == "resolved"):
        raise _NotNeededError(GONE)
    return response


def _why_not(connection: Connection, site: Site, row: Delivery, alert: Alert, now: float) -> str:
    """Why events have overtaken a delivery, if they have."""
    over = alert.status == "resolved"
    stale = site.live and over and now - (alert.updated or alert.time).timestamp() > STALE_SECONDS
    sent = [other for other in outbox.about(connection, site.id, alert.id) if other.state in ("sent", "answered")]
    if row.purpose in ("response", "event"):
        if row.alert.status != "resolved":
            return "the alert had ended" if over else ""
        undoes = any(other.purpose == "response" for other in sent)
        return "the alert ended long ago" if stale and not undoes else ""
    if alert.kind in NEWS:
        return "it is old news" if stale else ""
    if row.purpose == "escalation" and alert.status != "open":
        return f"the alert was {alert.status}"
    if row.purpose == "update" and alert.status == "open":
        return "the alert was open again"
    if stale or (over and alert.kind in ENDS_BY_THE_CLOCK):
        return "the alert ended long ago" if stale else "the alert had ended"
    heard = [
        (other.alert.status, other.alert.reminders)
        for other in sent
        if other.target == row.target and other.purpose in (*outbox.RINGING, "update")
    ]
    if row.purpose == "update" and not heard:
        return "this contact had not been told of the alert"
    knew = (row.purpose == "update" or over) and (alert.status, alert.reminders) in heard
    return "this contact already knew" if knew else ""
