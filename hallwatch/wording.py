"""Phrases that alerts, summaries and notifications share."""

from collections.abc import Iterable
from datetime import datetime, tzinfo

from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan
from hallwatch.units import DAY, HOUR, MINUTE


def duration(seconds: float) -> str:
    """Such as `52 min`, `3 h 05 min` or `2 days`."""
    if seconds < MINUTE:
        return f"{seconds:.0f} s"
    if seconds >= 2 * DAY:
        return f"{seconds / DAY:.0f} days"
    minutes = round(seconds / MINUTE)
    if seconds < 1.5 * HOUR:
        return f"{minutes} min"
    return f"{minutes // 60} h {minutes % 60:02} min" if minutes % 60 else f"{minutes // 60} h"


def time_of_day(time: float, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%H:%M}"


def how_often(count: int) -> str:
    return {0: "not at all", 1: "once", 2: "twice"}.get(count, f"{count} times")


def spaced(name: str) -> str:
    return name.replace("_", " ")


def place(room: str) -> str:
    """Such as `in the bathroom`, or `at M004` for a place that is known only by a code."""
    if room.lower().endswith("door"):
        return f"at the {room.replace('_', ' ')}"
    return f"at {room}" if any(letter.isdigit() for letter in room) else f"in the {room.replace('_', ' ')}"


def listing(rooms: Iterable[str]) -> str:
    """Each room once, in the order given."""
    return ", ".join(room.replace("_", " ") for room in dict.fromkeys(rooms))


def sensor_place(name: str, floorplan: Floorplan) -> str:
    """Such as `in the kitchen (Smoke 2)`. A button may be carried about, so it is only named."""
    sensor = floorplan.sensors[name]
    room = floorplan.rooms.get(sensor.room or "")
    is_placed = room and (room.kind != "other" or sensor.room != name) and not sensor.shows(Evidence.BUTTON)
    return f"{place(sensor.room or '')} ({name})" if is_placed else f"({name})"
