"""Sites in the order in which they should be seen to."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from hallwatch.alerts.situation import Situation
from hallwatch.messages.alert import Alert
from services.gateway.condition import LEVELS, Condition, Judge, Level
from services.gateway.listener import Listener
from services.store import browsing
from services.store.browsing import Listing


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


class Triage:
    """It remembers each site's name and zone, because reading a thousand floorplans for every list is slow."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._labels: dict[str, _Label] = {}

    def page(
        self, connection: Connection, sites: Sequence[Listing], *, search: str = "", offset: int = 0, limit: int = 1
    ) -> SiteList:
        """Live sites before replays, and worst first."""
        self._learn_labels(connection, sites)
        if wanted := search.casefold():
            sites = [site for site in sites if wanted in site.id or wanted in self._labels[site.id].name.casefold()]
        standing = browsing.standing(connection, sites[0].id if len(sites) == 1 else None)
        judge = Judge(self._listener)
        judged = [(site, judge.condition(site, standing.get(site.id, ()))) for site in sites]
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
            problems=list(condition.problems),
            unresolved=unresolved,
            alert=alert,
            situation=condition.situation,
        )
