"""Puts incidents into a log. Outside them the log stays as it was, and every sensor that goes on goes off again."""

from collections.abc import Sequence
from math import inf, nextafter
from random import Random
from typing import NamedTuple

from hallwatch.evaluation.home import Home
from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.split import Split, between, position, through
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.simulation.sensors import MAX_BLIND_SECONDS, Pulse, pulses, readings
from hallwatch.simulation.walking import Incident
from hallwatch.units import DAY


class Planted(NamedTuple):
    """The test days, with incidents of one kind."""

    kind: str
    events: list[Event]
    incidents: list[Incident]


def plant(home: Home, split: Split, kind: str, seed: int = 0) -> Planted:
    """One incident on every second test day. Odd seeds take the days that even ones leave."""
    events: list[Event] = list(split.test)
    incidents: list[Incident] = []
    for day in split.days()[1 - seed % 2 :: 2]:
        rng = Random(f"{seed} {kind} {day}")
        incident = KINDS[kind](home, split.test, day, rng)
        if incident is not None and max(incident.end, incident.deadline) <= split.end:
            splice(events, incident, home, rng)
            incidents.append(incident)
    return Planted(kind, events, incidents)


def splice(events: list[Event], incident: Incident, home: Home, rng: Random) -> None:
    """Put the incident in place of the real movement, as the home's sensors would report it."""
    first = through(events, incident.start)
    last = position(events, incident.end)
    latest = _latest_pulses(events, first, home)
    lit = [pulse for pulse in latest if pulse.off is None and home.devices[pulse.sensor].holds]
    for pulse in lit:
        pulse.off = _going_off(pulse, events[first:last], incident, home, rng)
    touches = incident.touches
    if home.whole_seconds:
        touches = [touch._replace(time=float(-(-touch.time // 1))) for touch in touches]
    resumed = between(events, incident.end, incident.end + MAX_BLIND_SECONDS)
    next_on = {event.sensor: event.time for event in reversed(resumed) if event.state == ON}
    made = [
        pulse
        for pulse in pulses(touches, home.devices, latest, rng)
        if pulse.on < incident.end
        and (pulse.sensor not in next_on or next_on[pulse.sensor] - pulse.on >= home.devices[pulse.sensor].blind)
    ]
    for pulse in (*lit, *made):
        if pulse.off is not None:
            pulse.off = min(pulse.off, next_on.get(pulse.sensor, incident.end + MAX_BLIND_SECONDS))
    planted = [readings(pulse)[1] for pulse in lit] + [event for pulse in made for event in readings(pulse)]
    planted += [event for event in events[first:last] if event.sensor not in home.devices]
    _drop_closing_offs(events, last, {item.sensor for item in events[first:last]} | {item.sensor for item in lit}, home)
    settled = position(events, incident.end + MAX_BLIND_SECONDS)
    events[first:settled] = sorted([*planted, *events[last:settled]], key=lambda event: event.time)


def _latest_pulses(events: Sequence[Event], before: int, home: Home) -> list[Pulse]:
    """Each sensor's last pulse before this index; without `off` if it is still on."""
    found: dict[str, Pulse] = {}
    off: dict[str, float] = {}
    for at in reversed(range(before)):
        time, sensor, state, _ = events[at]
        if len(found) == len(home.devices) or events[before - 1].time - time > DAY:
            break
        if state == OFF:
            off[sensor] = time
        elif state == ON and sensor in home.devices and sensor not in found:
            found[sensor] = Pulse(sensor, time, off.get(sensor))
    return list(found.values())


def _going_off(pulse: Pulse, replaced: Sequence[Event], incident: Incident, home: Home, rng: Random) -> float:
    """When a sensor that is on at the start goes off. A door shuts when it really did, so it gives nothing away."""
    kind = home.plan.sensors[pulse.sensor].kind
    if shows(kind, Evidence.PRESENCE) and home.room[pulse.sensor] == home.room.get(incident.sensor):
        return incident.end
    if shows(kind, Evidence.SIGHTING):
        device = home.devices[pulse.sensor]
        off = (incident.start if device.stretches else pulse.on) + rng.choice(device.holds)
        return max(nextafter(incident.start, inf), off)
    return next((event.time for event in replaced if event.sensor == pulse.sensor), incident.end)


def _drop_closing_offs(events: list[Event], start: int, sensors: set[str], home: Home) -> None:
    """Remove the `OFF`s, from this index on, of pulses that the incident replaced or has already ended."""
    waiting = {name for name in sensors if name in home.devices and home.devices[name].holds}
    at = start
    while waiting and at < len(events):
        event = events[at]
        if event.sensor in waiting and event.state == OFF:
            del events[at]
        else:
            at += 1
        waiting.discard(event.sensor)
