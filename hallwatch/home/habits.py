"""What a home's history shows of its sensors and its people. All of it is learned without labels."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from itertools import chain, pairwise
from typing import NamedTuple

from hallwatch.events import OFF, ON, Event, Span, within
from hallwatch.home.layout import PET_BUSTLE, Habits, Layout
from hallwatch.home.rhythm import LocalClock, learn_shift, night_share
from hallwatch.home.whereabouts import DOORSTEP_SECONDS, bustle_beside_a_pet, usual_doorstep
from hallwatch.units import DAY, HOUR, MINUTE, WEEK

Stretches = Sequence[Sequence[Event]]

ODD_SHIFT_HOURS = 6.0
"""A night this far from the usual one may be a restless sleeper's working day, so it must hold without the bedroom."""

MIN_REPEATS = 50
"""Fewer activations than this say nothing of a sensor's timing."""

REARM_SHARE = 0.02
MAX_REARM_SECONDS = 5 * MINUTE
"""A sensor's rearm time is a low quantile of the times between its activations."""

HOLD_SHARE = 0.1
"""A motion sensor's hold is this quantile of the times that it stays on: what one movement does."""

OUTING_SECONDS = 30 * MINUTE
"""A shorter silence is too ordinary to teach what an outing looks like."""

UNSEEN_SECONDS = 3 * MINUTE
UNSEEN_WEIGHT = 8.0
"""Where one outing in this many begins with nothing seen for that long, a door out of the blue may well be one."""

PRIOR_OUTINGS = 5.0
MIN_OUTINGS = 3

EMPTY_SECONDS = 2 * HOUR
EMPTY_SHARE = 0.2
"""Between two uses of an outer door this far apart, with at most this share of the sensors heard, nobody was in."""

FLIGHTY_SHARE = 0.2
"""A sensor that fires in this share of those times is set off by the sun, a draught or itself."""

LAPSE_SECONDS = 15 * MINUTE
LAPSES_A_DAY = 0.2
"""A mat that lets go of a sleeper for this long, this often, can't show that the bed is empty."""

FEWEST_IDLE_MINUTES = 100.0
IDLE_MARGIN = 2.5
CONTACT_IDLE_MARGIN = 6.0
"""A sensor is silent after this many times its second longest idleness. A cupboard may really go unused for days."""

MIN_USES = 20
"""With less than a week's history, or fewer activations in it, nothing is known of how long a sensor may rest."""

PET_MARGIN = 1.15
"""Over the liveliest that the pet is while the resident is out."""


def learn_habits(stretches: Stretches, activations: Stretches, bare: Layout) -> Habits:
    """`activations` are the `stretches` with nothing but the activations of movement sensors."""
    seconds = sum(stretch[-1].time - stretch[0].time for stretch in stretches)
    held = _holds(stretches, bare)
    timed = {name: sorted(times) for name, times in sorted(held.items()) if len(times) >= MIN_REPEATS}
    empty = [span for stretch in activations for span in _empty_spans(stretch, bare)]
    shift = learn_shift(activations, empty, bare) if seconds > DAY else 0.0
    if abs(shift) > ODD_SHIFT_HOURS:
        up = [[event for event in some if bare.kind_at(event.sensor) != "bedroom"] for some in activations]
        shift = learn_shift(up, empty, bare)
    outings = [outing for stretch in activations for outing in _outings(stretch, bare)]
    return Habits(
        shift=shift,
        rearm=_rearm_times(activations),
        closing=tuple(sorted(held)),
        hold={name: round(times[int(HOLD_SHARE * len(times))], 1) for name, times in timed.items()},
        longest_hold={name: round(times[-2]) for name, times in timed.items()},
        flighty=_flighty(stretches, empty, bare),
        steady_mat=_is_mat_steady(stretches, held, bare, seconds / DAY),
        exits=() if bare.outer_doors else _exits(activations, bare, shift),
        doorstep=_doorstep([outing.doorstep for outing in outings], activations, bare),
        leaves_unseen=round(
            min(1.0, UNSEEN_WEIGHT * sum(one.unseen for one in outings) / (len(outings) + PRIOR_OUTINGS)), 2
        ),
        pet_bustle=_pet_bustle(activations, bare) if bare.floorplan.pets else PET_BUSTLE,
        idle_minutes=_idle_minutes(activations, bare) if seconds >= WEEK else {},
    )


