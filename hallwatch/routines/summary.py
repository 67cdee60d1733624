"""The daily summary: a day and the night after it. It is read at leisure and never rings a phone.

It says whether each routine was done, and tells of slow changes in a daily measure: the last ten measured days against
those before, by a rank-sum test (Wilcoxon). `health.py` finds the sudden ones.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from math import sqrt
from statistics import correlation, fmean
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from hallwatch.days import Day, clock_text
from hallwatch.events import Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.section import Section
from hallwatch.home.episodes import SMALL_HOURS, share_covered
from hallwatch.home.layout import Habits, Layout, activations_in
from hallwatch.routines.health import QUIET_DAYS, Change, find_changes
from hallwatch.routines.measures import MAX_BLANK_SHARE, VISIT, Measures, measure
from hallwatch.routines.model import WEEKDAYS_OF, Place, Routine, RoutineModel
from hallwatch.routines.observation import Episode, Observation, observe, step_words, steps_taken
from hallwatch.routines.preprocessing import flatten, moments
from hallwatch.routines.recognition import similarity
from hallwatch.routines.timetable import BED_HOURS, WAKING_HOURS, main_episode
from hallwatch.units import MINUTE
from hallwatch.wording import duration, how_often, time_of_day

Measure = Literal["night_toilet_visits", "outings", "minutes_in_bed"]

RECENT_DAYS = 10
"""Long enough that a bad weekend is no trend. As many earlier days are needed to compare with."""

MIN_Z = 3.0
"""Standard deviations. Three measures are tested every day, so the usual 2 would find a trend most weeks."""

MIN_CHANGES: dict[Measure, float] = {"night_toilet_visits": 0.75, "outings": 0.5, "minutes_in_bed": 45.0}
"""A smaller change in the daily mean isn't worth a carer's attention, however sure it is."""

GRACE = 120
"""Up to this many minutes outside its window, a routine is early or late rather than missed."""

LENGTH_FACTOR = 1.5
LENGTH_MINUTES = 5.0
"""A length is unusual when it is beyond every one seen in training by this factor, and by this many minutes."""

HISTORY_DAYS = 42
"""How far back trends look. Older summaries are ignored."""

MAX_NAMED = 4
"""Routines named in one sentence of a notification."""


class Trend(Section):
    """A measure's daily mean, before and in the recent days."""

    measure: Measure
    before: float
    recently: float

    @property
    def text(self) -> str:
        way = "up" if self.recently > self.before else "down"
        if self.measure == "minutes_in_bed":
            before, recently = duration(self.before * MINUTE), duration(self.recently * MINUTE)
            return f"Time in bed is {way} lately, from {before} to {recently}."
        what, unit = ("Outings", "day") if self.measure == "outings" else ("Night visits to the toilet", "night")
        return f"{what} are {way} lately, from {self.before:.1f} to {self.recently:.1f} a {unit}."


def find_trend(measure: Measure, values: Sequence[float]) -> Trend | None:
    """`values` are the measured days, oldest first."""
    before, recent = values[:-RECENT_DAYS], values[-RECENT_DAYS:]
    if len(before) < RECENT_DAYS or abs(change := fmean(recent) - fmean(before)) < MIN_CHANGES[measure]:
        return None
    ordered = sorted(values)
    ranks = [bisect_left(ordered, value) + bisect_right(ordered, value) for value in values]
    z = correlation(ranks, [0] * len(before) + [1] * len(recent)) * sqrt(len(values) - 1)
    if abs(z) < MIN_Z or z * change < 0:
        return None
    return Trend(measure=measure, before=round(fmean(before), 2), recently=round(fmean(recent), 2))


class Judgement(NamedTuple):
    outcome: Literal["done", "different", "missed", "unseen"]
    how: str = ""


def judge(routine: Routine, model: RoutineModel, day: Observation, floorplan: Floorplan) -> Judgement:
    place = Place(routine.kind, routine.place)
    episodes = day.episodes.get(place, ())
    if episode := main_episode(episodes, *routine.window):
        how = _odd_length(routine, episode) or _odd_steps(routine, model, day, episode, floorplan)
        return Judgement("different" if how else "done", how)
    start, end = routine.window
    if routine.kind == "stay" and any(e.minute < start < e.minute + e.minutes for e in episodes):
        return Judgement("done")

    middles = [sum(other.window) / 2 for other in model.routines if (other.kind, other.place) == place]
    spare = [e for e in episodes if abs(e.minute - (start + end) / 2) <= min(abs(e.minute - m) for m in middles)]
    if episode := main_episode(spare, *(BED_HOURS if routine.kind == "night" else (start - GRACE, end + GRACE))):
        return Judgement("different", f"at {clock_text(episode.minute)} instead of about {routine.usual_time}")
    around = activations_in(day.during(*day.day.between(start, end)), floorplan)
    if routine.kind == "stay" and any(floorplan.sensors[event.sensor].room == routine.place for event in around):
        return Judgement("different", "only for a moment")
    seen = day.saw(place, *(SMALL_HOURS if routine.kind == "night" else routine.window))
    return Judgement("missed" if seen else "unseen")


def _odd_length(routine: Routine, episode: Episode) -> str:
    shortest = min(form.shortest_minutes for form in routine.forms)
    longest = max(form.longest_minutes for form in routine.forms)
    short = episode.minutes < min(shortest / LENGTH_FACTOR, shortest - LENGTH_MINUTES)
    long = episode.minutes > max(longest * LENGTH_FACTOR, longest + LENGTH_MINUTES)
    if routine.kind != "use" and (short or long):
        return f"{duration(episode.end - episode.start)} instead of about {duration(routine.usual_minutes * MINUTE)}"
    return ""


