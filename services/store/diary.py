"""A site's days, from its journal and its imported history alike."""

from datetime import date, datetime, timedelta
from operator import attrgetter

from sqlalchemy import Connection

from hallwatch.days import Day, oclock
from hallwatch.events import Event, Span
from hallwatch.floorplan.editing import current_names, rename_events
from hallwatch.floorplan.readings import interpret
from hallwatch.home.episodes import Episodes, episodes
from hallwatch.home.layout import Layout
from hallwatch.messages.controls import Downtime
from hallwatch.routines.model import RoutineModel
from hallwatch.routines.observation import Observation, observe
from hallwatch.routines.summary import HISTORY_DAYS, DailySummary, sum_up, with_changes
from hallwatch.units import MINUTE
from services.store import browsing, journal, observations

UNWATCHED_SECONDS = 15 * MINUTE
"""A shorter outage hides too little of a day to be worth showing."""

MAX_REPORTED_ALERTS = 1000


class Diary:
    """A day that the monitor has not summed up, as an imported one, is summed up when asked for, and remembered."""

    def __init__(self, site: str, layout: Layout, routines: RoutineModel | None) -> None:
        self.site, self.layout, self.routines = site, layout, routines
        self._summed: dict[date, DailySummary | None] = {}

    def played(self, connection: Connection, span: Span) -> tuple[list[Event], Episodes]:
        """The readings of a span, under the sensors' present names, and what they show."""
        plan, names = self.layout.floorplan, current_names(self.layout.floorplan)
        imported = interpret(rename_events(journal.past_events(connection, self.site, *span), names), plan.sensors)
        lived = rename_events(journal.events(connection, self.site, *span), names)
        events = sorted(
            [*imported, *(event for event in lived if event.sensor in plan.sensors)], key=attrgetter("time")
        )
        controls = journal.controls(connection, self.site, *span)
        outages = [(control.since, time) for time, control in controls if isinstance(control, Downtime)]
        return events, episodes(events, self.layout, span, [(a, b) for a, b in outages if b - a >= UNWATCHED_SECONDS])

    def observed(self, connection: Connection, day: date, span: Span | None = None) -> Observation:
        local = Day(day, self.layout.zone)
        events, past = self.played(connection, span or local.span)
        return observe(local, events, self.layout, past)

    def recorded(self, connection: Connection) -> tuple[date, date] | None:
        """The first and the last day with a reading."""
        span = journal.extent(connection, self.site)
        return span and (self._date(span[0]), self._date(span[1]))

    def last_whole_day(self, connection: Connection, now: float) -> date:
        """The last day that has readings and whose night is over by `now`; with no readings, any such day."""
        today = Day(self._date(now), self.layout.zone)
        over = today.date - timedelta(days=1 if now >= today.instant(oclock(12)) else 2)
        return min(over, recorded[1]) if (recorded := self.recorded(connection)) else over

    def summaries(self, connection: Connection, last: date, days: int) -> list[DailySummary]:
        """Of so many days up to `last`, whose night is over. Oldest first, and none for a day with no readings."""
        first = last - timedelta(days=days - 1)
        stored = {summary.day: summary for summary in observations.summaries_of(connection, self.site, first, last)}
        recorded = self.recorded(connection) if len(stored) < days else None
        found: list[DailySummary] = []
        for day in (first + timedelta(days=number) for number in range(days)):
            if day in stored:
                found.append(stored[day])
            elif recorded and recorded[0] <= day <= recorded[1] and (summary := self._sum_up(connection, day)):
                found.append(with_changes(summary, found[-HISTORY_DAYS:]))
        return found

    def report(self, connection: Connection, first: date | None, last: date | None, now: float) -> str:
        from hallwatch.routines.report import DEFAULT_DAYS, check_span, render_report  # The monitor needs no Jinja.

        whole = self.last_whole_day(connection, now)
        last = last or max(whole, first or whole)
        check_span(first or last, last)
        first = first or last - timedelta(days=DEFAULT_DAYS - 1)
        summaries = self.summaries(connection, min(last, whole), (min(last, whole) - first).days + 1 + HISTORY_DAYS)
        since, until = Day(first, self.layout.zone).instant(0), Day(last, self.layout.zone).instant(oclock(24))
        alerts = browsing.alert_page(
            connection,
            self.site,
            {"category": ["care"]},
            since=since,
            until=until,
            before=None,
            limit=MAX_REPORTED_ALERTS,
        )
        return render_report(self.layout.floorplan, first, last, summaries, alerts[::-1])

    def _sum_up(self, connection: Connection, day: date) -> DailySummary | None:
        if day not in self._summed:
            seen = self.observed(connection, day)
            self._summed[day] = sum_up(seen, self.routines) if seen.events else None
        return self._summed[day]

    def _date(self, time: float) -> date:
        return datetime.fromtimestamp(time, self.layout.zone).date()
