"""What a notification says. It names the home, the local time and the last movement."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from hallwatch.alerts.situation import Situation
from hallwatch.messages.alert import NEWS, Alert, Severity
from hallwatch.messages.question import Question
from hallwatch.routines.summary import DailySummary
from hallwatch.wording import place
from services.store.outbox import Purpose
from services.store.sites import Site

Event = Literal[
    "opened", "graver", "reminder", "escalated", "acknowledged", "resolved", "summary", "news", "blind", "watching",
    "question",
]  # fmt: skip

RINGS: dict[Purpose, Event] = {"graver": "graver", "reminder": "reminder", "escalation": "escalated"}
HEADINGS: dict[Event, str] = {
    "graver": "Now graver: ",
    "reminder": "Nothing has changed: ",
    "escalated": "Nobody has answered: ",
    "acknowledged": "Acknowledged: ",
    "resolved": "Over: ",
}
SPOKEN = {
    "asked": "Is everything all right? Please press your button.",
    "asked_again": "Please press your button now, if you can. Otherwise somebody may be asked to check on you.",
    "answered": "Thank you.",
}


class Notice(BaseModel):
    """One message. A webhook gets all of it as JSON; a phone gets the title and the text."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    key: str
    event: Event
    site: str
    title: str
    text: str
    urgency: Severity = "info"
    """How loudly it should ring: the alert's severity while somebody is needed, and otherwise `info`."""
    replay: bool = False
    link: str | None = None
    """To the alert on the page, or else to the site."""
    phone: str | None = None
    """The number to ring, while somebody is needed."""
    alert: Alert | None = None
    summary: DailySummary | None = None
    question: Question | None = None


def about_alert(site: Site, key: str, purpose: Purpose, alert: Alert, situation: Situation | None) -> Notice:
    """Words the alert as it stands, so that one which is delivered late and has ended does not pass for new."""
    if alert.kind in NEWS:
        heading, text = title(site, alert.kind.replace("_", " ")), alert.reason
        return Notice(
            key=key, event="news", site=site.id, title=heading, text=text, link=link(site), replay=not site.live
        )
    event = RINGS.get(purpose, "opened") if alert.status == "open" or purpose == "graver" else alert.status
    if alert.status == "resolved":
        event = "resolved"
    rings = event not in ("acknowledged", "resolved")
    what = "test alert" if alert.kind == "drill" else alert.kind.replace("_", " ")
    heading = f"{HEADINGS.get(event, '')}{what}{f' ({alert.severity})' if rings and alert.kind != 'drill' else ''}"
    phone = site.floorplan.notify.phone if rings and site.floorplan.notify else None
    lines = [
        *([] if rings else [_outcome(site, alert)]),
        alert.reason if rings else f"It was: {alert.reason}",
        f"Raised {local_time(site, alert.time)}.",
        last_movement(site, situation, alert),
        phone and f"Ring {phone}",
    ]
    return Notice(
        key=key,
        event=event,
        site=site.id,
        title=title(site, heading),
        text="\n".join(filter(None, lines)),
        urgency=alert.severity if rings else "info",
        replay=not site.live,
        link=link(site, alert),
        phone=phone,
        alert=alert,
    )


def about_day(site: Site, key: str, summary: DailySummary) -> Notice:
    what = "a change, as" if summary.changes else "summary"
    heading = title(site, f"{what} of {summary.day:%a} {summary.day.day} {summary.day:%b}")
    return Notice(
        key=key,
        event="summary",
        site=site.id,
        title=heading,
        text=summary.text,
        link=link(site),
        replay=not site.live,
        summary=summary,
    )


def about_question(site: Site, key: str, question: Question) -> Notice:
    """Its text is for a speaker to say to the resident."""
    text = "This is a test. " * (question.test and question.status == "asked") + SPOKEN.get(question.step, "")
    return Notice(key=key, event="question", site=site.id, title=title(site, "check-in"), text=text, question=question)


def title(site: Site, heading: str) -> str:
    return f"{'' if site.live else '[Replay] '}{site.floorplan.name or site.id}: {heading[0].upper()}{heading[1:]}"


def link(site: Site, alert: Alert | None = None) -> str | None:
    if not (notify := site.floorplan.notify) or not notify.page:
        return None
    return f"{notify.page.partition('#')[0].rstrip('/')}/#/sites/{site.id}{f'/alerts/{alert.id}' if alert else ''}"


def local_time(site: Site, moment: datetime) -> str:
    local = moment.astimezone(site.floorplan.zone)
    return f"{local:%a} {local.day} {local:%b} at {local:%H:%M %Z}"


def last_movement(site: Site, situation: Situation | None, alert: Alert | None = None) -> str:
    """The later of the one that the alert knew and, for a live site, the one that the monitor last reported."""
    known = []
    if alert and isinstance(evidence := alert.evidence.get("last_movement"), dict):
        known.append((datetime.fromisoformat(str(evidence["time"])), str(evidence["room"])))
    if site.live and situation and situation.last_movement:
        known.append((situation.last_movement, situation.room or situation.sensor or ""))
    if not known:
        return "No movement is known."
    time, room = max(known)
    if alert and alert.status == "resolved" and time <= alert.time:
        return ""  # The movement that ended the alert may not have been reported yet.
    return f"Last movement: {place(room)}, {local_time(site, time)}."


def _outcome(site: Site, alert: Alert) -> str:
    when = local_time(site, alert.updated or alert.time)
    if "until" in alert.evidence and alert.status == "resolved":
        return f"It ended {when}."
    by = alert.evidence.get("by")
    return f"{alert.status.capitalize()}{f' by {by}' if by else ''}, {when}."
