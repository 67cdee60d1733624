"""From readings to timed, uncertain events (Aïzan, Motamed and Ezin 2020, section 3.1).

Each sensor's confidence c is the floorplan's figure, or else the share of its triggers that others don't contradict.

A trigger is doubted when the triggers before and after it are both in one other room, and either they follow too
quickly for a walk there and back, or the home is still on both sides and nothing saw the person come or go.
Weakness: a second person, or a sensor that sees through a doorway, is doubted too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hallwatch.events import OFF, ON, Event, measurement
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import activations_in, rooms_of

NOISE_SHARE = 0.2
"""A number must move by this share of its sensor's usual range to count. A tap or a hob moves by most of it."""

Itemset = tuple[str, ...]
Pattern = tuple[Itemset, ...]

THERE_AND_BACK_SECONDS = 3.0
"""Nobody leaves a room and is back sooner."""

STILL_SECONDS = 300.0
"""Longer than any sensor's blind time, so a real walk would have fired another."""

TRUSTED_TRIGGERS = 10
"""Every sensor starts as if it had this many real triggers, so that one stray doesn't condemn a quiet one."""


class Change(NamedTuple):
    """The paper's (t)eid: a time, a sensor (X), its new state (Y), and how often it has taken that state (Z)."""

    time: float
    sensor: str
    state: str
    number: int

    @property
    def item(self) -> str:
        return f"{self.sensor}:{self.state}:{self.number}"


class Moment(NamedTuple):
    """An event of a p-sequence: items that happen together, and the chance that they did."""

    items: Itemset
    confidence: float = 1.0


def noise_levels(events: Iterable[Event]) -> dict[str, float]:
    """For each numeric sensor, the largest change that is noise. The range leaves out the wildest 1% at each end."""
    values: defaultdict[str, list[float]] = defaultdict(list)
    for event in events:
        if (value := measurement(event.state)) is not None:
            values[event.sensor].append(value)
    levels = {}
    for sensor, seen in values.items():
        seen.sort()
        wild = len(seen) // 100
        levels[sensor] = NOISE_SHARE * seen[-1 - wild] - NOISE_SHARE * seen[wild]
    return levels


def changes(events: Iterable[Event], noise: Mapping[str, float]) -> list[Change]:
    """The changes within one activity. A number that rises by more than its noise is `ON`; one that falls, `OFF`."""
    levels: dict[str, float] = {}
    seen: Counter[tuple[str, str]] = Counter()
    found = []
    for time, sensor, state, _ in events:
        if (value := measurement(state)) is not None:
            rise = value - levels.setdefault(sensor, value)
            if sensor not in noise or abs(rise) <= noise[sensor]:
                continue
            levels[sensor] = value
            state = ON if rise > 0 else OFF
        seen[sensor, state] += 1
        found.append(Change(time, sensor, state, seen[sensor, state]))
    return found


def moments(found: Sequence[Change], confidences: Mapping[str, float]) -> list[Moment]:
    """The p-sequence. Changes at one instant have no order, so they form one itemset, as sure as its weakest sensor."""
    together: defaultdict[float, list[Change]] = defaultdict(list)
    for change in found:
        together[change.time].append(change)
    return [
        Moment(tuple(sorted(c.item for c in group)), min(confidences.get(c.sensor, 1.0) for c in group))
        for group in together.values()
    ]


def flatten(itemsets: Iterable[Itemset]) -> tuple[str, ...]:
    return tuple(item for itemset in itemsets for item in itemset)


def sensor_confidences(events: Sequence[Event], floorplan: Floorplan) -> dict[str, float]:
    room_of = rooms_of(floorplan)
    activations = activations_in(events, floorplan)
    fired = Counter(event.sensor for event in activations)
    doubted = Counter(
        event.sensor
        for before, event, after in zip(activations, activations[1:], activations[2:], strict=False)
        if room_of[before.sensor] == room_of[after.sensor] != room_of[event.sensor]
        and (
            after.time - before.time < THERE_AND_BACK_SECONDS
            or min(event.time - before.time, after.time - event.time) > STILL_SECONDS
        )
    )
    return {
        name: sensor.confidence or round(1 - doubted[name] / (fired[name] + TRUSTED_TRIGGERS), 3)
        for name, sensor in floorplan.sensors.items()
    }
