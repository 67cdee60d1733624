"""One simulated person: where they are, what time it is for them, and the few things that they can do."""

from datetime import date, datetime, time, timedelta
from random import Random

from hallwatch.floorplan.kinds import Evidence
from hallwatch.simulation.building import Building, Place
from hallwatch.simulation.readings import Recorder
from hallwatch.units import MINUTE

WALK_SPEED = 0.9
"""Metres a second: the middle of the range in the DetectingAct paper, and usual for an older adult indoors."""

MISSED_SHARE = 0.02
"""Of the times that somebody walks past a motion sensor. In real homes 2 to 5% of moves skip one."""

BUSY, SEATED, ASLEEP = 25.0, 150.0, 2400.0
"""Mean seconds between the movements that a sensor notices."""

DAYLIGHT_HOURS = range(8, 17)


class Person:
    def __init__(self, building: Building, recorder: Recorder, random: Random, now: float, at: str | None) -> None:
        self.building = building
        self.random = random
        self.now = now
        self.at = at
        """The sensor that they are at; None while they are out."""
        self.activity = ""
        self._recorder = recorder

    def hour(self, day: date, hours: float, give_or_take_minutes: float = 0.0) -> float:
        """A time on the site's clock, so habits follow a change of clocks."""
        minutes = hours * 60 + self.random.triangular(-give_or_take_minutes, give_or_take_minutes)
        return (datetime.combine(day, time(), self.building.plan.zone) + timedelta(minutes=minutes)).timestamp()

    def go(self, target: str) -> None:
        """Walk the shortest way to a sensor, coming in first if need be."""
        building, random = self.building, self.random
        if self.at is None:
            self.at = building.entrance
            self._trigger(building.entrance)
        speed = WALK_SPEED * random.uniform(0.85, 1.15)
        for sensor in building.path(self.at, target):
            self.now += building.metres(self.at, sensor) / speed * random.uniform(0.85, 1.15)
            self.at = sensor
            if (
                sensor == target
                or not building.plan.sensors[sensor].shows(Evidence.MOVEMENT)
                or random.random() > MISSED_SHARE
            ):
                self._trigger(sensor)

    def spend(self, activity: str, place: Place, least: float, most: float, stir: float = BUSY) -> None:
        """Go to a room and stay between `least` and `most` minutes."""
        self.stay_until(activity, place, self.now + self.random.uniform(least, most) * MINUTE, stir)

    def stay_until(self, activity: str, place: Place, end: float, stir: float = SEATED) -> None:
        """Go to a room and stay, with a small movement about every `stir` seconds. A busy person moves about in it."""
        if end <= self.now:
            return
        self.activity, random, spot = activity, self.random, place.spots[0]
        self.go(spot)
        sensors, see = self.building.plan.sensors, self._recorder.see
        if sensors[spot].shows(Evidence.PRESENCE):
            see(spot, self.now, end, activity)
        if place.lights and stir < ASLEEP and self._is_dark():
            for light in place.lights:
                see(light, self.now + 1, end, activity)
        watcher = next((name for name in place.spots if sensors[name].shows(Evidence.MOVEMENT)), spot)
        about = [name for name in place.spots + place.contacts if name != watcher] if stir <= BUSY else []
        while (moment := self.now + stir * random.gammavariate(2, 0.5)) < end:
            self.now = moment
            if about and random.random() < 0.12:
                self._trigger(random.choice(about))
                self.now += random.uniform(4, 12)
            self._trigger(watcher)
        self.now = max(self.now, end)
        self._trigger(watcher)  # Getting up to go.

    def leave(self, until: float, activity: str) -> None:
        """Go out by the outer door."""
        self.activity = activity
        self.go(self.building.entrance)
        self.at, self.now = None, max(until, self.now + MINUTE)

    def rummage(self, place: Place) -> None:
        """Look quickly in every corner and cupboard of a room."""
        for spot in reversed(place.spots):
            self.go(spot)
            self.now += self.random.uniform(3, 15)
        for contact in place.contacts:
            self._trigger(contact)
            self.now += self.random.uniform(4, 10)

    def _trigger(self, sensor: str) -> None:
        opens = self.building.plan.sensors[sensor].shows(Evidence.HAND)
        self._recorder.see(sensor, self.now, self.now + (self.random.uniform(3, 9) if opens else 0), self.activity)

    def _is_dark(self) -> bool:
        return datetime.fromtimestamp(self.now, self.building.plan.zone).hour not in DAYLIGHT_HOURS
