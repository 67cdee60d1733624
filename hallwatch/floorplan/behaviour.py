"""What a sensor is, by how it behaves. A name is only a first guess, and may be in any language or none.

What senses a person tends to fire when the home's other sensors do, since people walk from one to the next. A timer, a
heater or a fridge's compressor does so only by chance. So may a bedroom's sensor, so the machine must also show itself
by running for minutes on end, or like clockwork. It then becomes `other`, so that it can't hide a collapse.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise
from statistics import median

from hallwatch.events import OFF, ON, Event, days_spanned, measurement
from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import Hints
from hallwatch.floorplan.readings import word_state
from hallwatch.units import DAY, HOUR, MINUTE

PULSE_SECONDS = 2.5
"""No door is opened and shut this fast as a rule, so what does is a motion sensor that points at one."""

PRESENCE_SECONDS = 1800.0
PRESENCE_SHARE = 0.05
"""A sensor that stays on for half an hour this often senses presence. A motion sensor sticks on more rarely."""

MIN_HOLDS = 10
"""Fewer on-off pairs than this say nothing about a sensor."""

OUTING_SECONDS = 1200.0
"""The shortest silence that is taken for an outing."""

LEAVING_SECONDS = 60.0
"""Sensors near a door may fire for this long after it opened, while the person leaves."""

RETURNING_SECONDS = 5.0
"""A sensor that faces the door may report this much sooner than the door's own contact."""

MIN_OUTINGS = 3
MIN_OUTING_SHARE = 0.02
"""Of the contact's openings. A fridge that now and then comes last and first stays below both."""

NIGHT_SECONDS = 3 * HOUR
NIGHTS_SHARE = 0.7
"""So does one that has stayed on this long on that share of the days so far, however few they are."""

COOKING_SECONDS = 15.0
"""Nothing is cooked this fast, so what is named after a cooker and does so is a motion sensor that points at one."""

ENDLESS_SECONDS = 20 * HOUR
"""What usually stays on this long is a flag, such as a workday or a setting."""

FRESH_SECONDS = 15 * MINUTE
COMPANY_SECONDS = MINUTE
"""A trigger after that long a rest has company if another sensor fires within this."""
CHANCE_SHIFTS = (-47 * MINUTE, -23 * MINUTE, 23 * MINUTE, 47 * MINUTE)
"""Chance is measured at about the same times of day, at offsets that fit no timer's period."""
MIN_FRESH = 10
"""Fewer such triggers say nothing."""
RUN_SECONDS = 4 * MINUTE
"""Longer than a motion sensor usually stays on, or sleeps."""
PERIOD_SPREAD = 0.15
"""A thermostat's cycle varies by about this share."""

RARE_TRIGGERS, RARE_DAYS, RARE_READINGS = 5, 5.0, 500
"""A nameless sensor with fewer triggers than this, in a log so long and so full, watches nowhere that people go."""

ECHO_SECONDS = 1.0
ECHO_SHARE = 0.95
"""A sensor that nearly always fires this close to another only repeats it."""

DOOR_HOURS = range(6, 22)
DOOR_DAY_SHARE, DOOR_COMPANY_SHARE, DOOR_OUTING_SHARE, DOOR_USES_A_DAY = 0.8, 0.5, 0.04, 25
"""A nameless sensor is an outer door if its silences begin by day, as a bed's don't; if its triggers have company, as
a chair's don't; if they often start a silence; and if they are few, as a living room's aren't."""


def hold_times(events: Sequence[Event]) -> dict[str, list[float]]:
    """For each sensor, the seconds from each time that it turned on until it turned off."""
    since: dict[str, float] = {}
    held = defaultdict(list)
    for time, sensor, state, _ in events:
        if state == ON:
            since[sensor] = time
        elif state == OFF and sensor in since:
            held[sensor].append(time - since.pop(sensor))
    return dict(held)


def infer_kinds(
    events: Sequence[Event], hints: Mapping[str, Hints], contacts: Collection[str]
) -> dict[str, SensorKind]:
    """A kind for each sensor in `hints`, by its own readings. Which are outer doors is decided later."""
    held, days = hold_times(events), int(days_spanned(events))
    states: defaultdict[str, set[str]] = defaultdict(set)
    for sensor, state in {event[1:3] for event in events}:
        states[sensor].add(state)
    kinds: dict[str, SensorKind] = {}
    for name, hint in hints.items():
        if states[name] and states[name].isdisjoint((ON, OFF)):
            kinds[name] = _by_values(hint, states[name], [event.state for event in events if event.sensor == name])
        elif name in contacts and shows(hint.kind, Evidence.PERSON):
            kinds[name] = "door" if hint.kind == "door" else "contact"
        elif name in contacts and not shows(hint.kind, Evidence.ALARM | Evidence.BUTTON | Evidence.METER):
            kinds[name] = "other" if hint.kind == "other" else "contact"
        else:
            kinds[name] = _by_holds(hint, held.get(name, []), days)
    return kinds


def _by_values(hint: Hints, distinct: set[str], states: list[str]) -> SensorKind:
    """For a sensor that never says on or off. A total, which only rises, is no flow; a concentration is no alarm."""
    if hint.kind and shows(hint.kind, Evidence.SURROUNDINGS):
        return hint.kind
    if values := [value for value in map(measurement, states) if value is not None]:
        return hint.meter if hint.meter and (values != sorted(values) or values[0] == 0) else "other"
    return hint.kind if hint.kind and any(word_state(hint.kind, state) for state in distinct) else "other"


