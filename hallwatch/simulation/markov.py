"""A log like another: the third-order Markov generator of Dahmen et al. (2017), section 5.1.

The next reading, and the wait for it, are drawn from what followed the same three readings in the real log. Two
conditions are added to the paper's. The draw is from the same time of day, or the resident would sleep at random hours.
And the same sensors must be on, or a door would open twice and never close.

The paper's anomalies (section 5.2) are windows whose readings keep their times and get random sensors.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime, tzinfo
from math import ceil
from random import Random
from statistics import mode

from hallwatch.activity.features import WINDOW_EVENTS
from hallwatch.days import seconds_past_midnight
from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.sensors import scrambled
from hallwatch.units import DAY

ORDER = 3

SAME_TIME_SECONDS = 1800
"""How far apart two times of day may be and still count as the same."""


_MAX_READINGS_FACTOR = 20
"""A made-up day may hold at most this many times the real log's readings. Only a log with a stuck clock gets there."""

ANOMALIES_PER_WEEK = 20
"""As in the paper."""

ANOMALY_LABEL = "Anomaly"

_SLOT_EVENTS = 3 * WINDOW_EVENTS
"""Anomalies fall in separate slots of this size, so that no window holds parts of two."""


def simulate_like(
    events: Sequence[Event], floorplan: Floorplan, *, days: float, seed: int, incidents: bool = False
) -> list[Event]:
    """`days` of readings that start when `events` do. `incidents` plants 20 labelled anomalies a week."""
    real = [event for event in events if event.sensor in floorplan.sensors]
    if len(real) <= ORDER or real[-1].time == real[0].time:
        raise InputError(f"a log to imitate needs more than {ORDER} readings, at different times")
    made: list[Event] = []
    for event in _wander(real, floorplan.zone, Random(seed)):
        if event.time >= real[0].time + days * DAY:
            break
        if len(made) > _MAX_READINGS_FACTOR * max(len(real), 1000) * ceil(days):
            raise InputError("too many of the log's readings share one time for it to be imitated")
        made.append(event)
    if incidents:
        made, _ = plant_anomalies(made, floorplan, count=ceil(ANOMALIES_PER_WEEK * days / 7), seed=seed)
    return made


def _time_of_day(time: float, zone: tzinfo) -> int:
    return seconds_past_midnight(datetime.fromtimestamp(time, zone))


def _lit(real: Sequence[Event]) -> list[int]:
    """The sensors that are on after each reading, a bit for each. Those that never say `OFF` have no bit."""
    bits = {sensor: 1 << n for n, sensor in enumerate({event.sensor: 0 for event in real if event.state == OFF})}
    lit, on = [], 0
    for event in real:
        bit = bits.get(event.sensor, 0)
        on = on | bit if event.state == ON else on & ~bit
        lit.append(on)
    return lit


def _states(real: Sequence[Event], lit: Sequence[int]) -> list[int]:
    """A number for the chain's state after each reading: the last three, with their labels, and what is on."""
    numbers: dict[Hashable, int] = {}
    last: tuple[tuple[str, ...], ...] = ()
    states = []
    for event, on in zip(real, lit, strict=True):
        last = (*last[1 - ORDER :], event[1:])
        states.append(numbers.setdefault((last, on), len(numbers)))
    return states


def _wander(real: Sequence[Event], zone: tzinfo, random: Random) -> Iterator[Event]:
    """Readings without end. A silence of a day or more is an outage, and loses its whole days.

    Where the real log ends, the chain goes on from the next time of day at which the home was at rest.
    """
    lit = _lit(real)
    states, clocks = _states(real, lit), [_time_of_day(event.time, zone) for event in real]
    rest = mode(lit)
    last = len(lit) - 1 - lit[::-1].index(rest)
    restarts = sorted((clocks[at], at) for at in range(last + 1) if at == 0 or lit[at - 1] == rest)
    moments: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for at in sorted(range(last + 1), key=clocks.__getitem__):
        moments[states[at]].append((clocks[at], at))
    position, now = 0, real[0].time
    while True:
        yield real[position]._replace(time=round(now, 6))
        alike, clock = moments[states[position]], _time_of_day(now, zone)
        first = bisect_left(alike, (clock - SAME_TIME_SECONDS, 0))
        end = bisect_right(alike, (clock + SAME_TIME_SECONDS, last))
        if first < end:
            position = alike[random.randrange(first, end)][1]
        if position < last:
            now += (real[position + 1].time - real[position].time) % DAY
            position += 1
        else:
            then, position = restarts[bisect_right(restarts, (clock, last)) % len(restarts)]
            now += (then - clock) % DAY or DAY


def plant_anomalies(
    events: Sequence[Event], floorplan: Floorplan, *, count: int, seed: int
) -> tuple[list[Event], list[range]]:
    """The log with `count` anomalies, or as many as fit, and the positions that each covers.

    Light and temperature readings are left alone, since a motion sensor can't report their values.
    """
    random, blind = Random(seed), dict.fromkeys(sorted(floorplan.movement_sensors()), 0.0)
    movements = [position for position, event in enumerate(events) if event.sensor in blind]
    slots = range(WINDOW_EVENTS, len(movements) - WINDOW_EVENTS + 1, _SLOT_EVENTS)
    planted, covered = list(events), []
    for start in sorted(random.sample(slots, min(count, len(slots)))):
        positions = movements[start : start + WINDOW_EVENTS]
        for at, touch in zip(
            positions, scrambled((events[at].time for at in positions), blind, {}, random), strict=True
        ):
            planted[at] = events[at]._replace(sensor=touch.sensor, activity=ANOMALY_LABEL)
        covered.append(range(positions[0], positions[-1] + 1))
    return planted, covered
