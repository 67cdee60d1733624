"""A made-up, labelled log for any floorplan: a home if it has a bedroom, or else a workplace.

Hours and minutes below are people's habits, with the spread of each.
"""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import NamedTuple

from hallwatch.days import Day
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.building import Building, Place
from hallwatch.simulation.incidents import SCRIPTS, act_out, set_off_devices
from hallwatch.simulation.person import ASLEEP, Person
from hallwatch.simulation.walking import Incident
from hallwatch.units import MINUTE

FIRST_DAY = date(2025, 1, 6)
"""A Monday, eleven weeks before the clocks change in Europe. A fixed date makes a seed's log the same every time."""

MAX_WORKERS = 6
"""The size of the group that the DetectingAct paper trained its office on."""

INCIDENT_HOURS = {"overstay": 19.0, "wandering": 2.0, "stranger": 22.5, "collapse": 18.6}
"""Out of hours, because colleagues would both notice an incident and hide it from the sensors."""


class Simulation(NamedTuple):
    events: list[Event]
    incidents: list[Incident]


def simulate(
    floorplan: Floorplan, *, days: float, seed: int, start: float | None = None, incidents: bool = False
) -> list[Event]:
    """The readings of `run_simulation`."""
    return run_simulation(floorplan, days=days, seed=seed, start=start, incidents=incidents).events


def run_simulation(
    floorplan: Floorplan, *, days: float, seed: int, start: float | None = None, incidents: bool = False
) -> Simulation:
    """`days` of life from `start`, in seconds since the epoch; by default from the site's midnight on `FIRST_DAY`.

    With `incidents`, each of the last four whole days has one, and the days before are as they would be without. Fewer
    days have fewer. The seed changes what happens on each day, but not the habits: train on one and test on another.
    """
    building, random = Building(floorplan), Random(seed)
    zone, people = building.plan.zone, list[Person]()
    if start is None:
        start = Day(FIRST_DAY, zone).instant(0)
    opening = datetime.fromtimestamp(start, UTC).astimezone(zone)
    closing = opening + timedelta(days=days)
    calendar = [opening.date() + timedelta(n) for n in range((closing.date() - opening.date()).days + 1)]
    whole_days = calendar[opening.time() != time() : -1]
    kinds = dict(zip(whole_days[-len(SCRIPTS) :], SCRIPTS, strict=False)) if incidents else {}

    def person() -> Person:
        people.append(Person(building, Random(random.random()), Day(calendar[0], zone).instant(0) - 1))
        return people[-1]

    life = (
        HomeLife(person())
        if building.rooms("bedroom")
        else OfficeLife([(person(), desk) for desk in find_desks(building)], person())
    )
    planted = [incident for day in calendar if (incident := life.live(day, kinds.get(day, "")))]
    if kinds:  # By somebody with a generator of their own, so that all else stays as it would be.
        people.append(Person(building, Random(seed), start))
        planted = sorted(planted + set_off_devices(people[-1], min(kinds)))
    touches = (touch for each in people for touch in each.touches)
    return Simulation(building.events(touches, start, closing.timestamp(), random), planted)