def _by_holds(hint: Hints, held: list[float], days: int) -> SensorKind:
    named = hint.kind or "motion"
    if shows(named, Evidence.SIGHTING) and len(held) > 1 and median(held) > ENDLESS_SECONDS:
        return "other"
    if named == "motion" and days and sum(seconds > NIGHT_SECONDS for seconds in held) >= NIGHTS_SHARE * days:
        return "presence"
    if len(held) < MIN_HOLDS:
        return named
    is_door = named == "door" or (named == "contact" and hint.outer is None)
    if median(held) < (COOKING_SECONDS if named == "cooker" else PULSE_SECONDS * (is_door and not hint.outer)):
        return "motion"
    if named == "motion" and sum(seconds > PRESENCE_SECONDS for seconds in held) > PRESENCE_SHARE * len(held):
        return "presence"
    return named


def not_people(
    activations: Sequence[Event], held: Mapping[str, list[float]], doubted: Collection[str], nameless: Collection[str]
) -> set[str]:
    """Those of the `doubted` sensors that act as machines do, and of the `nameless` that hardly ever fire."""
    if not doubted:
        return set()
    times = [event.time for event in activations]
    fired: dict[str, list[float]] = {name: [] for name in doubted}
    for event in activations:
        if event.sensor in fired:
            fired[event.sensor].append(event.time)
    found = set()
    for name, own in fired.items():
        fresh = [time for before, time in pairwise(own) if time - before >= FRESH_SECONDS]
        if len(fresh) >= MIN_FRESH and (median(held.get(name, [0.0])) >= RUN_SECONDS or _is_clockwork(own)):
            chance = sum(_company([time + shift for time in fresh], own, times) for shift in CHANCE_SHIFTS)
            chance_count = chance / len(CHANCE_SHIFTS)
            if _company(fresh, own, times) <= min(len(fresh) / 2, chance_count + 3 * chance_count**0.5):
                found.add(name)
    if len(times) >= RARE_READINGS and times[-1] - times[0] >= RARE_DAYS * DAY:
        found.update(name for name in nameless if 0 < len(fired[name]) < RARE_TRIGGERS)
    return found


def _is_clockwork(times: Sequence[float]) -> bool:
    """Whether most triggers come at one interval, or again a day later to the minute."""
    gaps = [after - before for before, after in pairwise(times)]
    usual, minutes = median(gaps), {round(time / MINUTE) for time in times}
    periodic = sum(usual >= RUN_SECONDS and abs(gap - usual) <= PERIOD_SPREAD * usual for gap in gaps)
    return 2 * max(periodic, sum(minute + DAY / MINUTE in minutes for minute in minutes)) > len(gaps)


def _company(moments: Sequence[float], own: Sequence[float], everyone: Sequence[float]) -> int:
    """How many of the moments have a trigger near them that is not one of `own`."""

    def near(times: Sequence[float], moment: float) -> int:
        return bisect_right(times, moment + COMPANY_SECONDS) - bisect_left(times, moment - COMPANY_SECONDS)

    return sum(near(everyone, moment) > near(own, moment) for moment in moments)


def echoes(activations: Sequence[Event]) -> dict[str, list[str]]:
    """For each sensor that only repeats others, those others: one for a device's second entity, several for a group."""
    fired = Counter(event.sensor for event in activations)
    partners: defaultdict[str, dict[float, str]] = defaultdict(dict)
    for one, other in pairwise(activations):
        if other.time - one.time <= ECHO_SECONDS and one.sensor != other.sensor:
            partners[one.sensor].setdefault(one.time, other.sensor)
            partners[other.sensor][other.time] = one.sensor
    found = {}
    for name, beside in sorted(partners.items()):
        if len(beside) >= max(MIN_HOLDS, ECHO_SHARE * fired[name]):
            counts = Counter(beside.values()).most_common()
            found[name] = [other for other, count in counts if count > (1 - ECHO_SHARE) * len(beside)]
    return found


def doors_to_outside(
    activations: Sequence[Event], contacts: Collection[str], nameless: Collection[str], zone: tzinfo
) -> set[str]:
    """The `contacts` at which long silences begin and end; failing those, a `nameless` sensor that acts as a door."""
    outings: defaultdict[str, list[float]] = defaultdict(list)
    for at in range(1, len(activations)):
        if activations[at].time - activations[at - 1].time >= OUTING_SECONDS:
            left = _burst(activations, range(at - 1, -1, -1), LEAVING_SECONDS)
            for name in left & _burst(activations, range(at, len(activations)), RETURNING_SECONDS):
                outings[name].append(activations[at - 1].time)
    openings = Counter(event.sensor for event in activations)
    found = {name for name in contacts if len(outings[name]) >= max(MIN_OUTINGS, MIN_OUTING_SHARE * openings[name])}
    if found or not nameless:
        return found
    times, most = [event.time for event in activations], DOOR_USES_A_DAY * days_spanned(activations)

    def acts_as_a_door(name: str) -> bool:
        own = [event.time for event in activations if event.sensor == name]
        by_day = sum(datetime.fromtimestamp(time, zone).hour in DOOR_HOURS for time in outings[name])
        often = by_day >= max(MIN_OUTINGS, DOOR_DAY_SHARE * len(outings[name]), DOOR_OUTING_SHARE * len(own))
        return often and len(own) <= most and _company(own, own, times) >= DOOR_COMPANY_SHARE * len(own)

    rates = {name: len(outings[name]) / openings[name] for name in nameless if acts_as_a_door(name)}
    return {name for name, rate in rates.items() if 2 * rate >= max(rates.values())}  # Not the sensor beside it.


def _burst(activations: Sequence[Event], indices: range, seconds: float) -> set[str]:
    """The sensors that fired within `seconds` of the first of `indices`."""
    edge = activations[indices[0]].time
    fired = set()
    for at in indices:
        if abs(activations[at].time - edge) > seconds:
            break
        fired.add(activations[at].sensor)
    return fired
