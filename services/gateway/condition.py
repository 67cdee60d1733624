"""The first line of the page, and the order in which sites should be seen to.

"All is well" needs the rule of health to hold, and something to have moved. A fault is said first, unless an alert is
open.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from hallwatch.alerts.situation import Situation
from hallwatch.messages.alert import SEVERITIES, Alert
from services.runtime.health import FAULTS, MeshHealth
from services.store import browsing
from services.store.browsing import Listing, Standing

Level = Literal["alarm", "blind", "attention", "paused", "well"]
LEVELS: tuple[Level, ...] = get_args(Level)

MODES = {
    "away": "Away: watching only for intruders",
    "hospital": "In hospital: watching for their return",
    "guests": "Guests: watching only for stillness",
    "snooze": "Snoozed: no alerts for now",
}


class Condition(NamedTuple):
    level: Level
    headline: str
    problems: list[str]
    """Why the site is not fully watched, whatever the headline."""
    worst: Standing | None
    situation: Situation | None

    @property
    def rank(self) -> tuple[int, int, float]:
        """Sorts worst first: by level, then by the gravest alert, then by who has waited longest."""
        gravity, time = (SEVERITIES.index(self.worst.severity), self.worst.time) if self.worst else (-1, 0.0)
        return LEVELS.index(self.level), -gravity, time


def assess(health: MeshHealth, site: Listing, standing: Sequence[Standing]) -> Condition:
    status = health.status_of(site.id, site.run)
    situation = health.situation.get(site.id) if status else None
    worst = max(standing, key=_urgency, default=None)
    fault = health.fault(site.id, site.run, site.model)
    blindness = FAULTS[fault] if fault else ""
    faults = [f"Sensor {name} is {why}." for name, why in situation.faulty.items()] if situation else []
    faults += (f"The agent of {name} is not running." for name in (status.away if status else ()))
    silent = health.workers("notifier") and not health.is_up(health.worker("notifier", site.id))
    if site.live and health.broker_is_up and silent:
        faults.insert(0, "The notifier is silent, so no phone will ring.")
    level, headline = _first_line(worst, blindness, faults, situation)
    if level == "well" and status and status.finished:
        level, headline = "paused", "The replay has finished"
    return Condition(level, headline, [blindness, *faults] if blindness else faults, worst, situation)


def _about_a_person(alert: Standing) -> bool:
    return alert.category != "system"


def _urgency(alert: Standing) -> tuple[bool, bool, int, float]:
    return _about_a_person(alert), alert.status == "open", SEVERITIES.index(alert.severity), -alert.time


def _first_line(
    worst: Standing | None, blindness: str, faults: Sequence[str], situation: Situation | None
) -> tuple[Level, str]:
    if worst and _about_a_person(worst) and worst.status == "open":
        return "alarm", "Something may be wrong" if worst.category == "care" else "A security alert needs a look"
    if blindness or situation is None:
        return "blind", "Hallwatch is not watching"
    if worst and _about_a_person(worst):
        return "attention", "Someone is seeing to an alert"
    if worst and worst.kind == "drill":
        return "attention", "This is a test"
    if worst or faults:
        return "attention", "The system needs a look"
    if situation.mode != "home":
        return "paused", MODES[situation.mode]
    if situation.last_movement is None:
        return "paused", "No movement has been heard yet"
    return "well", "All is well"


class SiteCard(BaseModel):
    """How a site stands."""

    id: str
    name: str
    timezone: str
    live: bool = Field(description="False for a replay.")
    level: Level
    headline: str
    problems: list[str] = Field(description="Why the site is not fully watched.")
    unresolved: int = Field(description="How many alerts are open or acknowledged.")
    alert: Alert | None = Field(description="The most urgent of them.")
    situation: Situation | None


class SiteList(BaseModel):
    items: list[SiteCard]
    total: int
    levels: dict[Level, int] = Field(description="How many of the `total` are at each level.")


class _Label(NamedTuple):
    revision: tuple[str, int]
    name: str
    timezone: str


class SiteRanking:
    """It remembers each site's name and zone, because reading a thousand floorplans for every list is slow."""

    def __init__(self, health: MeshHealth) -> None:
        self._health = health
        self._labels: dict[str, _Label] = {}

    def page(
        self, connection: Connection, sites: Sequence[Listing], *, search: str = "", offset: int = 0, limit: int = 1
    ) -> SiteList:
        """Live sites before replays, and worst first."""
        self._learn_labels(connection, sites)
        if wanted := search.casefold():
            sites = [site for site in sites if wanted in site.id or wanted in self._labels[site.id].name.casefold()]
        standing = browsing.standing(connection, sites[0].id if len(sites) == 1 else None)
        judged = [(site, assess(self._health, site, standing.get(site.id, ()))) for site in sites]
        judged.sort(key=lambda pair: (not pair[0].live, pair[1].rank, pair[0].id))
        shown = judged[offset : offset + limit]
        worst = browsing.alerts_named(connection, {site.id: it.worst.id for site, it in shown if it.worst})
        levels = Counter(condition.level for _, condition in judged)
        return SiteList(
            items=[self._card(site, it, len(standing.get(site.id, ())), worst.get(site.id)) for site, it in shown],
            total=len(judged),
            levels={level: levels[level] for level in LEVELS},
        )

    def _learn_labels(self, connection: Connection, sites: Sequence[Listing]) -> None:
        stale = {
            site.id: (site.run, site.revision)
            for site in sites
            if site.id not in self._labels or self._labels[site.id].revision != (site.run, site.revision)
        }
        labels = browsing.labels(connection, stale) if stale else {}
        for site, revision in stale.items():
            name, timezone = labels.get(site, (None, None))
            self._labels[site] = _Label(revision, name or site, timezone or "UTC")

    def _card(self, site: Listing, condition: Condition, unresolved: int, alert: Alert | None) -> SiteCard:
        return SiteCard(
            id=site.id,
            name=self._labels[site.id].name,
            timezone=self._labels[site.id].timezone,
            live=site.live,
            level=condition.level,
            headline=condition.headline,
            problems=condition.problems,
            unresolved=unresolved,
            alert=alert,
            situation=condition.situation,
        )
