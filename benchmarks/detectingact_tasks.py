"""The tasks of section 5.2 of the DetectingAct paper, acted out on the example office: find one room from another."""

from itertools import cycle
from random import Random

from hallwatch.events import Event
from hallwatch.simulation.building import Building, Place
from hallwatch.simulation.person import SEATED, Person
from hallwatch.simulation.resident import find_desks
from hallwatch.units import DAY

GROUPS = ("familiar", "stranger", "interference")


def six_tasks(building: Building) -> list[tuple[Place, Place]]:
    """From each worker's office to a shared room."""
    return list(zip(find_desks(building), cycle(building.rooms("kitchen") + building.rooms("other")), strict=False))


def act_out_task(building: Building, start: Place, goal: Place, group: str, random: Random) -> list[Event]:
    """One person alone on the floor. Every group spends a usual time in both rooms, so only the walk differs.

    A stranger, from some step on, takes 1 to 5 s more at each sensor, and walks past the door before turning back: the
    paper's strangers met one or two sensors too many. Interference is a pause of 8 to 21 s, as in its Table 9, in the
    middle third of the way.
    """
    person = Person(building, random, 0.0, start.spots[0])
    person.spend("", start, 30, 60, SEATED)
    way = building.path(start.spots[0], goal.spots[0])[:-1]
    if group == "stranger":
        beyond = sorted(building.plan.adjacency()[way[-1]] - {*way} - {start.spots[0], goal.spots[0]})
        for sensor in [*way[random.randrange(len(way)) :], beyond[0], way[-1]]:
            person.go(sensor)
            person.time += random.uniform(1, 5)
    elif group == "interference":
        person.go(way[random.randint(len(way) // 3, 2 * len(way) // 3)])
        person.time += random.uniform(8, 21)
    person.spend("", goal, 3, 6)
    person.go(way[-1])
    return building.events(person.touches, 0, DAY, random)
