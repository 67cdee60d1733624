"""What sensors make of being touched: hold times, blind times, and pulses that further movement prolongs.

The times can be learned from a home's own log, so that nothing but the behaviour gives a planted incident away.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from random import Random
from statistics import median
from typing import NamedTuple

from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.behaviour import hold_times
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.schema import Floorplan

MIN_REPEATS = 30
"""A sensor that fired less often than this is taken to be as slow as the others of its kind."""

MAX_BLIND_SECONDS = 300.0
"""Longer than any battery sensor sleeps. A longer shortest gap only means that the sensor is seldom passed."""

STRETCH_RATIO = 1.5
"""If long holds are this many times the short ones, further movement prolongs the sensor's hold."""


class Touch(NamedTuple):
    """Somebody moves in front of a sensor, or opens it. `seconds` fixes how long it stays on."""

    time: float
    sensor: str
    seconds: float | None = None
    activity: str = ""


@dataclass(frozen=True)
class Device:
    blind: float
    """The least time from one `ON` to the next."""
    holds: Sequence[float]
    """Times from `ON` to `OFF` after one touch, to draw from. Empty if it never reports `OFF`."""
    stretches: bool
    bounce: float = 0.0
    """A touch this soon after it would go off finds it still on."""


@dataclass
class Pulse:
    sensor: str
    on: float
    off: float | None
    activities: tuple[str, str] = ("", "")
    """Of its first touch and its last."""


def quantile(ordered: Sequence[float], share: float) -> float:
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def learn_devices(events: Sequence[Event], plan: Floorplan) -> dict[str, Device]:
    """The hold and blind times of each movement sensor that ever fired."""
    fired = defaultdict(list)
    for event in events:
        if event.state == ON:
            fired[event.sensor].append(event.time)
    names = [name for name in plan.movement_sensors() if name in fired]
    repeats = {name: sorted(b - a for a, b in pairwise(fired[name])) for name in names}
    blind = {
        name: min(quantile(gaps, 0.01), MAX_BLIND_SECONDS) for name, gaps in repeats.items() if len(gaps) >= MIN_REPEATS
    }
    held, devices = hold_times(events), {}
    for name in names:
        kind = plan.sensors[name].kind
        alike = [seconds for other, seconds in blind.items() if plan.sensors[other].kind == kind]
        times = sorted(held.get(name, ()))
        stretches = bool(times) and quantile(times, 0.9) > STRETCH_RATIO * quantile(times, 0.1)
        longest = 0.25 if stretches and shows(kind, Evidence.SIGHTING) else 0.75
        single = times[len(times) // 20 : int(longest * len(times)) + 1]
        devices[name] = Device(blind.get(name, median(alike or [0.0])), single, stretches)
    return devices


def pulses(
    touches: Iterable[Touch], devices: Mapping[str, Device], under_way: Iterable[Pulse], rng: Random
) -> list[Pulse]:
    """What the sensors make of touches in time order. Their latest real pulses, `under_way`, may be prolonged."""
    latest = {pulse.sensor: pulse for pulse in under_way}
    made = []
    for time, sensor, seconds, activity in touches:
        device, before = devices[sensor], latest.get(sensor, Pulse(sensor, -inf, None))
        off = time + (rng.choice(device.holds) if seconds is None else seconds) if device.holds else None
        if off is not None and before.off is not None and time <= before.off + device.bounce:
            before.off = max(before.off, off) if device.stretches else before.off
            before.activities = before.activities[0], activity
        elif time - before.on >= device.blind or seconds is not None:
            latest[sensor] = Pulse(sensor, time, off, (activity, activity))
            made.append(latest[sensor])
    return made


def readings(pulse: Pulse) -> list[Event]:
    on = Event(pulse.on, pulse.sensor, ON, pulse.activities[0])
    return [on] if pulse.off is None else [on, Event(pulse.off, pulse.sensor, OFF, pulse.activities[1])]


def scrambled(
    times: Iterable[float], blind: Mapping[str, float], fired: Mapping[str, float], rng: Random
) -> Iterator[Touch]:
    """At each time a random sensor, among those whose `blind` time has passed since they last `fired`."""
    latest = dict(fired)
    for time in times:
        sensor = rng.choice([name for name in blind if time - latest.get(name, -inf) >= blind[name]] or list(blind))
        latest[sensor] = time
        yield Touch(time, sensor)
