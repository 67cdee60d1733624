"""Any home, described in the paper's "common vocabulary of sensor types and locations".

Each movement sensor becomes one of a fixed few, such as `kitchen motion` or `kitchen contact`. The usual features of
that standard home then mean the same everywhere, so a forest grown in one home can be asked about another.
"""

from functools import cache
from typing import get_args

from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan, RoomKind, Sensor

OUTER_DOOR = "outer door"

REPEAT_SECONDS = 60.0
"""A sensor counts once in this time, and its `OFF` never. Fast sensors then look like slow ones."""


@cache
def _standard_sensors() -> dict[str, Sensor]:
    inside = {
        f"{room} {kind}": Sensor(kind=kind, room=room) for room in get_args(RoomKind) for kind in ("motion", "contact")
    }
    return {**inside, OUTER_DOOR: Sensor(kind="door", room="hall")}


def standard_home(timezone: str | None = None) -> Floorplan:
    return Floorplan(sensors=_standard_sensors(), timezone=timezone)


class Translator:
    """Turns a home's readings into those of the standard home."""

    def __init__(self, floorplan: Floorplan) -> None:
        self._names = {name: _standard_name(name, floorplan) for name in floorplan.movement_sensors()}
        self._heard: dict[str, float] = {}

    def translate(self, event: Event) -> Event | None:
        """None for a reading that the standard home would not have made."""
        name = self._names.get(event.sensor)
        if name is None or event.state != ON:
            return None
        if name in self._heard and event.time - self._heard[name] < REPEAT_SECONDS:
            return None
        self._heard[name] = event.time
        return Event(event.time, name, ON, event.activity)


def _standard_name(name: str, floorplan: Floorplan) -> str:
    if name in (floorplan.outer_doors or ()):
        return OUTER_DOOR
    sensor = floorplan.sensors[name]
    room = floorplan.rooms.get(sensor.room or name)
    return f"{(room and room.kind) or 'other'} {'contact' if sensor.shows(Evidence.HAND) else 'motion'}"
