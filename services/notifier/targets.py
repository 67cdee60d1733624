"""A site's contacts, responses and own broker: who is told when, and which devices play each step of a check-in.

Hours on duty change the order in which people hear of an alert, never whether anybody does.
"""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import HOME_ASSISTANT, Contact, HomeAssistant, Response, by_label
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.alert import Alert
from hallwatch.messages.question import Question
from services.bus.address import Address
from services.store import outbox, questions
from services.store.sites import Site


def contacts(plan: Floorplan) -> dict[str, Contact]:
    return by_label(plan.notify.contacts if plan.notify else (), "contact")


def responses(plan: Floorplan) -> dict[str, Response]:
    return by_label(plan.responses, "response")


def home_assistant(site: Site) -> HomeAssistant | None:
    """A replay is no device."""
    notify = site.floorplan.notify
    return notify.home_assistant if notify and site.live and site.notify else None


def own_broker(plan: Floorplan, url: str | None) -> Address:
    """The user's broker: the one given, or else the first source's. A source's authority serves for its server."""
    sources = [Address.parse(source.broker, source.ca_file) for source in plan.sources if not source.linked]
    if url:
        given = Address.parse(url)
        return replace(given, ca_file=next((one.ca_file for one in sources if str(one) == str(given)), None))
    if not sources:
        raise InputError("it needs a `broker`, since the floorplan has no `sources` to take one from")
    return sources[0]


LAST_RESORT_SECONDS = 600.0
"""What the last person on duty gets to answer an urgent alert, before those who are off duty are disturbed."""


def on_duty(contacts: Mapping[str, Contact], now: datetime) -> dict[str, Contact]:
    """At a local time that nobody covers, everybody is."""
    return {label: contact for label, contact in contacts.items() if not contact.off_duty_for(now)} or dict(contacts)


def waits(contacts: Mapping[str, Contact], alert: Alert, now: datetime) -> dict[str, float]:
    """For each contact who wants the alert, the seconds that it may go unanswered before they are told.

    Those on duty move up to fill the places of those who are not. The others hear when their duty begins, or sooner
    if the alert is urgent and nobody on duty has answered.
    """
    wanting = {label: contact for label, contact in contacts.items() if contact.wants(alert)}
    if not wanting:
        return {}
    stated = {label: contact.after_minutes * 60 for label, contact in wanting.items()}
    present = {label: stated[label] for label in on_duty(wanting, now)}
    gained = min(present.values()) - min(stated.values())
    last_resort = max(present.values()) - gained + LAST_RESORT_SECONDS

    def wait(label: str) -> float:
        if label in present:
            return stated[label] - gained
        back = max(wanting[label].off_duty_for(now), stated[label])
        return min(back, max(last_resort, stated[label])) if alert.severity in ("high", "critical") else back

    return {label: wait(label) for label in wanting}


def rules_for(site: Site, question: Question) -> dict[str, Response]:
    """A device with no firmer question of its own plays the first one again."""
    rules = responses(site.floorplan)
    firmer = {rule.device for rule in rules.values() if rule.when == "asks_again"}

    def plays(rule: Response) -> bool:
        if question.step == "asked_again":
            return rule.when == "asks_again" or (rule.when == "asks" and rule.device not in firmer)
        return rule.when == ("asks" if question.step == "asked" else "stops_asking")

    return {label: rule for label, rule in rules.items() if plays(rule)}


def players(connection: Connection, site: Site, question: Question, now: float) -> list[str]:
    """The targets' labels. A replay makes no sound in anybody's home, and what was never started isn't stopped."""
    is_started = question.status == "asked" or outbox.about(connection, site.id, question.id)
    if not (site.live and site.notify and is_started) or is_too_late(connection, question, now):
        return []
    return [*rules_for(site, question), *[HOME_ASSISTANT] * bool(home_assistant(site))]


def is_too_late(connection: Connection, question: Question, now: float) -> bool:
    """A question is played only while it is the latest word. What was switched on is switched off however late."""
    is_latest = questions.latest(connection, question.site, 1) == [question]
    return question.is_stale(now) or (question.status == "asked" and not is_latest)
