"""Fills in what a floorplan leaves out, from the sensors' names and from a log."""

from collections.abc import Collection, Sequence

from pydantic import ValidationError

from hallwatch.errors import InputError, explain
from hallwatch.events import ON, Event
from hallwatch.floorplan.doors import doors_to_outside
from hallwatch.floorplan.kinds import infer_kinds
from hallwatch.floorplan.naming import read_name
from hallwatch.floorplan.neighbours import Pair, count_moves, infer_neighbours
from hallwatch.floorplan.rooms import infer_rooms
from hallwatch.floorplan.schema import MAX_SENSORS, MOVEMENT_KINDS, Floorplan, Room


def infer_floorplan(
    events: Sequence[Event],
    floorplan: Floorplan | None = None,
    *,
    timezone: str | None = None,
    contacts: Collection[str] = (),
) -> Floorplan:
    """A floorplan with its time zone, rooms, outer doors, and each sensor's kind, room and neighbours.

    Whatever `floorplan` says is kept, and only its sensors are. `events` are in time order, and may be none.
    `contacts` are sensors known to report open and closed.
    """
    plan = _outline(events, floorplan, timezone)
    hints = {name: read_name(name) for name in plan.sensors}
    guessed = infer_kinds(events, hints, contacts)
    kinds = {name: sensor.kind or guessed[name] for name, sensor in plan.sensors.items()}
    outer_doors = plan.outer_doors
    kinds |= {name: "door" for name in outer_doors or () if plan.sensors[name].kind is None and not hints[name].kind}
    moving = {name for name, kind in kinds.items() if kind in MOVEMENT_KINDS}
    activations = [event for event in events if event.state == ON and event.sensor in moving]
    if outer_doors is None:
        doors = [name for name in plan.sensors if kinds[name] in ("door", "contact")]
        used = doors_to_outside(activations, [name for name in doors if hints[name].outer is None])
        outer_doors = tuple(name for name in doors if hints[name].outer or name in used)
    kinds |= {name: "door" for name in outer_doors if plan.sensors[name].kind is None and kinds[name] == "contact"}
    moves = count_moves(activations)
    room_of, room_kinds = infer_rooms(activations, moves, plan, hints, kinds, outer_doors)
    near = _neighbours(plan, infer_neighbours(moves, {name: room_of[name] for name in moving}))
    sensors = {
        name: sensor.model_copy(update={"kind": kinds[name], "room": room_of[name], "neighbours": near[name]})
        for name, sensor in plan.sensors.items()
    }
    rooms = {name: plan.rooms.get(name, Room()).model_copy(update={"kind": kind}) for name, kind in room_kinds.items()}
    return plan.model_copy(update={"sensors": sensors, "rooms": rooms, "outer_doors": outer_doors})


def _outline(events: Sequence[Event], floorplan: Floorplan | None, timezone: str | None) -> Floorplan:
    """The user's floorplan, or else the log's sensors, with a time zone."""
    names = sorted(floorplan.sensors if floorplan else {event.sensor for event in events})
    if not names:
        raise InputError("no sensors: the log has no readings, and there is no floorplan to name them")
    if len(names) > MAX_SENSORS:
        raise InputError(f"the log has {len(names)} sensors; a site has at most {MAX_SENSORS}")
    zone = (floorplan and floorplan.timezone) or timezone or "UTC"
    try:
        outline = Floorplan.model_validate({"sensors": names, "timezone": zone})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return floorplan.model_copy(update={"timezone": zone}) if floorplan else outline


def _neighbours(plan: Floorplan, inferred: set[Pair]) -> dict[str, tuple[str, ...]]:
    """The user's links, and inferred ones for the sensors whose links the user says nothing about."""
    given = plan.adjacency()
    silent = {name for name, sensor in plan.sensors.items() if sensor.neighbours is None and not given[name]}
    near = {name: set(others) for name, others in given.items()}
    for a, b in inferred:
        if a in silent or b in silent:
            near[a].add(b)
            near[b].add(a)
    return {
        name: tuple(sorted(near[name])) if sensor.neighbours is None else sensor.neighbours
        for name, sensor in plan.sensors.items()
    }
