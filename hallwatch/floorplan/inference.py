"""Fills in what a floorplan leaves out, from the sensors' names and from a log.

A sensor's kind comes from its name and from how long it stays on. An outer door is known by its name, or because the
home falls silent just after it is used, and wakes when it is used again.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import median

from pydantic import ValidationError

from hallwatch.errors import InputError, explain
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import Hints, read_name
from hallwatch.floorplan.neighbours import Pair, count_moves, infer_neighbours
from hallwatch.floorplan.rooms import infer_rooms
from hallwatch.floorplan.schema import MAX_SENSORS, Floorplan, Room

PULSE_SECONDS = 2.5
"""No door is opened and shut this fast as a rule, so what does is a motion sensor that points at one."""

PRESENCE_SECONDS = 1800.0
PRESENCE_SHARE = 0.05
"""A sensor that stays on for half an hour this often senses presence. A motion sensor sticks on more rarely."""

MIN_HOLDS = 10
"""Fewer on-off pairs than this say nothing about a sensor."""

OUTING_SECONDS = 1200.0
"""The shortest silence that is taken for an outing."""

LEAVING_SECONDS = 60.0
"""Sensors near a door may fire for this long after it opened, while the person leaves."""

RETURNING_SECONDS = 5.0
"""A sensor that faces the door may report this much sooner than the door's own contact."""

MIN_OUTINGS = 3
MIN_OUTING_SHARE = 0.02
"""Of the contact's openings. A fridge that now and then comes last and first stays below both."""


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
    moving = {name for name, kind in kinds.items() if shows(kind, Evidence.PERSON)}
    activations = [event for event in events if event.state == ON and event.sensor in moving]
    if outer_doors is None:
        doors = [name for name in plan.sensors if shows(kinds[name], Evidence.HAND)]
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


def hold_times(events: Sequence[Event]) -> dict[str, list[float]]:
    """For each sensor, the seconds from each time that it turned on until it turned off."""
    since: dict[str, float] = {}
    held = defaultdict(list)
    for time, sensor, state, _ in events:
        if state == ON:
            since[sensor] = time
        elif state == OFF and sensor in since:
            held[sensor].append(time - since.pop(sensor))
    return dict(held)


def infer_kinds(
    events: Sequence[Event], hints: Mapping[str, Hints], contacts: Collection[str]
) -> dict[str, SensorKind]:
    """A kind for each sensor in `hints`. Which contacts are outer doors is decided later."""
    held = hold_times(events)
    switching = {event.sensor for event in events if event.state in (ON, OFF)}
    measuring = {event.sensor for event in events} - switching
    kinds: dict[str, SensorKind] = {}
    for name, hint in hints.items():
        if name in measuring:
            kinds[name] = "other" if hint.kind is None or shows(hint.kind, Evidence.PERSON) else hint.kind
        elif name in contacts:
            kinds[name] = "door" if hint.kind == "door" else "contact"
        else:
            kinds[name] = _by_holds(hint, held.get(name, []))
    return kinds


def _by_holds(hint: Hints, held: list[float]) -> SensorKind:
    named = hint.kind or "motion"
    if len(held) < MIN_HOLDS:
        return named
    if shows(named, Evidence.HAND) and not hint.outer and median(held) < PULSE_SECONDS:
        return "motion"
    if named == "motion" and sum(seconds > PRESENCE_SECONDS for seconds in held) > PRESENCE_SHARE * len(held):
        return "presence"
    return named


def doors_to_outside(activations: Sequence[Event], candidates: Collection[str]) -> set[str]:
    """The candidates at which long silences begin and end."""
    outings: Counter[str] = Counter()
    for at in range(1, len(activations)):
        if activations[at].time - activations[at - 1].time >= OUTING_SECONDS:
            left = _burst(activations, range(at - 1, -1, -1), LEAVING_SECONDS)
            outings.update(left & _burst(activations, range(at, len(activations)), RETURNING_SECONDS))
    openings = Counter(event.sensor for event in activations)
    return {name for name in candidates if outings[name] >= max(MIN_OUTINGS, MIN_OUTING_SHARE * openings[name])}


def _burst(activations: Sequence[Event], indices: range, seconds: float) -> set[str]:
    """The sensors that fired within `seconds` of the first of `indices`."""
    edge = activations[indices[0]].time
    fired = set()
    for at in indices:
        if abs(activations[at].time - edge) > seconds:
            break
        fired.add(activations[at].sensor)
    return fired