class HomeLife:
    def __init__(self, resident: Person) -> None:
        self._me = resident
        self._bedroom, self._bathroom = resident.building.room_for("bedroom"), resident.building.room_for("bathroom")
        self._kitchen, self._living = resident.building.room_for("kitchen"), resident.building.room_for("living")
        resident.sensor = self._bedroom.spots[0]

    def live(self, day: date, incident: str) -> Incident | None:
        """One day, from the night before until bedtime, with an incident of that kind if one is named."""
        me = self._me
        planted = self._night(day, incident)
        me.spend("Wash", self._bathroom, 8, 18)
        me.spend("Dress", self._bedroom, 4, 9)
        self._meal("Breakfast", 6, 14)
        self._potter(me.hour(day, 10, 40))
        if incident in ("overstay", "collapse"):
            planted = act_out(incident, me)
        elif incident == "stranger":
            me.leave(me.time + 50 * MINUTE, "Leave_Home")
            planted = act_out(incident, me)
            self._come_home(me.time + 45 * MINUTE)
        elif me.random.random() < 0.6:
            self._outing(40, 140)
        self._potter(me.hour(day, 12.6, 40))
        self._meal("Lunch", 10, 25)
        self._potter(me.hour(day, 15, 50))
        if me.random.random() < 0.35:
            self._outing(25, 110)
        self._potter(me.hour(day, 18.2, 40))
        self._meal("Dinner", 20, 40)
        self._potter(me.hour(day, 22.4, 45))
        me.spend("Wash", self._bathroom, 5, 12)
        return planted

    def _night(self, day: date, incident: str) -> Incident | None:
        me, planted = self._me, None
        if incident == "wandering":
            me.stay_until("Sleep", self._bedroom, me.hour(day, 2.2, 20), ASLEEP)
            planted = act_out(incident, me)
        for hour, chance in ((1.5, 0.35), (4.3, 0.55)):
            if me.random.random() < chance and not planted:
                me.stay_until("Sleep", self._bedroom, me.hour(day, hour, 80), ASLEEP)
                me.spend("Bed_To_Toilet", self._bathroom, 2, 6)
        me.stay_until("Sleep", self._bedroom, me.hour(day, 7.7 if day.weekday() >= 5 else 7.2, 40), ASLEEP)
        return planted

    def _meal(self, name: str, least: float, most: float) -> None:
        me = self._me
        me.spend(f"Cook_{name}", self._kitchen, least, most)
        me.spend("Eat", self._living, 12, 28, stir=60)
        me.spend("Wash_Dishes", self._kitchen, 3, 9)

    def _potter(self, until: float) -> None:
        """Sit, with a break now and then."""
        me = self._me
        while me.time < until:
            me.stay_until("Relax", self._living, min(until, me.time + me.random.uniform(20, 75) * MINUTE))
            if me.time + 10 * MINUTE > until:
                continue
            urge = me.random.random()
            if urge < 0.45:
                me.spend("Toilet", self._bathroom, 2, 7)
            elif urge < 0.8:
                me.spend("Drink", self._kitchen, 2, 6)
            else:
                me.spend("Housework", me.random.choice(me.building.places), 1, 8)

    def _outing(self, least: float, most: float) -> None:
        me = self._me
        if me.building.door:
            me.leave(me.time, "Leave_Home")
            self._come_home(me.time + me.random.uniform(least, most) * MINUTE)

    def _come_home(self, time: float) -> None:
        self._me.time = time
        self._me.spend("Enter_Home", self._kitchen, 1, 5)


def find_desks(building: Building) -> list[Place]:
    """A room for each worker, spread over the site."""
    rooms = building.rooms("office") or [place for place in building.places if place.kind != "hall"] or building.places
    return rooms[:: max(1, len(rooms) // MAX_WORKERS)][:MAX_WORKERS]


class OfficeLife:
    """`caller` is whoever an incident happens to."""

    def __init__(self, workers: Sequence[tuple[Person, Place]], caller: Person) -> None:
        self._workers, self._caller = workers, caller

    def live(self, day: date, incident: str) -> Incident | None:
        """One day, with an incident of that kind if one is named. Nobody works at the weekend."""
        for worker, desk in self._workers:
            if day.weekday() < 5 and worker.random.random() < 0.9:
                _work(worker, desk, day)
        if not incident:
            return None
        caller = self._caller
        caller.time = caller.hour(day, INCIDENT_HOURS[incident])
        planted = act_out(incident, caller)
        if caller.sensor:
            caller.leave(caller.time, "Leave")
        return planted


def _work(worker: Person, desk: Place, day: date) -> None:
    worker.time = worker.hour(day, 8.8, 45)
    worker.spend("Arrive", desk, 1, 3)
    _at_desk(worker, desk, worker.hour(day, 12.5, 40))
    if worker.random.random() < 0.5:
        worker.leave(worker.time + worker.random.uniform(25, 55) * MINUTE, "Lunch")
    else:
        worker.spend("Lunch", worker.building.room_for("kitchen"), 20, 40, stir=60)
    _at_desk(worker, desk, worker.hour(day, 17.2, 45))
    worker.leave(worker.time, "Leave")


def _at_desk(worker: Person, desk: Place, until: float) -> None:
    """Work, with an errand now and then."""
    building, random = worker.building, worker.random
    toilets = building.rooms("bathroom") or [building.room_for("bathroom")]
    toilet = min(toilets, key=lambda place: len(building.path(desk.spots[0], place.spots[0])))
    while worker.time < until:
        worker.stay_until("Work", desk, min(until, worker.time + random.uniform(25, 80) * MINUTE))
        if worker.time + 10 * MINUTE > until:
            continue
        urge = random.random()
        if urge < 0.35:
            worker.spend("Toilet", toilet, 2, 6)
        elif urge < 0.7:
            worker.spend("Drink", building.room_for("kitchen"), 2, 6)
        else:
            worker.spend("Errand", random.choice(building.rooms("other") or building.places), 2, 20, stir=60)
