"""What routines need to know of a floorplan."""

from collections.abc import Sequence
from typing import NamedTuple

from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan, RoomKind
from hallwatch.routines.model import Kind


class Place(NamedTuple):
    """Where an episode happens: the room of a `stay`, or the sensor of a `use`."""

    kind: Kind
    name: str = ""


def rooms_of(floorplan: Floorplan) -> dict[str, str]:
    """Each sensor's room. A sensor that has none is a place of its own."""
    return {name: sensor.room or name for name, sensor in floorplan.sensors.items()}


def sensors_in(floorplan: Floorplan, *kinds: RoomKind) -> set[str]:
    """The movement sensors in rooms of these kinds."""
    rooms = {name for name, room in floorplan.rooms.items() if room.kind in kinds}
    return {name for name in floorplan.movement_sensors() if floorplan.sensors[name].room in rooms}


def activations_in(events: Sequence[Event], floorplan: Floorplan) -> list[Event]:
    moving = set(floorplan.movement_sensors())
    return [event for event in events if event.state == ON and event.sensor in moving]
