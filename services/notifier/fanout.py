"""Turns each stored change to an alert, step of a check-in and daily summary into deliveries."""

import json
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from functools import cache, partial

from sqlalchemy import Connection

from hallwatch.floorplan.contacts import HOME_ASSISTANT, Target
from hallwatch.messages.alert import NEWS, SEVERITIES, Alert
from hallwatch.messages.question import Question
from services.notifier import targets
from services.store import alerts, database, outbox, questions, sites
from services.store.database import Store
from services.store.outbox import Purpose
from services.store.sites import Site

BATCH = 50
"""Changes in one transaction, so that a backlog doesn't keep ingest from the write lock."""
SUMMARY_DAYS = 2
"""A day's summary is written the next noon. One older than this is from a backlog, and is left to the page."""

Planned = tuple[Purpose, str, float]
"""A delivery's purpose, its target's label, and the seconds that it waits."""


def fan_out(store: Store, owns: Callable[[str], bool], now: float) -> bool:
    """Adds deliveries and marks their causes in one transaction. Returns whether there was anything to do."""
    with store.reading() as connection:
        if not any(_news(connection, owns)):
            return False
    with store.writing() as connection:
        changes, steps, days = _news(connection, owns)
        find = cache(partial(sites.find, connection))
        for _, alert in changes:
            if (site := find(alert.site)) and site.notify:
                for purpose, target, wait in _plan(connection, site, alert, now):
                    outbox.add(connection, site.id, alert.id, purpose, target, alert.model_dump_json(), now, wait)
                if alert.status != "open":
                    outbox.call_off_escalation(connection, site.id, alert.id, f"the alert was {alert.status}")
        for _, step in steps:
            for label in (
                targets.players(connection, site, step, store.clock.wall()) if (site := find(step.site)) else ()
            ):
                outbox.add(connection, step.site, step.id, "question", label, step.model_dump_json(), now, 0)
        today = datetime.fromtimestamp(store.clock.wall(), UTC).date()
        for name, day, body in days:
            if (today - date.fromisoformat(day)).days <= SUMMARY_DAYS and (site := find(name)) and site.notify:
                for label, contact in targets.contacts(site.floorplan).items():
                    if contact.summary or (contact.wants_news and json.loads(body).get("changes")):
                        outbox.add(connection, name, day, "summary", label, body, now, 0)
        alerts.mark(connection, "notified", [change.number for change in changes])
        questions.mark_notified(connection, (number for number, _ in steps))
        outbox.mark_summaries(connection, days)
    return True


def _news(
    connection: Connection, owns: Callable[[str], bool]
) -> tuple[list[alerts.Change], list[tuple[int, Question]], list[tuple[str, str, str]]]:
    changes = [change for change in alerts.not_yet(connection, "notified") if owns(change.alert.site)]
    steps = [(number, step) for number, step in questions.not_notified(connection) if owns(step.site)]
    return changes[:BATCH], steps[:BATCH], [day for day in outbox.new_summaries(connection) if owns(day[0])][:BATCH]


def _plan(connection: Connection, site: Site, alert: Alert, now: float) -> Iterator[Planned]:
    before = outbox.revision_before(connection, alert) if alert.revision else None
    if alert.kind in NEWS:
        if not alert.revision:
            yield from (("alert", label, 0) for label, it in targets.contacts(site.floorplan).items() if it.wants_news)
    elif alert.status != "resolved" and (not before or _gravity(alert) > _gravity(before) or _reopens(alert, before)):
        yield from _ring(connection, site, alert, before, now)
    elif before and alert.status != before.status:
        told = {row.target for row in outbox.about(connection, site.id, alert.id) if row.purpose in outbox.RINGING}
        for label, contact in targets.contacts(site.floorplan).items():
            if contact.updates and label in told:
                yield "update", label, 0
    for label, response in targets.responses(site.floorplan).items():
        if _begins(response, alert, before) if response.when == "opens" else _ends(response, alert, before):
            yield "response", label, 0


def _ring(connection: Connection, site: Site, alert: Alert, before: Alert | None, now: float) -> Iterator[Planned]:
    rows = outbox.about(connection, site.id, alert.id) if before else []
    involved = {row.target for row in rows if row.purpose in outbox.RINGING and row.state != "dropped"}
    purpose: Purpose = "graver" if before else "alert"
    if before and _reopens(alert, before) and _gravity(alert) <= _gravity(before):
        # The chain starts again from the top, and whoever said that they would see to it hears at once too.
        purpose, involved = "reminder", involved & {before.evidence.get("by")}
    waiting = {row.target: row for row in rows if row.purpose == "escalation" and row.state == "pending"}
    local = datetime.fromtimestamp(database.now(connection), site.floorplan.zone)
    for label, wait in targets.waits(targets.contacts(site.floorplan), alert, local).items():
        if label in waiting:
            outbox.change(connection, waiting[label].number, due=min(waiting[label].due, now + wait))
        elif wait and label not in involved:
            yield "escalation", label, wait
        else:
            yield purpose, label, 0
    if targets.home_assistant(site):
        yield "event", HOME_ASSISTANT, 0


def _reopens(alert: Alert, before: Alert) -> bool:
    return alert.status == "open" and (before.status != "open" or alert.reminders > before.reminders)


def _gravity(alert: Alert) -> int:
    return SEVERITIES.index(alert.severity)


def _begins(target: Target, alert: Alert, before: Alert | None) -> bool:
    return alert.status != "resolved" and target.wants(alert) and not (before and target.wants(before))


def _ends(target: Target, alert: Alert, before: Alert | None) -> bool:
    return alert.status == "resolved" and target.wants(alert) and not (before and before.status == "resolved")
