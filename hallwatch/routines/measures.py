"""What is counted of each day. A measure is None if it couldn't be taken, and then plays no part in what is usual."""

from itertools import pairwise
from statistics import geometric_mean

from pydantic import Field

from hallwatch.events import Span
from hallwatch.floorplan.section import Section
from hallwatch.home.episodes import share_covered
from hallwatch.home.layout import TOGETHER_SECONDS
from hallwatch.routines.model import Place
from hallwatch.routines.observation import Observation
from hallwatch.routines.timetable import WAKING_HOURS
from hallwatch.units import HOUR, MINUTE

MAX_BLANK_SHARE = 0.2
"""The daytime isn't measured if more of its waking hours than this are unaccounted for."""

MIN_HOME_SECONDS = 6 * HOUR
"""Less time at home says little of how active somebody is."""

WALK_SECONDS = 30.0
MIN_WALKS = 10
"""Somebody who takes longer than the first from one room's sensor to the next has stopped on the way."""

KITCHEN, VISIT, OUTING, USE = "kitchen", "visit", "outing", "use of "


class Measures(Section):
    night_toilet_visits: int | None = None
    outings: int | None = None
    minutes_in_bed: int | None = None
    bedtime: int | None = Field(None, description="In minutes after the day's midnight, like `got_up` and `times`.")
    got_up: int | None = Field(None, description="On the next morning.")
    minutes_out: int | None = None
    movement: float | None = Field(None, description="Minutes with movement in each hour at home, from 07:00 to 22:00.")
    kitchen_minutes: int | None = Field(None, description="Minutes with movement in the kitchen.")
    walk_seconds: float | None = Field(None, description="The typical time from one room's sensor to the next.")
    times: dict[str, tuple[int, ...]] | None = Field(
        None, description="When each `kitchen` stay, `visit`, `outing` and `use of SENSOR` began."
    )


def times_of(seen: Observation) -> dict[str, tuple[int, ...]]:
    kind_of, found = seen.past.layout.kind_of, dict[str, list[float]]()
    for (kind, name), episodes in seen.episodes.items():
        what = USE + name if kind == "use" else KITCHEN if kind == "stay" and kind_of[name] == "kitchen" else kind
        if what not in ("stay", "night"):
            found.setdefault(what, []).extend(episode.minute for episode in episodes)
    found[VISIT] = [seen.day.minutes(visit.start) for visit in seen.visits]
    return {what: tuple(sorted(map(int, minutes))) for what, minutes in found.items() if minutes}


def measure(seen: Observation) -> Measures:
    night, past, day = seen.night, seen.past, seen.day
    taken: dict[str, object] = {}
    if night:
        taken |= {"bedtime": int(day.minutes(night.start)), "got_up": int(day.minutes(night.end))}
        taken["minutes_in_bed"] = round(night.seconds_in_bed / MINUTE)
        if "bathroom" in past.layout.kind_of.values() and share_covered(night[:2], past.gaps) <= MAX_BLANK_SHARE:
            taken["night_toilet_visits"] = len(night.trips)
    waking = day.between(*WAKING_HOURS)
    if share_covered(waking, past.gaps) <= MAX_BLANK_SHARE:
        taken |= {"times": times_of(seen), **_at_home(seen, waking)}
        if past.layout.outer_doors and not past.layout.floorplan.pets:  # A pet keeps an empty home moving.
            outings = seen.episodes[Place("outing")]
            taken |= {"outings": len(outings), "minutes_out": round(sum(outing.minutes for outing in outings))}
    return Measures.model_validate(taken)


def _at_home(seen: Observation, waking: Span) -> dict[str, float]:
    past, layout = seen.past, seen.past.layout
    seconds = (waking[1] - waking[0]) * (1 - share_covered(waking, [*past.gaps, *past.outings]))
    if seconds < MIN_HOME_SECONDS:
        return {}
    signs = past.signs_in(*waking)
    taken = {"movement": round(len({time // MINUTE for time, _ in signs}) * HOUR / seconds, 1)}
    if kitchen := {name for name in layout.room_of if layout.kind_at(name) == "kitchen"}:
        taken["kitchen_minutes"] = len({time // MINUTE for time, name in past.signs_in(*seen.awake) if name in kitchen})
    walks = [
        arrived - left
        for (left, one), (arrived, other) in pairwise(signs)
        if TOGETHER_SECONDS <= arrived - left <= WALK_SECONDS and layout.room_of[one] != layout.room_of[other]
    ]
    return taken | ({"walk_seconds": round(geometric_mean(walks), 1)} if len(walks) >= MIN_WALKS else {})
