"""What kind of sensor each is, from its name and from what it reports."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.naming import Hints
from hallwatch.floorplan.schema import MOVEMENT_KINDS, SensorKind

PULSE_SECONDS = 2.5
"""No door is opened and shut this fast as a rule, so what does is a motion sensor that points at one."""

PRESENCE_SECONDS = 1800.0
PRESENCE_SHARE = 0.05
"""A sensor that stays on for half an hour this often senses presence. A motion sensor sticks on more rarely."""

MIN_HOLDS = 10
"""Fewer on-off pairs than this say nothing about a sensor."""


def holds(events: Sequence[Event]) -> dict[str, list[float]]:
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
    """A kind for each sensor in `hints`. Which contacts are outer doors is decided later."""
    held = holds(events)
    switching = {event.sensor for event in events if event.state in (ON, OFF)}
    measuring = {event.sensor for event in events} - switching
    kinds: dict[str, SensorKind] = {}
    for name, hint in hints.items():
        if name in measuring:
            kinds[name] = "other" if hint.kind is None or hint.kind in MOVEMENT_KINDS else hint.kind
        elif name in contacts:
            kinds[name] = "door" if hint.kind == "door" else "contact"
        else:
            kinds[name] = _by_holds(hint, held.get(name, []))
    return kinds


def _by_holds(hint: Hints, held: list[float]) -> SensorKind:
    named = hint.kind or "motion"
    if len(held) < MIN_HOLDS:
        return named
    if named in ("door", "contact") and not hint.outer and median(held) < PULSE_SECONDS:
        return "motion"
    if named == "motion" and sum(seconds > PRESENCE_SECONDS for seconds in held) > PRESENCE_SHARE * len(held):
        return "presence"
    return named
