"""Follows a test alert down the whole path. It only looks in the store, so it needs no broker of its own."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from sqlalchemy import Connection

from hallwatch.errors import InputError
from hallwatch.messages.aadp import Step
from hallwatch.messages.alert import Alert
from hallwatch.messages.controls import Drill
from hallwatch.messages.question import STEPS, Question
from hallwatch.wording import duration
from services.notifier import targets, transports
from services.runtime.clock import Timer
from services.store import alerts, audit, commands, database, journal, outbox, questions
from services.store.accounts import OWNER
from services.store.database import Store
from services.store.outbox import Delivery
from services.store.sites import Site

LOOK_SECONDS = 0.1
ATTEMPTS = 3
"""A target that has failed this often is reported. The notifier goes on trying while the test alert is open."""
RECENT_ALERTS = 20

Found = TypeVar("Found")


class Leg(NamedTuple):
    outcome: Literal["ok", "waiting", "FAILED"]
    name: str
    detail: str


def run_drill(store: Store, site: Site, patience: float, *, everyone: bool) -> Iterator[Leg]:
    """Each leg gets `patience` seconds. `everyone` brings the escalation forward to now."""
    if not site.live:
        raise InputError(f"{site.id!r} is a replay; a drill is for a live site")
    with store.writing() as connection:
        head = journal.head(connection, site.id)
        commands.submit(connection, site.id, Drill())
        audit.record(connection, OWNER.name, "drill", site.id)
    if not (step := _wait(store, patience, partial(_entry, site.id, head))):
        _withdraw(store, site.id)
        why = "is `hallwatch up` running?" if site.model else "the site has no model yet"
        yield Leg("FAILED", "journal", f"ingest did not take the drill in {patience:g} s; {why}")
        return
    yield Leg("ok", "journal", f"entry {step.seq}")
    if not (alert := _wait(store, patience, partial(_alert, site.id, step))):
        yield Leg("FAILED", "alert", f"the monitor raised none in {patience:g} s; is it running, and the broker?")
        return
    yield Leg("ok", "alert", alert.id)
    if not _wait(store, patience, partial(_fanned_out, alert)):
        yield Leg("FAILED", "notifier", f"it did not take the alert in {patience:g} s; is it running?")
        return
    if everyone:
        with store.writing() as connection:
            outbox.hasten_escalation(connection, site.id, alert.id, store.clock.wall())
    _wait(store, patience, partial(_settled, alert))
    with store.reading() as connection:
        rows = [row for row in outbox.about(connection, site.id, alert.id) if row.purpose != "update"]
    faults = transports.unusable(site.floorplan)
    yield from (_leg(row, faults.pop(row.target, ""), store.clock.wall()) for row in rows)
    yield from (Leg("FAILED", label, cause) for label, cause in faults.items())
    if not (targets.contacts(site.floorplan) or targets.home_assistant(site)):
        yield Leg("FAILED", "contacts", "nobody is told: the floorplan has no contact under `notify`")
    if site.floorplan.check_in:
        yield from _question_legs(store, site, step, patience)


def _question_legs(store: Store, site: Site, step: Step, patience: float) -> Iterator[Leg]:
    """The question is stored and fanned out with the test alert, so its deliveries are there by now."""
    with store.reading() as connection:
        recent = questions.latest(connection, site.id, len(STEPS))
    question = next((one for one in recent if one.test and one.time.timestamp() > step.time - 0.001), None)
    if question is None:
        yield Leg("waiting", "question", "none was asked, since a check-in is under way")
        return
    _wait(store, patience, partial(_settled, question))
    with store.reading() as connection:
        rows = outbox.about(connection, site.id, question.id)
    yield from (_leg(row._replace(target=f"question, by {row.target}"), "", store.clock.wall()) for row in rows)
    if not rows:
        yield Leg("FAILED", "question", "nothing plays it: the floorplan has no response with `when: asks`")


def _wait(store: Store, patience: float, look: Callable[[Connection], Found]) -> Found:
    deadline = Timer(store.clock, patience, started=True)
    while True:
        with store.reading() as connection:
            found = look(connection)
        if found or deadline.due:
            return found
        store.clock.sleep(LOOK_SECONDS)


def _entry(site: str, after: int, connection: Connection) -> Step | None:
    return next((step for step in journal.steps(connection, site, after=after) if step.control == Drill()), None)


def _alert(site: str, step: Step, connection: Connection) -> Alert | None:
    drills = (alert for alert in alerts.latest(connection, site, RECENT_ALERTS) if alert.kind == "drill")
    return next((alert for alert in drills if alert.time.timestamp() > step.time - 0.001), None)


def _fanned_out(alert: Alert, connection: Connection) -> bool:
    return all(change.alert != alert for change in alerts.not_yet(connection, "notified"))


def _withdraw(store: Store, site: str) -> None:
    """Or it would ring whenever the mesh next started."""
    with store.writing() as connection:
        waiting = commands.waiting(connection)
        commands.done(connection, [number for number, *command in waiting if command == [site, Drill()]])


def _is_for_later(row: Delivery, now: float) -> bool:
    return row.state == "pending" and not row.attempts and row.due > max(row.created, now)


def _settled(subject: Alert | Question, connection: Connection) -> bool:
    pending = (row for row in outbox.about(connection, subject.site, subject.id) if row.state == "pending")
    return all(row.attempts >= ATTEMPTS or _is_for_later(row, database.now(connection)) for row in pending)


def _leg(row: Delivery, fault: str, now: float) -> Leg:
    if row.state in ("sent", "answered"):
        return Leg("ok", row.target, "delivered" + (f" at attempt {row.attempts}" if row.attempts > 1 else ""))
    if fault:
        return Leg("FAILED", row.target, fault)
    if _is_for_later(row, now):
        wait = duration(row.due - row.created)
        return Leg("waiting", row.target, f"is told after {wait}, unless the test alert is acknowledged")
    if row.state == "dropped":
        return Leg("waiting", row.target, f"was not told: {row.note}")
    return Leg("FAILED", row.target, row.note or "no answer yet")