def _holds(stretches: Stretches, layout: Layout) -> dict[str, list[float]]:
    """For each sensor that reports `OFF`, how long it stayed on."""
    held: dict[str, list[float]] = {}
    for stretch in stretches:
        lit: dict[str, float] = {}
        for time, sensor, state, _ in stretch:
            if state == ON:
                lit[sensor] = time
            elif state == OFF and sensor in layout.room_of:
                held.setdefault(sensor, []).extend([time - lit.pop(sensor)] if sensor in lit else ())
    return held


def _rearm_times(activations: Stretches) -> dict[str, float]:
    fired = defaultdict(list)
    for event in chain.from_iterable(activations):
        fired[event.sensor].append(event.time)
    gaps = {name: sorted(b - a for a, b in pairwise(times)) for name, times in sorted(fired.items())}
    return {
        name: round(min(seconds[int(REARM_SHARE * len(seconds))], MAX_REARM_SECONDS), 1)
        for name, seconds in gaps.items()
        if len(seconds) >= MIN_REPEATS
    }


class _Outing(NamedTuple):
    unseen: bool
    """Nothing had moved indoors for some minutes before the door opened."""
    doorstep: set[str]
    """The sensors that fired after it."""


def _outings(activations: Sequence[Event], layout: Layout) -> list[_Outing]:
    """The long silences between two uses of an outer door."""
    doors = [at for at, event in enumerate(activations) if event.sensor in layout.outer_doors]
    found = []
    for left, back in pairwise(doors):
        start, end = activations[left].time, activations[back].time
        between = activations[left + 1 : back]
        if end - start >= OUTING_SECONDS and all(min(e.time - start, end - e.time) < DOORSTEP_SECONDS for e in between):
            unseen = {
                event.sensor for event in within(activations, start - UNSEEN_SECONDS, start)
            } <= layout.outer_doors
            found.append(_Outing(unseen, {e.sensor for e in between if e.time - start < DOORSTEP_SECONDS}))
    return found


def _empty_spans(activations: Sequence[Event], layout: Layout) -> list[Span]:
    """Outings that leave no doubt even where some sensors fire by themselves, less their first and last minutes."""
    doors = [event.time for event in activations if event.sensor in layout.outer_doors]
    spans = [(a + 2 * DOORSTEP_SECONDS, b - 2 * DOORSTEP_SECONDS) for a, b in pairwise(doors) if b - a >= EMPTY_SECONDS]
    heard = ({event.sensor for event in within(activations, *span)} for span in spans)
    most = EMPTY_SHARE * len(layout.room_of)
    return [span for span, names in zip(spans, heard, strict=True) if len(names) <= most and not names & layout.beds]


def _flighty(stretches: Stretches, empty: Sequence[Span], layout: Layout) -> tuple[str, ...]:
    if layout.floorplan.pets or len(empty) < MIN_OUTINGS:
        return ()
    times, lit, ends = Counter[str](), set[str](), iter(empty)
    span, heard = next(ends, None), set[str]()
    for time, sensor, state, _ in chain.from_iterable(stretches):
        while span and time > span[1]:
            times.update(heard | (lit & layout.presence))
            span, heard = next(ends, None), set()
        if span and time > span[0]:
            heard.add(sensor)
        (lit.add if state == ON else lit.discard)(sensor)
    least = max(2.0, FLIGHTY_SHARE * len(empty))
    return tuple(sorted(name for name in layout.room_of.keys() - layout.outer_doors if times[name] >= least))


def _is_mat_steady(stretches: Stretches, held: Mapping[str, list[float]], layout: Layout, days: float) -> bool | None:
    """None if no mat has been lain on."""
    lapses, lit = 0, set[str]()
    for stretch in stretches if layout.beds else ():
        heard = (event for event in stretch if event.sensor in layout.room_of)
        for before, after in pairwise(heard):
            (lit.add if before.state == ON else lit.discard)(before.sensor)
            if {before.sensor, after.sensor} <= layout.beds and layout.beds.isdisjoint(lit):
                lapses += after.time - before.time > LAPSE_SECONDS
    longest = max((seconds for name in layout.beds for seconds in held.get(name, ())), default=None)
    return None if longest is None else longest > HOUR and lapses <= max(1.0, LAPSES_A_DAY * days)


