"""Gives every sensor a room, and every room a kind.

Where no name says what a room is for, its use does: where nights are spent, where night trips go, where days are spent.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from hallwatch.events import Event
from hallwatch.floorplan.grouping import closest, group_by_firing
from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.naming import Hints, can_hold, room_kind_of
from hallwatch.floorplan.neighbours import Pair, pair
from hallwatch.floorplan.schema import Floorplan, RoomKind
from hallwatch.units import HOUR

ROOM_NAMES: dict[RoomKind, str] = {"living": "living room", "hall": "passage"}
"""What an unnamed room is called, where its kind alone won't do."""

MIN_DOOR_SHARE = 0.2
"""A motion sensor with this share of its moves to or from an outer door watches the entrance."""

NIGHT_HOURS = range(1, 6)
"""Local hours in which nearly everybody is in bed."""

MIN_SECONDS = 3 * HOUR
"""Less time than this in a room is not enough to call it the bedroom or the living room."""

MIN_TRIP_SECONDS = 300.0
"""The same for the bathroom: a few visits by night."""

LONGEST_REST_SECONDS = 4 * HOUR
LONGEST_PAUSE_SECONDS = 300.0
"""A silence counts for at most this long, in bed and on a trip, so that one absence or outage decides nothing."""

MIN_KITCHEN_CONTACTS = 2
"""Cupboards and appliances that mark a kitchen."""


def infer_rooms(
    activations: Sequence[Event],
    moves: Counter[Pair],
    plan: Floorplan,
    hints: Mapping[str, Hints],
    kinds: Mapping[str, SensorKind],
    outer_doors: Collection[str],
) -> tuple[dict[str, str], dict[str, RoomKind]]:
    """Each sensor's room and each room's kind. What `plan` says is kept."""
    room_of, known = _by_name(plan, hints, moves)
    named = {*room_of.values(), *plan.rooms}
    watching = {name for name, kind in kinds.items() if shows(kind, Evidence.SIGHTING)}
    placed = {name: room for name, room in room_of.items() if name in watching}
    taken = set(named)
    for door in outer_doors:
        if door not in room_of:
            room_of[door] = _unused("entrance", taken)
            known[room_of[door]] = "hall"
            named.add(room_of[door])
        if inside := _just_inside(door, moves, watching):
            room_of.setdefault(inside, room_of[door])
    groups, passages = group_by_firing(activations, placed, watching - set(room_of))
    for group in (*groups, *([name] for name in passages)):
        room = next((placed[name] for name in group if name in placed), None) or _unused(group[0], taken)
        room_of |= dict.fromkeys(group, room)
    known |= {room_of[name]: "hall" for name in passages}
    for name in sorted(set(plan.sensors) - set(room_of)):
        beside = closest(name, moves, watching)
        room_of[name] = room_of[beside] if beside else _unused(name, taken)
    cupboards = Counter(room_of[name] for name, kind in kinds.items() if shows(kind, Evidence.USE))
    known |= kinds_by_use(activations, room_of, known, cupboards, plan.zone)
    renamed = {room: _unused(ROOM_NAMES.get(kind, kind), taken) for room, kind in known.items() if room not in named}
    room_of = {name: renamed.get(room_of[name], room_of[name]) for name in plan.sensors}
    known = {renamed.get(room, room): kind for room, kind in known.items()}
    return room_of, {room: known.get(room, "other") for room in (*plan.rooms, *room_of.values())}


def _by_name(
    plan: Floorplan, hints: Mapping[str, Hints], moves: Counter[Pair]
) -> tuple[dict[str, str], dict[str, RoomKind]]:
    """The rooms and kinds that the floorplan and the names settle."""
    given = [*plan.rooms, *(sensor.room for sensor in plan.sensors.values() if sensor.room)]
    spelling = {room.lower().replace("_", " ").replace("-", " "): room for room in given}
    known = {room: kind for room in given if (kind := room_kind_of(room))}
    known |= {room: details.kind for room, details in plan.rooms.items() if details.kind}
    room_of = {}
    for name, sensor in plan.sensors.items():
        hint = hints[name]
        if room := sensor.room or (hint.room and spelling.get(hint.room, hint.room)):
            room_of[name] = room
            if hint.room_kind:
                known.setdefault(room, hint.room_kind)
    for name in plan.sensors:
        if name not in room_of and (kind := hints[name].room_kind):  # A fixture, such as a fridge.
            fitting = [room for room in known if known[room] == kind and can_hold(room, name)]
            fitting = fitting or [ROOM_NAMES.get(kind, kind)]
            beside = closest(name, moves, [other for other, room in room_of.items() if room in fitting])
            room_of[name] = room_of[beside] if beside else fitting[0]
            known.setdefault(room_of[name], kind)
    return room_of, known


def _just_inside(door: str, moves: Counter[Pair], watching: Collection[str]) -> str | None:
    """The motion sensor, if any, that mainly sees people come and go through this door."""
    nearest = closest(door, moves, watching)
    total = sum(count for link, count in moves.items() if nearest in link)
    return nearest if nearest and moves[pair(door, nearest)] >= MIN_DOOR_SHARE * total else None


def _unused(wanted: str, taken: set[str]) -> str:
    """Claim a room name: `wanted`, or else that with a number."""
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted[:100]} {number}"
    taken.add(name)
    return name


def kinds_by_use(
    activations: Sequence[Event],
    room_of: Mapping[str, str],
    known: Mapping[str, RoomKind],
    cupboards: Counter[str],
    zone: ZoneInfo,
) -> dict[str, RoomKind]:
    """Kinds for rooms not in `known`, at most one of each kind that the site lacks. `cupboards` counts by room."""
    unknown = sorted(set(room_of.values()) - set(known))
    if not unknown:
        return {}
    nights: dict[str, float] = dict.fromkeys(room_of.values(), 0.0)
    trips, days = dict(nights), dict(nights)
    for event, following in pairwise(activations):
        room, seconds = room_of[event.sensor], following.time - event.time
        if datetime.fromtimestamp(event.time, zone).hour in NIGHT_HOURS:
            nights[room] += min(seconds, LONGEST_REST_SECONDS)
            trips[room] += min(seconds, LONGEST_PAUSE_SECONDS)
        else:
            days[room] += min(seconds, LONGEST_PAUSE_SECONDS)
    evidence: list[tuple[RoomKind, Mapping[str, float], float]] = [
        ("bedroom", nights, MIN_SECONDS),
        ("kitchen", cupboards, MIN_KITCHEN_CONTACTS),
        ("living", days, MIN_SECONDS),
        ("bathroom", trips, MIN_TRIP_SECONDS),
    ]
    found: dict[str, RoomKind] = {}
    for kind, amount, least in evidence:
        best = max((room for room in unknown if room not in found), key=amount.__getitem__, default=None)
        lived_in = kind == "bedroom" or "bedroom" in (*known.values(), *found.values())
        if best is not None and lived_in and kind not in known.values() and amount[best] >= least:
            found[best] = kind
    return found
