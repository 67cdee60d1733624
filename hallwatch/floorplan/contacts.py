"""The floorplan's `notify` and `responses`: who is told, and what is set off.

URLs hold secrets, so they are left out of every `repr`, and no message here repeats one.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal, Self, TypeVar, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from hallwatch.floorplan.hours import Shift
from hallwatch.floorplan.section import Section
from hallwatch.floorplan.sources import BrokerUrl, Topic
from hallwatch.installed import installed_detectors
from hallwatch.messages.alert import SEVERITIES, Alert, Category, Kind, Severity
from hallwatch.messages.controls import MAX_MODE_HOURS

MAX_TARGETS = 50
"""Contacts, and also responses, at one site."""
OWN = "own:"
OWN_KIND = f"^{OWN}[a-z0-9_]{{1,64}}$"
"""How a filter names a kind of alert that a user's own detector raises."""
HOME_ASSISTANT = "Home Assistant"
"""What the outbox and a drill call it."""


def _web_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url:
            return url
    raise ValueError("not a URL such as https://host/path")


def _apprise_url(url: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9+]*://[^\x00-\x1f]+", url):
        raise ValueError("not an Apprise URL, such as ntfys://ntfy.sh/TOPIC")
    return url


def _phone_number(number: str) -> str:
    if not re.fullmatch(r"[+(]{0,2}[0-9][0-9 ()./-]{2,30}", number):
        raise ValueError("not a phone number, such as +44 20 7946 0000")
    return number


def _text(given: object) -> object:
    if isinstance(given, dict | list):
        raise ValueError("""a payload is text; put JSON in quotes: '{"state": "ON"}'""")
    return given


def _one_will_do(given: object) -> object:
    return [given] if isinstance(given, str | dict) else given


def url_will_do(given: object) -> object:
    return {"url": given} if isinstance(given, str) else given


def _switch_will_do(given: object) -> object:
    """`true` and `false` reach us as text."""
    words: dict[str, object] = {"true": {}, "yes": {}, "on": {}, "false": None, "no": None, "off": None}
    return words.get(str(given).lower(), given) if isinstance(given, str | bool) else given


def _kind(given: object) -> object:
    """An installed detector's name is stored with its mark, so that the floorplan still opens once it is gone."""
    if not isinstance(given, str) or given in get_args(Kind) or re.fullmatch(OWN_KIND, given):
        return given
    if given in installed_detectors():
        return OWN + given
    kinds = ", ".join(get_args(Kind))
    raise ValueError(f"no kind {given!r}; write {OWN}NAME for that of your own detector, or choose from {kinds}")


KindFilter = Annotated[Kind | Annotated[str, StringConstraints(pattern=OWN_KIND)], BeforeValidator(_kind)]
Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(_one_will_do)]
WebUrl = Annotated[str, AfterValidator(_web_url)]
AppriseUrl = Annotated[str, AfterValidator(_apprise_url)]
Payload = Annotated[str, StringConstraints(max_length=10_000), BeforeValidator(_text)]
Phone = Annotated[str, AfterValidator(_phone_number)]
Label = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]{1,60}$")]


class Target(Section):
    """Somewhere that alerts go, and which of them do."""

    name: Label | None = Field(None, description="What logs, drills and acknowledgements call it.")
    webhook: WebUrl | None = Field(None, repr=False, description="Gets a JSON POST.")
    severity: Severity | None = Field(None, description="The least grave that counts.")
    categories: Several[Category] = Field((), description="Only these. Left out, all.")
    kinds: Several[KindFilter] = Field((), description="Only these. Left out, all.")

    @property
    def least_severity(self) -> Severity:
        return self.severity or "low"

    def wants(self, alert: Alert) -> bool:
        return (
            SEVERITIES.index(alert.severity) >= SEVERITIES.index(self.least_severity)
            and alert.category in (self.categories or (alert.category,))
            and (not self.kinds or alert.kind in self.kinds or OWN + alert.kind in self.kinds)
        )


