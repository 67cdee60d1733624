"""A small flat with one steady resident, whose days a test can bend."""

from datetime import date, timedelta
from random import Random

from hallwatch.days import Day
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan

MONDAY = date(2025, 3, 3)
ROOMS = {"bed": "bedroom", "bath": "bathroom", "stove": "kitchen", "sofa": "living", "hall": "hall"}
PLAN = Floorplan(
    timezone="Europe/London",
    rooms={room: {"kind": room} for room in ROOMS.values()},
    sensors={name: {"kind": "motion", "room": room} for name, room in ROOMS.items()}
    | {"fridge": {"kind": "contact", "room": "kitchen"}, "door": {"kind": "door", "room": "hall"}},
    outer_doors=("door",),
)


def on(number):
    return MONDAY + timedelta(days=number)


def one_day(number, *, breakfast=8 * 60, cooking=20, fridge=True, out=True, trips=1, label=""):
    """Up at 07:00, breakfast, out from 14:00 to 15:30, in bed at 22:30, with `trips` to the toilet in the night."""
    steps = [(419, "bed"), (420, "hall"), *((minute, "bath") for minute in range(421, 431))]
    if breakfast:
        steps += [(breakfast + minute, "stove") for minute in range(cooking)] + [(breakfast + 1.5, "fridge")] * fridge
    busy = range(breakfast, breakfast + cooking) if breakfast else ()
    away = range(839, 931) if out else ()
    sitting = {*range(431, 1349, 3), *([busy.stop] if busy else ())}  # A sensor that never pauses is not believed.
    steps += [(m, "sofa") for m in sitting if m not in busy and m not in away]
    steps += [(839, "hall"), (840, "door"), (930, "door"), (930.5, "hall")] * out
    steps += [(1350, "hall"), (1350.5, "bed")]
    for trip in range(trips):
        steps += [(1500 + 60 * trip + at, name) for at, name in enumerate(["bed", "hall", "bath", "hall", "bed"])]
    day, shift = Day(on(number), PLAN.zone), Random(number).randint(-10, 10)
    return sorted(
        Event(day.instant(minute + shift), name, ON, label if name in ("stove", "fridge") else "")
        for minute, name in steps
    )


def days(numbers, **habits):
    return [event for number in numbers for event in one_day(number, **habits)]
