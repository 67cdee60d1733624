"""The seven ways in which the long-lie trial has somebody go down and stay down. They know nothing of the detectors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import pairwise
from random import Random
from typing import NamedTuple

from hallwatch.evaluation.home import Home
from hallwatch.evaluation.planting import splice
from hallwatch.evaluation.split import Split, between, clock, position, through
from hallwatch.events import Event
from hallwatch.simulation.sensors import Touch
from hallwatch.simulation.walking import Incident
from hallwatch.units import DAY, HOUR, MINUTE

LIE_SECONDS = DAY
EVERY_DAYS = 3

CASES = {
    "morning": (5, 8),
    "day": (8, 20),
    "evening": (20, 25),
    "night": (1, 5),
    "stirring": (8, 20),
    "coming home": (0, 24),
    "walks out": (21, 30),
}
"""The local hours in which each case starts. Those past 24 are the next day's."""

DOOR_SECONDS = 5 * MINUTE
"""Stillness this soon after an outer door is how going out looks, so no fall is planted there."""

AWAY_SECONDS = 30 * MINUTE
"""An outer door that ends this much silence is somebody coming home."""

STIR_SECONDS = 15 * MINUTE
TO_DOOR_SECONDS = (10.0, 60.0)

FALL = "fall"
FALLS_EACH = 5
MAX_ROOMS = 12
"""The table by hour and room has this many falls in each cell, and a row for each of this many busiest rooms."""


class Lie(NamedTuple):
    """The log is untouched up to and including `start`. `events` are all its readings in the 24 hours after that."""

    case: str
    start: float
    sensor: str
    room: str
    events: list[Event]


def plant_lies(home: Home, split: Split, seeds: Sequence[int] = (0,)) -> list[Lie]:
    log = [*split.history, *split.test]
    return [go_down(home, log, *start) for start in lie_starts(home, split, seeds)]


def lie_starts(home: Home, split: Split, seeds: Sequence[int]) -> Iterator[tuple[str, Event, Random]]:
    """Each case on every third test day that has a moment for it. Three seeds in a row cover every day."""
    for seed in seeds:
        for day in split.days()[seed % EVERY_DAYS :: EVERY_DAYS]:
            for case in CASES:
                rng = Random(f"{seed} {case} {day}")
                if moments := _moments(home, case, day):
                    yield case, rng.choice(moments), rng


def plant_falls(home: Home, split: Split, hours: tuple[int, int], seed: int = 0) -> list[Lie]:
    """A few falls between these hours in each room that somebody is then in. Nothing moves afterwards."""
    rooms = defaultdict(list)
    for day in split.days():
        for move in _clear_of_doors(home, *(clock(day, hour, home.zone) for hour in hours)):
            rooms[home.room[move.sensor]].append(move)
    busiest = Counter(home.room[event.sensor] for event in home.activations if event.sensor not in home.outer_doors)
    rng = Random(f"{seed} {hours}")
    return [
        go_down(home, split.test, FALL, moment, rng)
        for room, _ in busiest.most_common(MAX_ROOMS)
        for moment in rng.sample(rooms[room], min(FALLS_EACH, len(rooms[room])))
    ]


def go_down(
    home: Home,
    log: Sequence[Event],
    case: str,
    moment: Event,
    rng: Random,
    others: Sequence[Touch] = (),
    redraw: Callable[[list[Event]], list[Event]] = list,
) -> Lie:
    """The lie that starts at this reading of the log. `others`, such as a cat, go on moving.

    `redraw` gives the readings as other sensors would have made them.
    """
    start, end = moment.time, moment.time + LIE_SECONDS
    touches = _afterwards(home, case, moment, rng) + [touch for touch in others if start < touch.time < end]
    events = list(between(log, start - DAY, end + HOUR))
    lying_at = "" if case == "walks out" else moment.sensor
    splice(events, Incident(start, end, end, lying_at, sorted(touches)), home, rng)
    events = redraw(events)
    return Lie(
        case, start, moment.sensor, home.room[moment.sensor], events[through(events, start) : position(events, end)]
    )


def _moments(home: Home, case: str, day: date) -> list[Event]:
    """The real movements of this day that fit the case."""
    first, last = (clock(day, hour, home.zone) for hour in CASES[case])
    if case == "coming home":
        return [event for event in _homecomings(home, first - DAY, last) if event.time >= first]
    if case == "walks out":
        moves = [event for event in between(home.activations, first, last) if event.sensor not in home.outer_doors]
        return moves if home.outer_doors & home.devices.keys() else []
    sensors = set(home.watching if case == "stirring" else home.indoors)
    return [move for move in _clear_of_doors(home, first, last) if move.sensor in sensors]


def _clear_of_doors(home: Home, start: float, end: float) -> list[Event]:
    around = between(home.activations, start - DOOR_SECONDS, end)
    doors = [event for event in around if event.sensor in home.outer_doors]
    moves = between(around, start, end)
    return [move for move in moves if position(doors, move.time - DOOR_SECONDS) == through(doors, move.time)]


def _homecomings(home: Home, start: float, end: float) -> list[Event]:
    found, arriving = [], False
    for before, event in pairwise(between(home.activations, start, end)):
        if event.sensor in home.outer_doors:
            arriving = arriving or event.time - before.time >= AWAY_SECONDS
        elif arriving:
            found.append(event)
            arriving = False
    return found


def _afterwards(home: Home, case: str, moment: Event, rng: Random) -> list[Touch]:
    """What the resident still sets off."""
    touches, time = [], moment.time
    if case == "stirring":
        while (time := time + rng.expovariate(1 / STIR_SECONDS)) < moment.time + LIE_SECONDS:
            touches.append(Touch(time, moment.sensor))
    elif case == "walks out":
        uses = Counter(event.sensor for event in home.activations if event.sensor in home.outer_doors)
        touches.append(Touch(time + rng.uniform(*TO_DOOR_SECONDS), rng.choices(list(uses), list(uses.values()))[0]))
    return touches
