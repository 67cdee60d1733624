"""A site's days, from its journal and its imported history alike."""

from operator import attrgetter

from sqlalchemy import Connection

from hallwatch.events import Event, Span
from hallwatch.floorplan.editing import current_names, rename_events
from hallwatch.floorplan.readings import interpret
from hallwatch.home.episodes import Episodes, episodes
from hallwatch.home.layout import Layout
from hallwatch.messages.controls import Downtime
from hallwatch.units import MINUTE
from services.store import journal

UNWATCHED_SECONDS = 15 * MINUTE
"""A shorter outage hides too little of a day to be worth showing."""


def played(connection: Connection, site: str, layout: Layout, span: Span) -> tuple[list[Event], Episodes]:
    """The readings of a span, under the sensors' present names, and what they show."""
    plan = layout.floorplan
    logs = (
        interpret(journal.past_events(connection, site, *span), plan.sensors),
        journal.events(connection, site, *span),
    )
    renamed = rename_events(sorted([*logs[0], *logs[1]], key=attrgetter("time")), current_names(plan))
    events = [event for event in renamed if event.sensor in plan.sensors]
    outages = [(it.since, time) for time, it in journal.controls(connection, site, *span) if isinstance(it, Downtime)]
    return events, episodes(events, layout, span, [(a, b) for a, b in outages if b - a >= UNWATCHED_SECONDS])