def _odd_steps(routine: Routine, model: RoutineModel, day: Observation, episode: Episode, plan: Floorplan) -> str:
    taken = steps_taken(day, episode, Place(routine.kind, routine.place), plan, model.noise)
    items = flatten(moment.items for moment in moments(taken, {}))
    if not routine.steps or similarity(routine.steps, items) >= routine.least_similarity:
        return ""
    lacking = [step for step in routine.steps if step not in items]
    return f"without {', '.join(step_words(lacking))}" if lacking else ""


class Difference(Section):
    routine: str
    how: str


class DailySummary(Measures):
    """Routines go by name."""

    day: date
    text: str
    at_home: bool = True
    """False if most of the day showed no sign of life."""
    done: tuple[str, ...] = ()
    different: tuple[Difference, ...] = ()
    missed: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    """Due while the person was out or the sensors were silent."""
    trends: tuple[Trend, ...] = ()
    changes: tuple[Change, ...] = ()
    """Sudden ones, each on the day that it is first seen."""

    @property
    def visits(self) -> int | None:
        return None if self.times is None else len(self.times.get(VISIT, ()))


def summary_span(day: date, zone: ZoneInfo) -> Span:
    """The events that the day's summary needs: from its first midnight to the next day's noon."""
    return Day(day, zone).span


def summarise_day(
    day: date,
    events: Sequence[Event],
    floorplan: Floorplan,
    routines: RoutineModel | None,
    earlier: Sequence[DailySummary],
    habits: Habits | None = None,
) -> DailySummary:
    """`events` are in time order; any outside `summary_span` are ignored. `earlier` may come in any order."""
    seen = observe(Day(day, floorplan.zone), events, Layout(floorplan, habits))
    return with_changes(sum_up(seen, routines), earlier)


def sum_up(seen: Observation, routines: RoutineModel | None) -> DailySummary:
    """The day by itself."""
    model, day, floorplan = routines or RoutineModel(), seen.day.date, seen.past.layout.floorplan
    due = [routine for routine in model.routines if day.weekday() in WEEKDAYS_OF[routine.days]]
    if share_covered(seen.day.between(*WAKING_HOURS), seen.past.absences) > 1 - MAX_BLANK_SHARE:
        text = "Little or no movement was seen: nobody at home, or the sensors were not reporting. Nothing was judged."
        return DailySummary(day=day, text=text, at_home=False, unseen=tuple(routine.name for routine in due))

    judged = {routine.name: judge(routine, model, seen, floorplan) for routine in due}
    summary = DailySummary(
        day=day,
        text="",
        done=tuple(name for name, (outcome, _) in judged.items() if outcome == "done"),
        different=tuple(Difference(routine=name, how=how) for name, (_, how) in judged.items() if how),
        missed=tuple(name for name, (outcome, _) in judged.items() if outcome == "missed"),
        unseen=tuple(name for name, (outcome, _) in judged.items() if outcome == "unseen"),
        **dict(measure(seen)),
    )
    sentences = [*_about_routines(summary), *_about_measures(summary, seen)]
    return summary.model_copy(update={"text": " ".join(sentences) or "Somebody was at home."})


def with_changes(summary: DailySummary, earlier: Sequence[DailySummary]) -> DailySummary:
    """The day against those before it. Sudden changes come first in its text, and slow ones last."""
    days = {ago: past for past in earlier if 0 < (ago := (summary.day - past.day).days) <= HISTORY_DAYS} | {0: summary}
    told = {change.kind for ago, past in days.items() if ago <= QUIET_DAYS for change in past.changes}
    changes, trends = tuple(find_changes(days, told)), tuple(_trends(days))
    text = " ".join([*(change.text for change in changes), summary.text, *(trend.text for trend in trends)])
    return summary.model_copy(update={"text": text, "changes": changes, "trends": trends})


def _trends(days: Mapping[int, DailySummary]) -> Iterator[Trend]:
    for name in MIN_CHANGES:
        values = [getattr(days[ago], name) for ago in sorted(days, reverse=True)]
        if values[-1] is not None and (trend := find_trend(name, [v for v in values if v is not None])):
            yield trend


def _listing(parts: Sequence[str]) -> str:
    more = [f"and {len(parts) - MAX_NAMED} more"] if len(parts) > MAX_NAMED else []
    return "; ".join([*parts[:MAX_NAMED], *more])


def _about_routines(summary: DailySummary) -> Iterator[str]:
    if judged := len(summary.done) + len(summary.different) + len(summary.missed):
        yield f"Routines as usual: {len(summary.done)} of {judged}."
    if summary.missed:
        yield f"Missed: {_listing(summary.missed)}."
    if summary.different:
        yield f"Different: {_listing([f'{change.routine}, {change.how}' for change in summary.different])}."
    if summary.unseen:
        yield f"Out, or no readings, at the time of: {_listing(summary.unseen)}."


def _about_measures(summary: DailySummary, seen: Observation) -> Iterator[str]:
    if summary.outings is not None:
        yield f"Went out {how_often(summary.outings)}." if summary.outings else "No outing was seen."
    if seen.night:
        start, end = (time_of_day(instant, seen.day.zone) for instant in (seen.night.start, seen.night.end))
        yield f"In bed for {duration(seen.night.seconds_in_bed)} between {start} and {end}."
        if seen.night.end == seen.day.span[1]:
            yield "Still in the bedroom at noon."
    if (visits := summary.night_toilet_visits) is not None:
        yield f"Up for the toilet {how_often(visits)} in the night." if visits else "No night visit to the toilet."
