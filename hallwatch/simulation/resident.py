"""A made-up, labelled log for any floorplan: a home if it has a bedroom, or else a workplace."""

from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import NamedTuple

from hallwatch.days import Day
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.building import Building
from hallwatch.simulation.incidents import SCRIPTS, set_off_devices
from hallwatch.simulation.lives import HomeLife, OfficeLife, find_desks
from hallwatch.simulation.person import Person
from hallwatch.simulation.walking import Incident

FIRST_DAY = date(2025, 1, 6)
"""A Monday, eleven weeks before the clocks change in Europe. A fixed date makes a seed's log the same every time."""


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
