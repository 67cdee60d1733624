"""What a room is for, when no name says: where nights are spent, where night trips go, where days are spent."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from hallwatch.events import Event
from hallwatch.floorplan.schema import RoomKind

NIGHT_HOURS = range(1, 6)
"""Local hours in which nearly everybody is in bed."""

MIN_SECONDS = 3 * 3600.0
"""Less time than this in a room is not enough to call it the bedroom or the living room."""

MIN_TRIP_SECONDS = 300.0
"""The same for the bathroom: a few visits by night."""

LONGEST_REST_SECONDS = 4 * 3600.0
LONGEST_PAUSE_SECONDS = 300.0
"""A silence counts for at most this long, in bed and on a trip, so that one absence or outage decides nothing."""

MIN_KITCHEN_CONTACTS = 2
"""Cupboards and appliances that mark a kitchen."""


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
