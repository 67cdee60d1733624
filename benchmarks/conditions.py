"""The same days as they would have been logged with a cat in the home, or by other sensors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import ceil
from random import Random
from typing import NamedTuple

from hallwatch.evaluation.home import Home
from hallwatch.evaluation.lies import LIE_SECONDS, Lie, go_down, lie_starts
from hallwatch.evaluation.split import Split, position
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.simulation.sensors import Touch, pulses, readings
from hallwatch.units import HOUR

CAT_EVERY_SECONDS = 2 * HOUR
CAT_SENSORS = (1, 4)
CAT_STEP_SECONDS = (5.0, 60.0)

HOLD_SECONDS = 90.0
"""How long a common Zigbee motion sensor stays on after the last movement that it saw."""


class Lies(NamedTuple):
    """The days to learn from and to count false alerts on, and the lies that branch off from them."""

    split: Split
    lies: list[Lie]


def plant_under(
    home: Home, split: Split, seeds: Sequence[int] = (0,), *, cat: bool = False, held_pirs: bool = False
) -> Lies:
    """The lies of `plant_lies`, at the same moments. A cat, or sensors that stay on, change the split's days too."""
    log = [*split.history, *split.test]
    rounds = cat_rounds(home, log[0].time, split.end + LIE_SECONDS, Random("cat")) if cat else []
    if cat:
        log = with_touches(log, [touch for touch in rounds if touch.time <= split.end], home, Random("cat"))
    pirs = {name for name in home.watching if held_pirs and home.plan.sensors[name].shows(Evidence.MOVEMENT)}

    def redraw(events: list[Event]) -> list[Event]:
        return held(events, pirs) if pirs else events

    lies = [go_down(home, log, *start, rounds, redraw) for start in lie_starts(home, split, seeds)]
    log = redraw(log)
    cut = position(log, split.start)
    return Lies(Split(log[:cut], log[cut:], split.first_test_day, split.zone), lies)


def cat_rounds(home: Home, start: float, end: float, rng: Random) -> list[Touch]:
    """Rounds of neighbouring motion sensors, at random times. A cat opens nothing."""
    touches, time = [], start
    while home.watching and (time := time + rng.expovariate(1 / CAT_EVERY_SECONDS)) < end:
        sensor = rng.choice(home.watching)
        for _ in range(rng.randint(*CAT_SENSORS)):
            touches.append(Touch(float(ceil(time)) if home.whole_seconds else time, sensor))
            time += rng.uniform(*CAT_STEP_SECONDS)
            ways = home.ways[sensor] or {sensor: 1}
            sensor = rng.choices(list(ways), list(ways.values()))[0]
    return touches


def with_touches(events: Sequence[Event], touches: Iterable[Touch], home: Home, rng: Random) -> list[Event]:
    """Every real reading stays. A touch adds nothing where its sensor is on, or blind, around a real one."""
    own = defaultdict(list)
    for event in events:
        own[event.sensor].append(event)
    added = []
    for pulse in pulses(touches, home.devices, (), rng):
        device, real = home.devices[pulse.sensor], own[pulse.sensor]
        at = position(real, pulse.on)
        lit = bool(device.holds) and at > 0 and real[at - 1].state == ON
        near = real[position(real, pulse.on - device.blind) : position(real, (pulse.off or pulse.on) + device.blind)]
        if not lit and all(event.state != ON for event in near):
            added += readings(pulse)
    return sorted([*events, *added], key=lambda event: event.time)


def held(events: Iterable[Event], sensors: Collection[str]) -> list[Event]:
    """These sensors go on at an activation, and off once `HOLD_SECONDS` have passed without another."""
    redrawn, off = [], dict[str, float]()
    for event in events:
        if event.sensor not in sensors:
            redrawn.append(event)
        elif event.state == ON:
            ends = off.get(event.sensor)
            if ends is None:
                redrawn.append(event)
            elif ends < event.time:
                redrawn += [Event(ends, event.sensor, OFF), event]
            off[event.sensor] = event.time + HOLD_SECONDS
    redrawn += [Event(time, sensor, OFF) for sensor, time in off.items()]
    return sorted(redrawn, key=lambda event: event.time)
