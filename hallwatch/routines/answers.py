"""A day in a carer's words: the answers to the ordinary questions, each beside what is usual, and the day as a list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from statistics import median_low
from typing import Literal

from pydantic import Field

from hallwatch.days import Day, clock_text, oclock
from hallwatch.floorplan.section import Section
from hallwatch.home.episodes import Episodes, Night, Stay, Visit
from hallwatch.routines.measures import KITCHEN, OUTING, USE, VISIT, Measures, times_of
from hallwatch.routines.model import Place
from hallwatch.routines.observation import Observation
from hallwatch.units import MINUTE
from hallwatch.wording import duration, how_often, spaced, time_of_day

MIN_USUAL_DAYS = 3
"""With fewer measured days, nothing is called usual."""

PROBABLE = 0.7
"""A visit with a lower chance is only possible."""

MAX_THINGS = 3
"""Cupboards and appliances that are named beside the kitchen: the most used."""

UP_SECONDS = 10 * MINUTE
"""Somebody who left the bedroom more recently than this may be on their way back to it."""

LISTED_SECONDS = 10 * MINUTE
"""Shorter stays, and breaks in one, would make a day's list too long to read. The strip above it shows them."""


class Answer(Section):
    topic: Literal["up", "night", "kitchen", "visits", "out", "bed"]
    text: str
    usual: str = Field("", description="Empty until a few days have been seen.")


class Entry(Section):
    what: Literal["bed", "toilet", "room", "visit", "out", "gap"]
    start: int = Field(description="Minutes after midnight. Below 0 is the evening before.")
    end: int | None = Field(description="Null for a moment, and for what is still going on.")
    text: str
    room: str | None = None


def answer_day(seen: Observation, earlier: Sequence[Measures]) -> list[Answer]:
    """Of a day that is not over, counts are set beside what is usual by this time."""
    layout, is_over = seen.past.layout, seen.past.span[1] >= seen.day.instant(oclock(28))
    now, done = seen.day.minutes(seen.past.span[1]), times_of(seen)
    others = [day.times for day in earlier if day.times is not None]

    def usual_count(what: str) -> int:
        return _usual([sum(is_over or minute <= now for minute in day.get(what, ())) for day in others]) or 0

    def usually(words: str) -> str:
        return f"Usually {words}{'' if is_over else ' by now'}" if len(others) >= MIN_USUAL_DAYS else ""

    answers = list(_about_the_night(seen, earlier))
    used = Counter(what for day in (done, *others) for what in day if what.startswith(USE) for _ in day[what])
    things = {KITCHEN: KITCHEN} if "kitchen" in layout.kind_of.values() else {}
    things |= {what: spaced(what.removeprefix(USE)).replace("-", " ") for what, _ in used.most_common(MAX_THINGS)}
    if things:
        text = ", ".join(f"{name} {how_often(len(done.get(what, ())))}" for what, name in things.items())
        usual = usually(", ".join(f"{name} {how_often(usual_count(what))}" for what, name in things.items()))
        answers.append(Answer(topic="kitchen", text=text[0].upper() + text[1:], usual=usual))
    if layout.outer_doors:
        sorts: dict[str, list[str]] = {}
        for visit in seen.visits:
            sorts.setdefault(_visit_words(visit), []).append(_from_to(seen.past, visit.start, visit.end))
        visits = ". ".join(f"{words} {', and '.join(times)}" for words, times in sorts.items())
        usual = usually(_counted(usual_count(VISIT), "visit"))
        answers.append(Answer(topic="visits", text=visits or "No visit was seen", usual=usual))
    if layout.exits:
        out = ", and ".join(_from_to(seen.past, start, end) for start, end, _ in seen.episodes[Place("outing")])
        usual = usually(_counted(usual_count(OUTING), "outing"))
        answers.append(Answer(topic="out", text=f"Out {out}" if out else "No outing was seen", usual=usual))
    if seen.night:
        usual = _usual_time([day.bedtime for day in earlier])
        answers.append(Answer(topic="bed", text=f"To bed at {time_of_day(seen.night.start, layout.zone)}", usual=usual))
    return answers


def _about_the_night(seen: Observation, earlier: Sequence[Measures]) -> Iterator[Answer]:
    night, layout, usual = seen.last_night, seen.past.layout, _usual_time([day.got_up for day in earlier])
    if night is None:
        yield Answer(topic="up", text="No night in bed was seen", usual=usual)
        return
    is_up = seen.past.span[1] - night.end >= UP_SECONDS
    waiting = "Not up yet" if night.end == seen.past.span[1] else "Just out of bed"
    yield Answer(topic="up", text=f"Up at {time_of_day(night.end, layout.zone)}" if is_up else waiting, usual=usual)
    text = f"In bed for {duration(night.seconds_in_bed)}, from {time_of_day(night.start, layout.zone)}"
    minutes, trips = _usual([it.minutes_in_bed for it in earlier]), _usual([it.night_toilet_visits for it in earlier])
    usually = [] if minutes is None else [f"{duration(minutes * MINUTE)} in bed"]
    if "bathroom" in layout.kind_of.values():
        text = f"{_counted(len(night.trips), 'trip').capitalize()} to the toilet last night. {text}"
        usually[:0] = [] if trips is None else [_counted(trips, "trip")]
    yield Answer(topic="night", text=text, usual=f"Usually {', and '.join(usually)}" if usually else "")


def _usual(values: Sequence[int | None]) -> int | None:
    known = [value for value in values if value is not None]
    return median_low(known) if len(known) >= MIN_USUAL_DAYS else None


def _usual_time(minutes: Sequence[int | None]) -> str:
    return "" if (usual := _usual(minutes)) is None else f"Usually about {clock_text(5 * round(usual / 5))}"


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"


def _visit_words(visit: Visit) -> str:
    return f"{'Probably' if visit.chance >= PROBABLE else 'Possibly'} a visit"


def _from_to(past: Episodes, start: float, end: float) -> str:
    began, ended = (time_of_day(time, past.layout.zone) for time in (start, end))
    return f"since {began}" if end == past.span[1] else f"from {began} to {ended}"


def list_day(day: Day, past: Episodes) -> list[Entry]:
    """From midnight to midnight, in order, with whatever began before and ran into it."""
    first, last = day.between(0, oclock(24))
    before, after = past.night(Day(day.date - timedelta(days=1), day.zone)), past.night(day)
    nights: list[Night] = [night for night in (before, after) if night]
    stays: list[Stay] = []
    for stay in past.stays(before.end if before else first, after.start if after else last):
        if stay.end - stay.start >= LISTED_SECONDS:
            goes_on = stays and stays[-1].room == stay.room and stay.start - stays[-1].end < LISTED_SECONDS
            stays.append(stay._replace(start=stays.pop().start) if goes_on else stay)
    found = [
        *(("bed", night.start, night.end, "In bed", None) for night in nights),
        *(("toilet", trip, trip, "To the toilet", None) for night in nights for trip in night.trips),
        *(("room", a, b, spaced(room).capitalize(), room) for a, b, room, _ in stays),
        *(("visit", visit.start, visit.end, _visit_words(visit), None) for visit in past.visits),
        *(("out", start, end, "Out", None) for start, end in past.outings),
        *(("gap", start, end, "Nothing was heard", None) for start, end in past.gaps),
    ]
    return [
        Entry(
            what=what,
            start=int(day.minutes(start) // 1),
            end=None if end in (start, past.span[1]) else int(day.minutes(end)),
            text=text,
            room=room,
        )
        for what, start, end, text, room in sorted(found, key=lambda it: it[1])
        if start < last and end > first
    ]
