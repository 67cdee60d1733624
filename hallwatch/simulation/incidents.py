"""Plain incidents for a simulated site. They are for showing and testing alerts, not for measuring them."""

from collections.abc import Callable
from datetime import date

from hallwatch.floorplan.kinds import Evidence
from hallwatch.simulation.person import Person
from hallwatch.simulation.walking import Incident
from hallwatch.units import HOUR, MINUTE


def _overstay(person: Person) -> str:
    person.spend(person.activity, person.building.room_for("bathroom"), 95, 105, stir=60)
    return "A stay of over an hour and a half in the bathroom"


def _wandering(person: Person) -> str:
    end, places = person.time + 60 * MINUTE, person.building.places
    while person.time < end:
        person.spend(person.activity, person.random.choice(places), 0.2, 1.5)
    return "An hour of wandering from room to room at night"


def _stranger(person: Person) -> str:
    end, places = person.time + 12 * MINUTE, list(person.building.places)
    while person.time < end:
        person.random.shuffle(places)
        for place in places:
            person.rummage(place)
    person.leave(person.time, person.activity)
    return "A stranger comes in while nobody is there, and searches every room"


def _collapse(person: Person) -> str:
    person.spend(person.activity, person.building.room_for("kitchen"), 1, 2)
    person.time += 300 * MINUTE
    return "All movement stops in the kitchen, for five hours"


SCRIPTS: dict[str, Callable[[Person], str]] = {
    "overstay": _overstay,
    "wandering": _wandering,
    "stranger": _stranger,
    "collapse": _collapse,
}
"""In the order in which they are planted, one a day."""


def act_out(kind: str, person: Person) -> Incident:
    start, person.activity = person.time, kind
    description = SCRIPTS[kind](person)
    end, sensor = round(person.time, 3), person.sensor or person.building.entrance
    return Incident(round(start, 3), end, end, sensor, kind=kind, description=description)


def set_off_devices(person: Person, day: date) -> list[Incident]:
    """From 13:00, a quarter of an hour apart: each alarm goes off, each cooker or tap is left on, and it turns cold."""
    building, planted = person.building, list[Incident]()
    warmth = building.plan.showing(Evidence.TEMPERATURE)[:1]
    for number, name in enumerate([*building.plan.showing(Evidence.ALARM | Evidence.RUNNING), *warmth]):
        sensor, start = building.plan.sensors[name], person.hour(day, 13 + number / 4)
        end, person.activity = start + (MINUTE if sensor.shows(Evidence.ALARM) else 4 * HOUR), str(sensor.kind)
        if name in warmth:
            building.cold_spell, description = (start, end), "The heating is broken for four hours"
        else:
            person.keep_on(name, start, end)
            description = f"{name} {'goes off' if sensor.shows(Evidence.ALARM) else 'is left on for four hours'}"
        planted.append(Incident(start, end, end, name, kind=person.activity, description=description))
    return planted
