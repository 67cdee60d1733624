"""The seven kinds of planted incident. Each takes a day, and gives None if that day has no moment for it.

They know nothing of the detectors. Time, place, pace and path are drawn afresh for every one.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from itertools import pairwise
from random import Random

from hallwatch.evaluation.home import Actor, Home
from hallwatch.evaluation.split import between, clock, position
from hallwatch.events import OFF, Event
from hallwatch.simulation.sensors import Touch, scrambled
from hallwatch.simulation.walking import Incident
from hallwatch.units import HOUR, MINUTE

DAYTIME = (9, 20)
"""The local hours in which a daytime incident starts."""

BUSY_SHARE = 0.25
"""The busiest of a day's 40-minute spells, from which one is moved to the night."""

SCRAMBLED_EVENTS = 30


def collapse(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """All movement stops at some moment of daytime activity."""
    last = _moment(home, day, DAYTIME, home.watching, rng)
    return last and _stillness(last.time, last.sensor)


def night_collapse(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """All movement stops between 01:00 and 05:00 where stays are brief: on a real night trip, or else a made-up one."""
    if not home.brief_rooms:
        return None
    spots = home.watching_in(rng.choice(home.brief_rooms))
    if last := _moment(home, day, (1, 5), spots, rng):
        return _stillness(last.time, last.sensor)
    start = rng.uniform(clock(day, 1, home.zone), clock(day, 5, home.zone) - 5 * MINUTE)
    actor = _actor_at(home, start, rng)
    actor.step(actor.sensor)
    actor.linger(rng.uniform(5, 60), every=10)
    actor.walk(rng.choice(spots))
    actor.linger(rng.uniform(0, 90), every=15)
    return _stillness(start, actor.sensor, actor.touches)


def overstay(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """An hour of small movements at a place where stays are brief."""
    for room in rng.sample(home.brief_rooms, len(home.brief_rooms)):
        if last := _moment(home, day, DAYTIME, home.watching_in(room), rng):
            actor = Actor(home, rng, last.time, last.sensor)
            actor.linger(HOUR, every=rng.uniform(30, 180))
            return Incident(last.time, last.time + HOUR, last.time + HOUR, last.sensor, actor.touches)
    return None


def night(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """40 busy daytime minutes, without outer doors, repeated between 01:00 and 04:00."""
    length = 40 * MINUTE
    first, last = (int(clock(day, hour, home.zone)) for hour in DAYTIME)
    spells = [between(home.activations, start, start + length) for start in range(first, last, 300)]
    spells = [spell for spell in spells if spell and not any(event.sensor in home.outer_doors for event in spell)]
    if not spells:
        return None
    spells.sort(key=len, reverse=True)
    spell = rng.choice(spells[: 1 + int(BUSY_SHARE * len(spells))])
    start = rng.uniform(clock(day, 1, home.zone), clock(day, 4, home.zone) - length)
    touches, off = [], dict[str, float]()
    for event in reversed(between(events, spell[0].time, spell[0].time + length)):
        if event.state == OFF:
            off[event.sensor] = event.time
        elif event.sensor in home.indoors:
            seconds = off.pop(event.sensor) - event.time if event.sensor in off else None
            touches.append(Touch(event.time - spell[0].time + start + 1, event.sensor, seconds))
    return Incident(start, start + length + 1, start + 45 * MINUTE, spell[0].sensor, touches[::-1])


def pacing(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """15 minutes up and down one short path."""
    last = _moment(home, day, DAYTIME, home.watching, rng)
    if last is None or len(path := _short_path(home, last.sensor, rng)) < 2:
        return None
    actor, end, pause = Actor(home, rng, last.time, last.sensor), last.time + 15 * MINUTE, rng.uniform(2, 12)
    while actor.time < end:
        for sensor in path[1:]:
            actor.step(sensor)
        actor.time += rng.expovariate(1 / pause)
        path.reverse()
    return Incident(last.time, end, last.time + 20 * MINUTE, last.sensor, actor.until(end))


def ransack(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """8 minutes of searching every corner, without outer doors, in the day's longest quiet spell."""
    length = 8 * MINUTE
    times = [event.time for event in between(home.activations, clock(day, 0, home.zone), clock(day, 24, home.zone))]
    quiet, loud = max(pairwise(times), key=lambda gap: gap[1] - gap[0], default=(0.0, 0.0))
    if loud - quiet < length or not home.watching:
        return None
    start = quiet + rng.uniform(0.3, 0.7) * (loud - quiet - length)
    actor = Actor(home, rng, start, first := rng.choice(home.watching), hurried=True)
    rooms = sorted({home.room[name] for name in home.indoors})
    while actor.time < start + length:
        for room in sorted(rng.sample(rooms, len(rooms)), key=lambda room: room != home.room[actor.sensor]):
            corners = [name for name in home.indoors if home.room[name] == room]
            for corner in rng.sample(corners, len(corners)):
                actor.walk(corner)
                actor.linger(rng.uniform(0.15, 0.65) * length / len(home.indoors), every=6)
    return Incident(start, start + length, start + 13 * MINUTE, first, actor.until(start + length))


def scramble(home: Home, events: Sequence[Event], day: date, rng: Random) -> Incident | None:
    """30 events keep their times and get random sensors, among those that are not blind at the time."""
    last = _moment(home, day, DAYTIME, home.indoors, rng)
    if last is None:
        return None
    window = [event for event in between(events, last.time, last.time + 24 * HOUR) if event.sensor in home.devices]
    window = [event for event in window if event.time > last.time][:SCRAMBLED_EVENTS]
    if len(window) < SCRAMBLED_EVENTS:
        return None
    fired = {event.sensor: event.time for event in between(home.activations, last.time - HOUR, window[0].time)}
    blind = {name: device.blind for name, device in home.devices.items()}
    touches = list(scrambled((event.time for event in window if event.state != OFF), blind, fired, rng))
    return Incident(window[0].time - 0.001, window[-1].time + 0.001, window[-1].time + 5 * MINUTE, last.sensor, touches)


KINDS: dict[str, Callable[[Home, Sequence[Event], date, Random], Incident | None]] = {
    "collapse": collapse,
    "night collapse": night_collapse,
    "overstay": overstay,
    "night": night,
    "pacing": pacing,
    "ransack": ransack,
    "scramble": scramble,
}

DESCRIPTIONS = {
    "collapse": "All movement stops by day. 3 h to alert.",
    "night collapse": "All movement stops at night, away from bed. 3 h to alert.",
    "overstay": "Small movements where stays are usually brief. 1 h to alert.",
    "night": "40 busy minutes in the small hours. 45 min to alert.",
    "pacing": "15 minutes up and down one short path. 20 min to alert.",
    "ransack": "8 minutes of searching every corner. 13 min to alert.",
    "scramble": "30 readings from random sensors. 5 min after them to alert.",
}
"""As the report words them."""


def _stillness(start: float, sensor: str, touches: Sequence[Touch] = ()) -> Incident:
    """The real log resumes only after the deadline, so that the jump back to it can't earn a catch."""
    return Incident(start, start + 3 * HOUR + MINUTE, start + 3 * HOUR, sensor, touches)


def _moment(home: Home, day: date, hours: tuple[int, int], sensors: Collection[str], rng: Random) -> Event | None:
    """A random real activation of one of these sensors."""
    during = between(home.activations, *(clock(day, hour, home.zone) for hour in hours))
    found = [event for event in during if event.sensor in sensors]
    return rng.choice(found) if found else None


def _actor_at(home: Home, time: float, rng: Random) -> Actor:
    """Somebody at the motion sensor that fired last before this time."""
    earlier = (home.activations[at].sensor for at in reversed(range(position(home.activations, time))))
    return Actor(home, rng, time, next((name for name in earlier if name in home.watching), home.watching[0]))


def _short_path(home: Home, start: str, rng: Random) -> list[str]:
    """Two or three sensors along well-trodden ways, and up to five if it takes that many to leave the room."""
    path, length = [start], rng.randint(2, 3)
    while len(path) < length or (len(path) < 5 and len({home.room[name] for name in path}) == 1):
        ways = {name: count for name, count in home.ways[path[-1]].items() if name not in path}
        if not ways:
            break
        path += rng.choices(list(ways), [count**2 for count in ways.values()])
    return path
