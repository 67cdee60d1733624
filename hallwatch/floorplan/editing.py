"""Adds, renames and removes a floorplan's sensors. A renamed sensor lists its earlier names under `formerly`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from hallwatch.errors import InputError, validated
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan, Sensor


def current_names(plan: Floorplan) -> dict[str, str]:
    """What each former name has become."""
    return {old: name for name, sensor in plan.sensors.items() for old in sensor.formerly}


def renames(known: Collection[str], plan: Floorplan) -> dict[str, str]:
    """What the plan calls those of the `known` sensors that it has renamed. No two get the same name."""
    latest = {name: old for old, name in current_names(plan).items() if old in known and name not in known}
    return {old: name for name, old in latest.items()}


def rename_events(events: Sequence[Event], names: Mapping[str, str]) -> Sequence[Event]:
    if not names:
        return events
    return [event._replace(sensor=names[event.sensor]) if event.sensor in names else event for event in events]


def add_sensors(plan: Floorplan, sensors: Mapping[str, Sensor], outer_doors: Collection[str] = ()) -> Floorplan:
    """Links to sensors that the plan lacks are dropped."""
    for name in sensors.keys() & plan.sensors.keys():
        raise InputError(f"there is already a sensor called {name!r}")
    doors = (*(plan.outer_doors or ()), *outer_doors) if outer_doors else plan.outer_doors
    wider = plan.model_copy(update={"sensors": {**plan.sensors, **sensors}, "outer_doors": doors})
    return relabel(wider, {name: name for name in wider.sensors})


def rename_sensors(plan: Floorplan, names: Mapping[str, str]) -> Floorplan:
    _require(plan, names)
    sensors = dict(plan.sensors)
    for old, new in names.items():
        if new in plan.sensors:
            raise InputError(f"there is already a sensor called {new!r}")
        formerly = (*(name for name in sensors[old].formerly if name != new), old)
        sensors[old] = sensors[old].model_copy(update={"formerly": formerly})
    return relabel(plan.model_copy(update={"sensors": sensors}), {name: names.get(name, name) for name in sensors})


def remove_sensors(plan: Floorplan, names: Collection[str]) -> Floorplan:
    _require(plan, names)
    if len(names) == len(plan.sensors):
        raise InputError("a site needs at least one sensor")
    return relabel(plan, {name: name for name in plan.sensors if name not in names})


def relabel(plan: Floorplan, names: Mapping[str, str]) -> Floorplan:
    """Only the sensors in `names`, called as it says wherever the plan mentions them."""
    return checked(relabelled(plan, names))


def relabelled(plan: Floorplan, names: Mapping[str, str]) -> dict[str, Any]:
    """As `relabel`, but as data that need not make a floorplan."""

    def listed(sensors: Iterable[str] | None) -> tuple[str, ...] | None:
        return None if sensors is None else tuple(names[name] for name in sensors if name in names)

    def keyed(sensors: Mapping[str, Any]) -> dict[str, Any]:
        return {names[name]: details for name, details in sensors.items() if name in names}

    data = plan.model_dump(exclude_defaults=True)
    data["sensors"] = keyed(data["sensors"])
    for sensor in data["sensors"].values():
        sensor["neighbours"] = listed(sensor.get("neighbours"))
    data["outer_doors"] = listed(plan.outer_doors)
    sources = [{**source, "sensors": keyed(source.get("sensors", {}))} for source in data.get("sources", ())]
    # A source that has lost its last listed sensor would otherwise start to hear all the others.
    data["sources"] = [new for old, new in zip(plan.sources, sources, strict=True) if new["sensors"] or not old.sensors]
    return data


def checked(data: object) -> Floorplan:
    return validated(Floorplan.model_validate, data)


def _require(plan: Floorplan, names: Iterable[str]) -> None:
    for name in names:
        if name not in plan.sensors:
            raise InputError(f"there is no sensor called {name!r}; choose from {', '.join(plan.sensors)}")
