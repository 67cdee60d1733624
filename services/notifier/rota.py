"""Who is told when. Hours on duty change the order in which people hear of an alert, never whether anybody does."""

from collections.abc import Mapping
from datetime import datetime

from hallwatch.floorplan.contacts import Contact
from hallwatch.messages.alert import Alert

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
