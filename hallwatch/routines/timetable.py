"""Finds the times of day at which a place is used on most days, and more than at other times."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, median
from typing import NamedTuple

from hallwatch.days import DAY_ENDS, DAY_STARTS, oclock
from hallwatch.routines.model import WEEKDAYS_OF, Days, Place
from hallwatch.routines.observation import Episode, Observation

MIN_DAYS = 5
"""Fewer days can't tell a habit from chance."""

MIN_REGULARITY = 0.7
"""The share of days on which a routine happens: five in seven. Below it, missing one is no news."""

MAX_OFF_DAY_REGULARITY = 0.3
"""A routine is one of weekdays, or of weekends, if it happens on no more than this share of the other days."""

REACH = 60
"""A routine starts within this many minutes of its usual time."""

STRIDE = 20
"""Minutes between the times of day that are tried."""

MIN_PROMINENCE = 1.25
"""How much busier than its waking average a place must be. A room used all day long has no routine at 15:00."""

WAKING_HOURS = (oclock(7), oclock(22))
BED_HOURS = (oclock(18), oclock(30))


class Slot(NamedTuple):
    """A place and a time, with that time's main episode on each day that had one."""

    place: Place
    days: Days
    window: tuple[float, float]
    occurrences: list[tuple[Observation, Episode]]
    seen: list[Observation]

    @property
    def regularity(self) -> float:
        return len(self.occurrences) / max(1, len(self.seen))

    @property
    def usual(self) -> float:
        return median(episode.minute for _, episode in self.occurrences)


def main_episode(episodes: Sequence[Episode], start: float, end: float) -> Episode | None:
    """The longest that starts between these times of day."""
    return max((e for e in episodes if start <= e.minute <= end), key=lambda e: e.minutes, default=None)


def _slot(place: Place, days: Days, observed: Sequence[Observation], start: float, end: float) -> Slot:
    slot = Slot(place, days, (start, end), [], [])
    for day in observed:
        if day.day.date.weekday() in WEEKDAYS_OF[days]:
            episode = main_episode(day.episodes.get(place, ()), start, end)
            if episode:
                slot.occurrences.append((day, episode))
            if episode or day.saw(place, start, end):
                slot.seen.append(day)
    return slot


def _regular(slot: Slot) -> bool:
    return len(slot.occurrences) >= MIN_DAYS and slot.regularity >= MIN_REGULARITY


def _peaks(place: Place, observed: Sequence[Observation]) -> list[float]:
    """The busy times, busiest first. A square root lets regular short episodes outweigh a rare long one."""
    centres = range(DAY_STARTS + REACH, DAY_ENDS, STRIDE)
    weights = dict.fromkeys(centres, 0.0)
    for day in observed:
        minutes = dict.fromkeys(centres, 0.0)
        for episode in day.episodes.get(place, ()):
            first = int(episode.minute - REACH) // STRIDE * STRIDE + STRIDE
            for centre in range(max(first, centres.start), min(first + 2 * REACH, centres.stop), STRIDE):
                minutes[centre] += episode.minutes if place.kind == "stay" else 1
        for centre, total in minutes.items():
            weights[centre] += sqrt(total)
    least = MIN_PROMINENCE * fmean(w for centre, w in weights.items() if WAKING_HOURS[0] <= centre <= WAKING_HOURS[1])
    return [
        centre
        for centre in sorted(centres, key=lambda centre: -weights[centre])
        if weights[centre] > least
        and all(weights[centre] >= weights.get(near, 0) for near in range(centre - REACH, centre + REACH + 1, STRIDE))
    ]


def _slot_around(place: Place, centre: float, observed: Sequence[Observation]) -> Slot | None:
    rough = _slot(place, "daily", observed, centre - REACH, centre + REACH)
    if len(rough.occurrences) < MIN_DAYS:
        return None
    slots = {days: _slot(place, days, observed, rough.usual - REACH, rough.usual + REACH) for days in WEEKDAYS_OF}
    for some, others in ((slots["weekdays"], slots["weekends"]), (slots["weekends"], slots["weekdays"])):
        if _regular(some) and others.seen and others.regularity <= MAX_OFF_DAY_REGULARITY:
            return some
    return slots["daily"] if _regular(slots["daily"]) else None


def find_slots(observed: Sequence[Observation]) -> list[Slot]:
    night = _slot(Place("night"), "daily", observed, *BED_HOURS)
    found = [night] if _regular(night) else []
    for place in sorted({place for day in observed for place in day.episodes} - {night.place}):
        for centre in _peaks(place, observed):
            slot = _slot_around(place, centre, observed)
            if slot and all(other.place != place or abs(other.usual - slot.usual) > 2 * REACH for other in found):
                found.append(slot)
    return found
