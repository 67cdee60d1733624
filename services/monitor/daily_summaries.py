"""Writes each day's summary once the site's clock has passed that day's night."""

from datetime import date, datetime, timedelta

from hallwatch.floorplan.editing import current_names, rename_events
from hallwatch.model import Model
from hallwatch.routines.summary import HISTORY_DAYS, DailySummary, summarise_day, summary_span
from services.store import journal, observations, sites
from services.store.database import Store


class DailySummaries:
    def __init__(self, store: Store, site: str, run: str) -> None:
        self._store, self._site, self._run = store, site, run
        self._next: date | None = None
        with store.reading() as connection:
            self.latest: DailySummary | None = next(iter(observations.last_summaries(connection, site, 1)), None)

    def is_due(self, model: Model, clock: float) -> bool:
        zone = model.floorplan.zone
        if self._next is None and self.latest:
            self._next = self.latest.day + timedelta(days=1)
        elif self._next is None:  # The first day is only partly seen.
            with self._store.reading() as connection:
                first = journal.steps(connection, self._site, limit=1)
            self._next = datetime.fromtimestamp(first[0].time if first else clock, zone).date() + timedelta(days=1)
        return summary_span(self._next, zone)[1] <= clock

    def write(self, model: Model, clock: float) -> DailySummary:
        """Summarise the day that is due. Of a long run of empty days, only the first and the last get a summary."""
        assert self._next
        zone = model.floorplan.zone
        with self._store.reading() as connection:
            events = journal.events(connection, self._site, *summary_span(self._next, zone))
            earlier = observations.last_summaries(connection, self._site, HISTORY_DAYS)
            resumed = journal.next_time(connection, self._site, summary_span(self._next, zone)[0])
        renamed = rename_events(events, current_names(model.floorplan))
        known = [event for event in renamed if event.sensor in model.floorplan.sensors]
        summary = summarise_day(self._next, known, model.floorplan, model.routines, earlier, model.detectors.habits)
        with self._store.writing(derived=True) as connection:
            if sites.still_there(connection, [(self._site, self._run)]):
                observations.add_summary(connection, self._site, summary)
        busy_again = datetime.fromtimestamp(min(resumed or clock, clock), zone).date()
        self.latest, self._next = summary, max(self._next + timedelta(days=1), busy_again - timedelta(days=2))
        return summary
