"""Writes each day's summary once the site's clock has passed that day's night."""

from datetime import date, datetime, timedelta

from hallwatch.home.layout import Layout
from hallwatch.model import Model
from hallwatch.routines.summary import HISTORY_DAYS, DailySummary, sum_up, summary_span, with_changes
from services.store import journal, observations, sites
from services.store.database import Store
from services.store.diary import Diary


class DailySummaries:
    def __init__(self, store: Store, site: str, run: str) -> None:
        self._store, self._site, self._run = store, site, run
        self._next: date | None = None
        self._diary: Diary | None = None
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
        zone, layout = model.floorplan.zone, Layout(model.floorplan, model.detectors.habits)
        diary = self._diary = self._diary or Diary(self._site, layout, model.routines)
        diary.layout, diary.routines = layout, model.routines
        with self._store.reading() as connection:
            summary = sum_up(diary.observed(connection, self._next), model.routines)
            earlier = diary.summaries(connection, self._next - timedelta(days=1), HISTORY_DAYS)
            resumed = journal.next_time(connection, self._site, summary_span(self._next, zone)[0])
        summary = with_changes(summary, earlier)
        with self._store.writing(derived=True) as connection:
            if sites.still_there(connection, [(self._site, self._run)]):
                observations.add_summary(connection, self._site, summary)
        busy_again = datetime.fromtimestamp(min(resumed or clock, clock), zone).date()
        self.latest, self._next = summary, max(self._next + timedelta(days=1), busy_again - timedelta(days=2))
        return summary
