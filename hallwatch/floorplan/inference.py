"""Fills in what a floorplan leaves out, from the sensors' names and from a log."""

from collections.abc import Collection, Mapping, Sequence

from hallwatch.errors import InputError, validated
from hallwatch.events import ON, Event
from hallwatch.floorplan.behaviour import doors_to_outside, echoes, hold_times, infer_kinds, not_people
from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import Hints, read_name, shared_devices
from hallwatch.floorplan.neighbours import Pair, count_moves, infer_neighbours
from hallwatch.floorplan.readings import interpret
from hallwatch.floorplan.rooms import infer_rooms
from hallwatch.floorplan.schema import MAX_SENSORS, Floorplan, Room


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
    outer_doors = plan.outer_doors
    kinds, activations, devices = _kinds(events, plan, hints, contacts)
    kinds |= {name: "door" for name in outer_doors or () if plan.sensors[name].kind is None and not hints[name].kind}
    moving = {name for name, kind in kinds.items() if shows(kind, Evidence.PERSON)}
    if outer_doors is None:
        outer_doors = _outer_doors(activations, plan, hints, kinds)
        kinds |= {name: "door" for name in outer_doors if plan.sensors[name].kind is None}
    kinds |= {name: "door" for name in outer_doors if plan.sensors[name].kind is None and kinds[name] == "contact"}
    moves = count_moves(activations)
    room_of, room_kinds = infer_rooms(activations, moves, plan, hints, kinds, outer_doors)
    near = _neighbours(plan, infer_neighbours(moves, {name: room_of[name] for name in moving}))
    sensors = {
        name: sensor.model_copy(
            update={
                "kind": kinds[name],
                "room": room_of[name],
                "neighbours": near[name],
                "device": sensor.device or devices.get(name),
            }
        )
        for name, sensor in plan.sensors.items()
    }
    rooms = {name: plan.rooms.get(name, Room()).model_copy(update={"kind": kind}) for name, kind in room_kinds.items()}
    return plan.model_copy(update={"sensors": sensors, "rooms": rooms, "outer_doors": outer_doors})


def _kinds(
    events: Sequence[Event], plan: Floorplan, hints: Mapping[str, Hints], contacts: Collection[str]
) -> tuple[dict[str, SensorKind], list[Event], dict[str, str]]:
    """Each sensor's kind, the readings that show a person, and the devices that sensors share."""
    guessed = infer_kinds(events, hints, contacts)
    kinds = {name: sensor.kind or guessed[name] for name, sensor in plan.sensors.items()}
    people = {
        name: sensor.model_copy(update={"kind": kinds[name]})
        for name, sensor in plan.sensors.items()
        if shows(kinds[name], Evidence.PERSON)
    }
    readings = interpret(events, people)
    activations = [event for event in readings if event.state == ON]
    unstated = [name for name in people if plan.sensors[name].kind is None and name not in (plan.outer_doors or ())]
    unsure = [name for name in unstated if hints[name].kind is None and name not in contacts]
    meters = [name for name in unstated if kinds[name] == "appliance"]
    nameless = [name for name in unsure if not hints[name].room_kind]
    dropped = not_people(activations, hold_times(readings) if unsure or meters else {}, [*unsure, *meters], nameless)
    switches = {name for name in people if not shows(kinds[name], Evidence.METER)}
    repeated = echoes([event for event in activations if event.sensor in switches])
    dropped.update(name for name in unstated if _is_group(name, repeated))
    if dropped >= people.keys():
        dropped = set()
    devices = shared_devices(name for name in people if shows(kinds[name], Evidence.SIGHTING))
    for name, others in repeated.items():
        if len(others) == 1 and dropped.isdisjoint((name, *others)):
            first = min(name, others[0])
            devices[name] = devices[others[0]] = devices.get(name) or devices.get(others[0]) or first
    kinds |= dict.fromkeys(dropped, "other")
    return kinds, [event for event in activations if event.sensor not in dropped], devices


def _is_group(name: str, repeated: Mapping[str, list[str]]) -> bool:
    """Of a group and its members, it is the one with the most partners."""
    others = repeated.get(name, [])
    return len(others) > 1 and all(len(repeated.get(other, ())) < len(others) for other in others)


def _outer_doors(
    activations: Sequence[Event], plan: Floorplan, hints: Mapping[str, Hints], kinds: Mapping[str, SensorKind]
) -> tuple[str, ...]:
    doors = [name for name, kind in kinds.items() if shows(kind, Evidence.HAND) and not shows(kind, Evidence.METER)]
    named = [name for name in doors if hints[name].outer]
    nameless = [
        name
        for name, sensor in plan.sensors.items()
        if kinds[name] == "motion" and not (named or sensor.kind or hints[name].kind or hints[name].room_kind)
    ]
    used = doors_to_outside(activations, [name for name in doors if hints[name].outer is None], nameless, plan.zone)
    return tuple(name for name in plan.sensors if name in named or name in used)


def _outline(events: Sequence[Event], floorplan: Floorplan | None, timezone: str | None) -> Floorplan:
    """The user's floorplan, or else the log's sensors, with a time zone."""
    names = sorted(floorplan.sensors if floorplan else {event.sensor for event in events})
    if not names:
        raise InputError("no sensors: the log has no readings, and there is no floorplan to name them")
    if len(names) > MAX_SENSORS:
        raise InputError(f"the log has {len(names)} sensors; a site has at most {MAX_SENSORS}")
    zone = (floorplan and floorplan.timezone) or timezone or "UTC"
    outline = validated(Floorplan.model_validate, {"sensors": names, "timezone": zone})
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