class Contact(Target):
    """A person or a system that is told."""

    url: AppriseUrl | None = Field(None, repr=False, description="An Apprise URL: ntfy, mail, Telegram and the rest.")
    after_minutes: float = Field(0, ge=0, le=1440, description="Told only if nobody has acknowledged by then.")
    updates: bool = Field(True, description="Also told, quietly, when an alert is acknowledged and when it ends.")
    summary: bool = Field(False, description="Also gets the daily summary.")
    news: bool | None = Field(
        None, description="Gets changes in health and `announce`. Left out, if told at once and with no filter."
    )
    on_duty: Several[Shift] = Field((), max_length=28, description="When they are the one to tell. Left out, always.")

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.url) == bool(self.webhook):
            raise ValueError("a contact has either a `url` or a `webhook`")
        return self

    @property
    def address(self) -> str:
        return self.url or self.webhook or ""

    @property
    def least_severity(self) -> Severity:
        """A low battery is not worth a second person's sleep."""
        return self.severity or ("medium" if self.after_minutes else "low")

    @property
    def wants_news(self) -> bool:
        is_first = not (self.after_minutes or self.categories or self.kinds) and self.least_severity in ("info", "low")
        return is_first if self.news is None else self.news

    def off_duty_for(self, now: datetime) -> float:
        """Seconds from a local time until they are on duty."""
        return min((shift.starts_in(now) for shift in self.on_duty), default=0.0)

    def wants(self, alert: Alert) -> bool:
        """A drill is for everyone."""
        return alert.kind == "drill" or super().wants(alert)


class Response(Target):
    """A command or a webhook for when an alert opens or ends, or for a step of a check-in."""

    when: Literal["opens", "ends", "asks", "asks_again", "stops_asking"] = "opens"
    topic: Topic | None = Field(None, description="Publish here, on your own broker.")
    broker: BrokerUrl | None = Field(None, repr=False, description="For `topic`. Left out, the first source's.")
    command: Topic | None = Field(None, description="Publish on hallwatch/SITE/commands/COMMAND, on the mesh's broker.")
    payload: Payload | None = Field(None, repr=False, description="Left out, the JSON that a webhook gets.")

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if sum(map(bool, (self.topic, self.command, self.webhook))) != 1:
            raise ValueError("a response has one of `topic`, `command` and `webhook`")
        if self.broker and not self.topic:
            raise ValueError("`broker` goes with `topic`")
        if self.webhook and self.payload is not None:
            raise ValueError("`payload` goes with `topic` or `command`")
        if self.is_for_questions and (self.severity or self.categories or self.kinds):
            raise ValueError("`severity`, `categories` and `kinds` choose among alerts; a question has none")
        return self

    @property
    def is_for_questions(self) -> bool:
        return self.when not in ("opens", "ends")

    @property
    def device(self) -> tuple[str | None, ...]:
        """The same for all the rules that work one thing."""
        return self.topic, self.command, self.webhook and urlsplit(self.webhook).netloc

    def wants(self, alert: Alert) -> bool:
        """A drill sounds no siren, unless the rule asks for it by name."""
        if self.is_for_questions:
            return False
        return "drill" in self.kinds if alert.kind == "drill" else super().wants(alert)


class HomeAssistant(Section):
    """The site as a device in Home Assistant. Its select has no room for a duration, so those are set here."""

    broker: BrokerUrl | None = Field(None, repr=False, description="Left out, the first source's.")
    discovery_prefix: Topic = "homeassistant"
    away_hours: float = Field(72, gt=0, le=MAX_MODE_HOURS["away"])
    hospital_hours: float = Field(14 * 24, gt=0, le=MAX_MODE_HOURS["hospital"])
    guests_hours: float = Field(12, gt=0, le=MAX_MODE_HOURS["guests"])
    snooze_hours: float = Field(1, gt=0, le=MAX_MODE_HOURS["snooze"])


class Notify(Section):
    """Who is told about alerts."""

    contacts: Several[Annotated[Contact, BeforeValidator(url_will_do)]] = Field((), max_length=MAX_TARGETS)
    heartbeat: WebUrl | None = Field(None, repr=False, description="Fetched every minute while all is working.")
    page: WebUrl | None = Field(None, description="Where a phone finds Hallwatch's page. Notifications link to it.")
    phone: Phone | None = Field(None, description="The number to ring when there is an alert, usually the home's.")
    home_assistant: Annotated[HomeAssistant | None, BeforeValidator(_switch_will_do)] = None

    @model_validator(mode="before")
    @classmethod
    def _contacts_alone_will_do(cls, given: object) -> object:
        return {"contacts": given} if isinstance(given, str | list) else given


Some = TypeVar("Some", bound=Target)


def by_label(targets: Iterable[Some], noun: str) -> dict[str, Some]:
    """Each under its name, or else as `contact 2` or the like. A name that is used again gets its number too."""
    labelled: dict[str, Some] = {}
    for number, target in enumerate(targets, 1):
        label = target.name or f"{noun} {number}"
        while label in labelled:
            label = f"{label} ({number})"
        labelled[label] = target
    return labelled
