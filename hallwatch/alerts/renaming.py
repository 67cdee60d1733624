"""Carries what is known about a sensor over to its new name, without knowing how any detector keeps it.

A sensor often shares its name with a room, and a table doesn't say which of the two it is keyed by. So an entry is
copied to the new name, never moved: detectors already pass over names that no longer exist. A single name is changed
only in a field that is known to hold a sensor.
"""

from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

from hallwatch.alerts.snapshot import Memory
from hallwatch.floorplan.editing import renames
from hallwatch.floorplan.schema import Floorplan, RoomKind

SENSOR_FIELDS = frozenset({"sensor", "previous", "came_from", "twin", "door", "left_by"})
SEPARATORS = ":/"
"""Between the parts of a key such as `spot:sofa` or `door_left_open/front_door`."""

Known = TypeVar("Known")


def carry_over(known: Known, names: Mapping[str, str], plan: Floorplan) -> Known:
    """A copy of a model's part, or of a detector's state, that knows each sensor by its new name too."""
    places = {*plan.rooms, *(sensor.room for sensor in plan.sensors.values()), *get_args(RoomKind)}
    for old, new in names.items():
        known = _Renaming(old, new, places).apply(known)
    return known


def follow_renames(memory: Memory, before: Floorplan, plan: Floorplan) -> None:
    """Move a monitor's running timers and open cases to the new names, in place. Alerts stay as they were raised."""
    if not (names := renames(before.sensors, plan)):
        return
    scene = carry_over(memory.scene, names, plan)
    for field in fields(scene):
        setattr(memory.scene, field.name, getattr(scene, field.name))
    memory.states = {name: carry_over(state, names, plan) for name, state in memory.states.items()}
    for outage in memory.outages:
        outage.sensors = tuple(names.get(name, name) for name in outage.sensors)
    for case in memory.cases.running:
        if case.detector and case.finding.sensor in names:
            case.finding = case.finding._replace(sensor=names[case.finding.sensor])


class _Renaming:
    def __init__(self, old: str, new: str, places: Collection[str | None]) -> None:
        self._old, self._new = old, new
        self._may_overwrite = not (old in places and new in places)

    def apply(self, value: Any, field: str = "") -> Any:
        if isinstance(value, str):
            return self._new if value == self._old and field in SENSOR_FIELDS else value
        if isinstance(value, BaseModel):
            return value.model_copy(update=self._fields(value, type(value).model_fields))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **self._fields(value, [field.name for field in fields(value)]))
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return type(value)(**self._fields(value, value._fields))
        if isinstance(value, dict):
            return self._table({key: self.apply(entry) for key, entry in value.items()})
        if isinstance(value, tuple) and not all(isinstance(part, str) for part in value):  # A time and a sensor, say.
            return tuple(self.apply(part, "sensor") for part in value)
        if isinstance(value, list | tuple):
            extra = [self._new] if self._old in value and self._new not in value else []
            return type(value)([*map(self.apply, value), *extra])
        return value

    def _fields(self, record: object, names: Collection[str]) -> dict[str, Any]:
        return {name: self.apply(getattr(record, name), name) for name in names}

    def _table(self, table: dict[Any, Any]) -> dict[Any, Any]:
        copies = {new: entry for key, entry in table.items() if isinstance(key, str) and (new := self._key(key))}
        return table | copies if self._may_overwrite else copies | table

    def _key(self, key: str) -> str | None:
        if key == self._old:
            return self._new
        for mark in SEPARATORS:
            if key.endswith(mark + self._old):
                return key.removesuffix(self._old) + self._new
            if key.startswith(self._old + mark):
                return self._new + key.removeprefix(self._old)
        return None
