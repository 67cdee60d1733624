"""One simulated person: where they are, what time it is for them, and the few things that they can do."""

from datetime import date, datetime
from random import Random

from hallwatch.days import Day
from hallwatch.floorplan.kinds import Evidence, SensorKind
from hallwatch.simulation.building import Building, Place
from hallwatch.simulation.sensors import Touch
from hallwatch.simulation.walking import Walker
from hallwatch.units import MINUTE

WALK_SPEED = 0.9
"""Metres a second: the middle of the range in the DetectingAct paper, and usual for an older adult indoors."""

MISSED_SHARE = 0.02
"""Of the times that somebody walks past a motion sensor. In real homes 2 to 5% of moves skip one."""

BUSY, SEATED, ASLEEP = 25.0, 150.0, 2400.0
"""Mean seconds between the movements that a sensor notices."""

_TOILET: dict[SensorKind, float] = {"flush": 8.0, "tap": 15.0, "water": 50.0}
USES: dict[str, dict[SensorKind, float]] = {
    "Cook": {"appliance": 150.0, "cooker": 1500.0, "tap": 20.0, "water": 20.0},
    "Drink": {"appliance": 100.0, "tap": 8.0, "water": 8.0},
    "Wash": {"tap": 180.0, "water": 180.0},
    "Toilet": _TOILET,
    "Bed": _TOILET,
    "Dress": {"ok_button": 0.0},
}
"""By an activity's first word, the most seconds for which each kind of device is used."""

DAYLIGHT_HOURS = range(8, 17)


OUT = ""
"""The `sensor` of somebody who is not in the building."""


class Person(Walker):
    def __init__(self, building: Building, random: Random, time: float, sensor: str = OUT) -> None:
        super().__init__(random, time, sensor)
        self.building = building

    def hour(self, day: date, hours: float, give_or_take_minutes: float = 0.0) -> float:
        """A time on the site's clock, so habits follow a change of clocks."""
        minutes = hours * 60 + self.random.triangular(-give_or_take_minutes, give_or_take_minutes)
        return Day(day, self.building.plan.zone).instant(minutes)

    def go(self, target: str) -> None:
        """Walk the shortest way to a sensor, coming in first if need be."""
        building, random = self.building, self.random
        if self.sensor == OUT:
            self.sensor = building.entrance
            self._trigger(building.entrance)
        speed = WALK_SPEED * random.uniform(0.85, 1.15)
        for sensor in building.path(self.sensor, target):
            self.advance(sensor, building.metres(self.sensor, sensor) / speed * random.uniform(0.85, 1.15))
            can_miss = sensor != target and building.plan.sensors[sensor].shows(Evidence.MOVEMENT)
            if not can_miss or random.random() > MISSED_SHARE:
                self._trigger(sensor)

    def spend(self, activity: str, place: Place, least: float, most: float, stir: float = BUSY) -> None:
        """Go to a room and stay between `least` and `most` minutes."""
        self.stay_until(activity, place, self.time + self.random.uniform(least, most) * MINUTE, stir)

    def stay_until(self, activity: str, place: Place, end: float, stir: float = SEATED) -> None:
        """Go to a room and stay, with a small movement about every `stir` seconds. A busy person moves about in it."""
        if end <= self.time:
            return
        self.activity, random, spot = activity, self.random, place.spots[0]
        self.go(spot)
        sensors = self.building.plan.sensors
        if sensors[spot].shows(Evidence.PRESENCE):
            self.keep_on(spot, self.time, end)
        if place.lights and stir < ASLEEP and self._is_dark():
            for light in place.lights:
                self.keep_on(light, self.time + 1, end)
        self._use_devices(place, end, stir)
        watcher = next((name for name in place.spots if sensors[name].shows(Evidence.MOVEMENT)), spot)
        about = [name for name in place.spots + place.contacts if name != watcher] if stir <= BUSY else []
        for _ in self.stirrings(end, stir):
            if about and random.random() < 0.12:
                self._trigger(random.choice(about))
                self.time += random.uniform(4, 12)
            self._trigger(watcher)
        self._trigger(watcher)  # Getting up to go.

    def leave(self, until: float, activity: str) -> None:
        """Go out by the outer door."""
        self.activity = activity
        self.go(self.building.entrance)
        self.sensor, self.time = OUT, max(until, self.time + MINUTE)

    def rummage(self, place: Place) -> None:
        """Look quickly in every corner and cupboard of a room."""
        for spot in reversed(place.spots):
            self.go(spot)
            self.time += self.random.uniform(3, 15)
        for contact in place.contacts:
            self._trigger(contact)
            self.time += self.random.uniform(4, 10)

    def _use_devices(self, place: Place, end: float, stir: float) -> None:
        """The bed or a chair for the whole stay, and the meters that the activity calls for."""
        plan = self.building.plan
        seat = Evidence.IN_BED if stir >= ASLEEP else Evidence.SEATED if stir > BUSY else Evidence.NOTHING
        for name in [name for name in place.devices if plan.sensors[name].shows(seat)][:1]:
            self.keep_on(name, self.time + 5, end - 10)
        uses = USES.get(self.activity.split("_")[0], {})
        for name, sensor in plan.sensors.items() if uses else ():
            if sensor.kind in uses and (name in place.devices or not sensor.shows(Evidence.PERSON)):
                start = self.time + self.random.uniform(5, 50)
                self.keep_on(name, start, min(end, start + uses[sensor.kind]))

    def _trigger(self, sensor: str) -> None:
        opens = self.building.plan.sensors[sensor].shows(Evidence.HAND)
        self.keep_on(sensor, self.time, self.time + (self.random.uniform(3, 9) if opens else 0))

    def keep_on(self, sensor: str, start: float, end: float) -> None:
        self.touches.append(Touch(start, sensor, max(start, end) + self.building.hold(sensor) - start, self.activity))

    def _is_dark(self) -> bool:
        return datetime.fromtimestamp(self.time, self.building.plan.zone).hour not in DAYLIGHT_HOURS
