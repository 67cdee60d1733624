"""The working days of a few people who share a site. Hours and minutes below are their habits."""

from collections.abc import Sequence
from datetime import date

from hallwatch.simulation.building import Building, Place
from hallwatch.simulation.incidents import Incident, act_out
from hallwatch.simulation.person import Person
from hallwatch.units import MINUTE

MAX_WORKERS = 6
"""The size of the group that the DetectingAct paper trained its office on."""

INCIDENT_HOURS = {"overstay": 19.0, "wandering": 2.0, "stranger": 22.5, "collapse": 18.6}
"""Out of hours, because colleagues would both notice an incident and hide it from the sensors."""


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
        caller.now = caller.hour(day, INCIDENT_HOURS[incident])
        planted = act_out(incident, caller)
        if caller.at:
            caller.leave(caller.now, "Leave")
        return planted


def _work(worker: Person, desk: Place, day: date) -> None:
    worker.now = worker.hour(day, 8.8, 45)
    worker.spend("Arrive", desk, 1, 3)
    _at_desk(worker, desk, worker.hour(day, 12.5, 40))
    if worker.random.random() < 0.5:
        worker.leave(worker.now + worker.random.uniform(25, 55) * MINUTE, "Lunch")
    else:
        worker.spend("Lunch", worker.building.room_for("kitchen"), 20, 40, stir=60)
    _at_desk(worker, desk, worker.hour(day, 17.2, 45))
    worker.leave(worker.now, "Leave")


def _at_desk(worker: Person, desk: Place, until: float) -> None:
    """Work, with an errand now and then."""
    building, random = worker.building, worker.random
    toilets = building.rooms("bathroom") or [building.room_for("bathroom")]
    toilet = min(toilets, key=lambda place: len(building.path(desk.spots[0], place.spots[0])))
    while worker.now < until:
        worker.stay_until("Work", desk, min(until, worker.now + random.uniform(25, 80) * MINUTE))
        if worker.now + 10 * MINUTE > until:
            continue
        urge = random.random()
        if urge < 0.35:
            worker.spend("Toilet", toilet, 2, 6)
        elif urge < 0.7:
            worker.spend("Drink", building.room_for("kitchen"), 2, 6)
        else:
            worker.spend("Errand", random.choice(building.rooms("other") or building.places), 2, 20, stir=60)
