"""One resident's cottage, fitted out in several ways.

A story is a list of (time, place) at which something moves. Each fitting turns the same story into its own readings.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from random import Random

import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.training import train
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, feed

TODAY = datetime(2027, 2, 10, tzinfo=UTC).timestamp()
HISTORY_DAYS = 21
DOOR, FRIDGE = "front door", "fridge door"
ROOMS = {"hall": "hall", "kitchen": "kitchen", "bathroom": "bathroom", "lounge": "living", "bedroom": "bedroom"}
LONG_LIE = ("no_movement", "overstay", "not_up", "no_sign_of_person")


def today(hour):
    return TODAY + hour * HOUR


def route(end, *places, every=8.0):
    """A walk that reaches the last place at `end`."""
    return [(end - every * back, place) for back, place in enumerate(reversed(places))][::-1]


def falls(time, room):
    start = "kitchen" if room == "lounge" else "lounge"
    return route(time, start, "hall", *[room] * (room != "hall"))


def stirs(start, room, every, lasting):
    return [(start + every * n, room) for n in range(1, int(lasting / every) + 1)]


def leaves(time):
    return route(time, "lounge", "hall", DOOR)


def returns(time, *rooms):
    return [(time, DOOR), (time + 8, "hall"), *((time + 25 * n, room) for n, room in enumerate(rooms, 1))]


def gets_up(time, room):
    """From that room, for a round of the cottage that ends at the fridge."""
    return [(time + 70 * n, place) for n, place in enumerate([room, "hall", "lounge", "hall", "kitchen", FRIDGE])]


@cache
def ordinary_days(first, count, seed=0):
    """Up at about 7, out once on most days, in bed at about 22:30, and to the bathroom on some nights."""
    rng, story = Random(seed), []

    def visit(time, room, minutes, every):
        end = time + minutes * MINUTE * rng.uniform(0.6, 1.4)
        story.extend([(time, "hall"), *[(time + 30, FRIDGE)] * (room == "kitchen")])
        time += 6
        while time < end:
            story.append((time, room))
            time += 5 + rng.expovariate(1 / every)
        story.append((end, room))
        return end + 6

    for day in range(first, first + count):
        midnight = TODAY + day * DAY
        if rng.random() < 0.5:
            story.append((time := midnight + rng.uniform(1, 5) * HOUR, "bedroom"))
            visit(visit(time + 10, "bathroom", 3, 30), "bedroom", 1, 30)
        story.append((time := midnight + rng.gauss(7.2, 0.3) * HOUR, "bedroom"))
        time, outing = time + 40, midnight + rng.choice([9.5, 10.5, 13, 14.5, 24]) * HOUR
        while time < midnight + 21.5 * HOUR:
            time = visit(visit(time, "bathroom", 6, 40), "kitchen", 14, 40)
            if time > outing:
                story += [(time, "hall"), (time + 10, DOOR), (time := time + rng.uniform(0.7, 2.5) * HOUR, DOOR)]
                time, outing = visit(time + 6, "kitchen", 5, 30), midnight + DAY
            time = visit(time, "lounge", 65, 300)
        visit(visit(time, "bathroom", 8, 40), "bedroom", 6, 50)
    return sorted(story)


@dataclass(frozen=True)
class Fitting:
    name: str
    hold: float = 0.0
    """With none, sensors send only activations, and then sleep for a minute."""
    radars: bool = False
    has_door: bool = True
    is_bedsit: bool = False
    days: int = HISTORY_DAYS
    pets: bool = False

    def sensor(self, place):
        """What sees a place, if anything does."""
        if place == DOOR:
            return place if self.has_door else None
        return "studio" if self.is_bedsit and place in ROOMS else place

    def floorplan(self, **settings):
        rooms = {"studio": "living"} if self.is_bedsit else ROOMS
        sensors = {room: {"kind": "presence" if self._is_radar(room) else "motion", "room": room} for room in rooms}
        sensors[FRIDGE] = {"kind": "contact", "room": self.sensor("kitchen")}
        sensors |= {DOOR: {"kind": "door", "room": self.sensor("hall")}} if self.has_door else {}
        given = settings.pop("rooms", {})
        return Floorplan(
            sensors=sensors | settings.pop("sensors", {}),
            rooms={room: {"kind": kind} | given.get(room, {}) for room, kind in rooms.items()},
            outer_doors=[DOOR] * self.has_door,
            timezone="UTC",
            **{"pets": self.pets} | settings,
        )

    def _is_radar(self, sensor):
        return self.radars and sensor in ROOMS and sensor != "hall"

    def readings(self, *stories):
        events, until, occupied = [], {}, None
        for time, place in sorted(move for story in stories for move in story):
            if not (sensor := self.sensor(place)):
                continue
            if occupied and place not in (occupied, FRIDGE):
                until[occupied], occupied = time + 20, None
            if time > until.get(sensor, 0.0):
                events += [Event(until[sensor], sensor, OFF)] if self.hold and sensor in until else []
                events.append(Event(time, sensor, ON))
            elif not self.hold:
                continue
            until[sensor] = time + (5 if place in (DOOR, FRIDGE) else self.hold or MINUTE)
            if self._is_radar(sensor):
                until[sensor], occupied = float("inf"), sensor
        events += [Event(time, sensor, OFF) for sensor, time in until.items() if self.hold and sensor != occupied]
        return sorted(events)

    def model(self, **settings):
        return _trained(self).under(self.floorplan(**settings)) if settings else _trained(self)

    def monitor(self, **settings):
        return Monitor(self.model(**settings), "home")

    def changes(self, *stories, until, controls=(), **settings):
        """Every revision of every alert. Each control is a (time, control)."""
        heard = [event for event in self.readings(*stories) if event.time <= until]
        return feed(self.monitor(**settings), heard, list(controls), until=until)

    def alerts(self, *stories, **options):
        """The care and security alerts, as they opened."""
        changes = self.changes(*stories, **options)
        return [alert for alert in changes if alert.revision == 0 and alert.category != "system"]


def prowls(start, lasting, seed=0):
    """A cat, which goes through two or three rooms about twice an hour."""
    rng, story, time = Random(seed), [], start
    while (time := time + 5 * MINUTE + rng.expovariate(1 / (25 * MINUTE))) < start + lasting:
        first, last = rng.sample(["kitchen", "lounge", "bedroom"], 2)
        story += route(time, *[first, "hall", last][: rng.choice([2, 3])], every=15)
    return story


@cache
def _trained(fitting):
    cat = prowls(TODAY - fitting.days * DAY, fitting.days * DAY) if fitting.pets else []
    history = fitting.readings(ordinary_days(-fitting.days, fitting.days), cat)
    return train(history, fitting.floorplan(), alerts_only=True)


SLOW = Fitting("slow")
HOLDING = Fitting("holding", hold=90)
RADARS = Fitting("radars", hold=30, radars=True)
DOORLESS = Fitting("doorless", has_door=False)
BEDSIT = Fitting("bedsit", is_bedsit=True)
NEW = Fitting("new", days=0)
WITH_CAT = Fitting("with cat", pets=True)
EVERY = (SLOW, HOLDING, RADARS, DOORLESS, BEDSIT, NEW)
WITH_DOOR = (SLOW, HOLDING, RADARS, BEDSIT, NEW)


def fitted(*fittings):
    return pytest.mark.parametrize("home", fittings, ids=lambda fitting: fitting.name)


def is_urgent(alert):
    return alert.category == "care" and alert.severity in ("high", "critical")


def wait(alerts, since):
    """The minutes until the first urgent alert."""
    return min(
        ((alert.time.timestamp() - since) / MINUTE for alert in alerts if is_urgent(alert)), default=float("inf")
    )


def resolved(changes):
    """The ends of alerts about somebody who is down or gone."""
    kinds = (*LONG_LIE, "out_at_night", "long_absence")
    return [alert for alert in changes if alert.status == "resolved" and alert.kind in kinds]
