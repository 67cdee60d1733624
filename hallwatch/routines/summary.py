"""The daily summary: a day and the night after it. It is read at leisure and never rings a phone."""

from collections.abc import Iterator, Sequence
from datetime import date
from zoneinfo import ZoneInfo

from hallwatch.days import Day, clock_text, length_text
from hallwatch.events import Event, Span
from hallwatch.floorplan.schema import Floorplan
from hallwatch.floorplan.section import Section
from hallwatch.home.layout import sensors_in
from hallwatch.home.outings import share_covered
from hallwatch.routines.judging import judge
from hallwatch.routines.model import WEEKDAYS_OF, Place, RoutineModel
from hallwatch.routines.observation import Observation, observe
from hallwatch.routines.timetable import WAKING_HOURS
from hallwatch.routines.trends import MIN_CHANGES, Measure, Trend, find_trend

HISTORY_DAYS = 42
"""How far back trends look. Older summaries are ignored."""

MAX_BLANK_SHARE = 0.2
"""Outings aren't counted on a day with more of its waking hours unaccounted for."""

MAX_NAMED = 4
"""Routines named in one sentence of a notification."""


class Difference(Section):
    routine: str
    how: str


class DailySummary(Section):
    """Routines go by name. A measure is None if it couldn't be taken, and then plays no part in trends."""

    day: date
    text: str
    at_home: bool = True
    """False if most of the day showed no sign of life."""
    done: tuple[str, ...] = ()
    different: tuple[Difference, ...] = ()
    missed: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    """Due while the person was out or the sensors were silent."""
    night_toilet_visits: int | None = None
    outings: int | None = None
    minutes_in_bed: int | None = None
    trends: tuple[Trend, ...] = ()


def summary_span(day: date, zone: ZoneInfo) -> Span:
    """The events that the day's summary needs: from its first midnight to the next day's noon."""
    return Day(day, zone).span


def summarise_day(
    day: date,
    events: Sequence[Event],
    floorplan: Floorplan,
    routines: RoutineModel | None,
    earlier: Sequence[DailySummary],
) -> DailySummary:
    """`events` are in time order; any outside `summary_span` are ignored. `earlier` may come in any order."""
    seen = observe(Day(day, floorplan.zone), events, floorplan)
    model = routines or RoutineModel()
    due = [routine for routine in model.routines if day.weekday() in WEEKDAYS_OF[routine.days]]
    if share_covered(seen.day.between(*WAKING_HOURS), seen.absences) > 1 - MAX_BLANK_SHARE:
        text = "Little or no movement was seen: nobody at home, or the sensors were not reporting. Nothing was judged."
        return DailySummary(day=day, text=text, at_home=False, unseen=tuple(routine.name for routine in due))

    judged = {routine.name: judge(routine, model, seen, floorplan) for routine in due}
    measures = _measures(seen, floorplan)
    summary = DailySummary(
        day=day,
        text="",
        done=tuple(name for name, (outcome, _) in judged.items() if outcome == "done"),
        different=tuple(Difference(routine=name, how=how) for name, (_, how) in judged.items() if how),
        missed=tuple(name for name, (outcome, _) in judged.items() if outcome == "missed"),
        unseen=tuple(name for name, (outcome, _) in judged.items() if outcome == "unseen"),
        night_toilet_visits=measures["night_toilet_visits"],
        outings=measures["outings"],
        minutes_in_bed=measures["minutes_in_bed"],
        trends=tuple(_trends(day, measures, earlier)),
    )
    sentences = [*_about_routines(summary), *_about_measures(summary, seen), *(trend.text for trend in summary.trends)]
    return summary.model_copy(update={"text": " ".join(sentences) or "Somebody was at home."})


def _measures(seen: Observation, floorplan: Floorplan) -> dict[Measure, int | None]:
    """A pet keeps an empty home moving, so outings can't be counted there."""
    waking = seen.day.between(*WAKING_HOURS)
    silences = [silence for silence in seen.silences if share_covered(silence, seen.outings) < 0.5]
    whole = share_covered(waking, [*seen.absences, *silences]) <= MAX_BLANK_SHARE
    countable = whole and floorplan.outer_doors and not floorplan.pets
    return {
        "night_toilet_visits": seen.night.toilet_visits if seen.night and sensors_in(floorplan, "bathroom") else None,
        "outings": len(seen.episodes[Place("outing")]) if countable else None,
        "minutes_in_bed": round(seen.night.seconds_in_bed / 60) if seen.night else None,
    }


def _trends(day: date, measures: dict[Measure, int | None], earlier: Sequence[DailySummary]) -> Iterator[Trend]:
    history = {past.day: past for past in earlier if 0 < (day - past.day).days <= HISTORY_DAYS}
    for measure in MIN_CHANGES:
        values = [*(getattr(history[past], measure) for past in sorted(history)), measures[measure]]
        if values[-1] is not None and (trend := find_trend(measure, [v for v in values if v is not None])):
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


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _about_measures(summary: DailySummary, seen: Observation) -> Iterator[str]:
    if summary.outings is not None:
        yield f"Went out {_times(summary.outings)}." if summary.outings else "No outing was seen."
    if seen.night:
        start, end = (clock_text(seen.day.minutes(instant)) for instant in (seen.night.start, seen.night.end))
        yield f"In bed for {length_text(seen.night.seconds_in_bed / 60)} between {start} and {end}."
        if seen.night.end == seen.day.span[1]:
            yield "Still in the bedroom at noon."
    if (visits := summary.night_toilet_visits) is not None:
        yield f"Up for the toilet {_times(visits)} in the night." if visits else "No night visit to the toilet."