def _doorstep(outings: Sequence[set[str]], activations: Stretches, layout: Layout) -> dict[str, float]:
    """Where the door is seldom opened but to leave, a trigger beside it is no sign of staying, however rare it is."""
    doors = [event.time for event in chain.from_iterable(activations) if event.sensor in layout.outer_doors]
    uses = sum(later - earlier > DOORSTEP_SECONDS for earlier, later in pairwise(doors))
    leaves = min(1.0, 2 * len(outings) / (uses + 1)) ** 2
    seen, chances = Counter(chain.from_iterable(outings)), {}
    for name in sorted(layout.room_of if outings else ()):
        usual = usual_doorstep(name, layout)
        learned = (seen[name] + PRIOR_OUTINGS * usual) / (len(outings) + PRIOR_OUTINGS)
        chances[name] = round(max(learned, leaves * usual), 5)
    return chances


def _exits(activations: Stretches, layout: Layout, shift: float) -> tuple[str, ...]:
    """With no sensor on an outer door: the passages at which long silences by day both begin and end."""
    clock, outings = LocalClock(layout), Counter[str]()
    for before, after in chain.from_iterable(map(pairwise, activations)):
        if after.time - before.time >= OUTING_SECONDS and after.sensor == before.sensor:
            outings[before.sensor] += night_share(clock.hour(before.time) - shift) < 0.5
    passages = (name for name in layout.room_of if layout.kind_of[layout.room_of[name]] == "hall")
    return tuple(sorted(name for name in passages if outings[name] >= MIN_OUTINGS))


def _pet_bustle(activations: Stretches, layout: Layout) -> float:
    """How lively the pet gets by itself: between two uses of an outer door an hour apart, with nothing else opened."""
    peaks = []
    for stretch in activations:
        hands = [at for at, event in enumerate(stretch) if event.sensor in layout.contacts]
        for left, back in pairwise(hands):
            start, end = stretch[left].time, stretch[back].time
            if end - start >= HOUR and {stretch[left].sensor, stretch[back].sensor} <= layout.outer_doors:
                alone = [e for e in stretch[left:back] if min(e.time - start, end - e.time) > DOORSTEP_SECONDS]
                if alone and alone[0].time - start > OUTING_SECONDS / 2:
                    peaks.append(_liveliest(alone))
    if len(peaks) < 2 * MIN_OUTINGS:
        return PET_BUSTLE
    return round(max(PET_BUSTLE, PET_MARGIN * sorted(peaks)[3 * len(peaks) // 4]), 1)


def _liveliest(activations: Sequence[Event]) -> float:
    bustle, peak, last, fired = 0.0, 0.0, activations[0].time, dict[str, float]()
    for time, sensor, _, _ in activations:
        bustle = bustle_beside_a_pet(
            bustle, time - last, min(1.0, (time - fired.get(sensor, 0.0)) / MINUTE), fired.get(sensor) == last
        )
        peak, last, fired[sensor] = max(peak, bustle), time, time
    return peak


def _idle_minutes(activations: Stretches, layout: Layout) -> dict[str, float]:
    """For each sensor, the minutes with movement elsewhere after which it is taken to be dead."""
    fired: dict[str, list[int]] = {name: [0] for name in layout.room_of}
    busy, last, limits = 0, None, {}
    for event in chain.from_iterable(activations):
        busy, last = busy + (event.time // MINUTE != last), event.time // MINUTE
        fired[event.sensor].append(busy)
    for name, times in fired.items():
        idle = nlargest(2, (b - a for a, b in pairwise([*times, busy])))[-1] if len(times) > MIN_USES else busy
        limits[name] = (CONTACT_IDLE_MARGIN if name in layout.contacts else IDLE_MARGIN) * max(
            FEWEST_IDLE_MINUTES, idle
        )
    return limits
