"""Groups sensors into rooms: by name where names tell, and by firing together where they don't.

Walking past two sensors fires A, then B. Moving about under both fires A, B, A within seconds. Each unplaced sensor
joins the one that it most often alternates with, if the two overlap in this way. A sensor whose moves then mostly lead
out of its group is in a passage between rooms, and stands alone.
Weakness: two slow sensors in one room can't bounce, and are grouped only if they nearly always fire at once.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from hallwatch.events import Event
from hallwatch.floorplan.neighbours import Pair, count_moves, pair

BOUNCE_SECONDS = 15.0
"""Too short a time to leave a room, do something and come back."""

MIN_SITE_BOUNCE_SHARE = 0.15
"""Of all moves. Below it the site has one sensor a room, and bounces are people turning round in a doorway."""

MIN_BOUNCE_SHARE = 0.04
"""Of the moves between two sensors, in a site where sensors do overlap."""

TOGETHER_SECONDS = 3.0
TOGETHER_SHARE = 0.6
"""Two sensors see the same spot if this share of each one's triggers comes within seconds of the other's."""

MIN_MOVES = 10
"""Fewer moves between two sensors say nothing about their overlap."""

MIN_INSIDE_SHARE = 0.4
"""A sensor with less of its moves inside its group is in a passage."""


def group_by_firing(activations: Sequence[Event], placed: Mapping[str, str], loose: Collection[str]) -> list[list[str]]:
    """Groups that cover `placed` (sensor to room) and `loose`. No two rooms of `placed` are ever merged."""
    leader_of_room: dict[str, str] = {}
    leader = {name: leader_of_room.setdefault(room, name) for name, room in sorted(placed.items())}
    leader |= {name: name for name in sorted(loose)}
    seen = [event for event in activations if event.sensor in leader] if loose else []
    moves = count_moves(seen)
    overlapping = Counter({link: moves[link] for link in _overlaps(seen, moves)})
    for name in sorted(loose):
        partner = closest(name, overlapping, leader)
        if partner is not None and not (leader[name] in placed and leader[partner] in placed):
            keep, drop = sorted((leader[name], leader[partner]), key=lambda head: head not in placed)
            leader = {other: keep if head == drop else head for other, head in leader.items()}
    groups = defaultdict(list)
    for name, head in sorted(leader.items()):
        groups[head].append(name)
    return [part for group in groups.values() for part in _without_passages(group, moves, loose)]


def closest(name: str, moves: Counter[Pair], among: Collection[str]) -> str | None:
    """The sensor that most often fires just before or after this one, if any does."""
    best = max(sorted(among), key=lambda other: moves[pair(name, other)], default=None)
    return best if best is not None and moves[pair(name, best)] else None


def _overlaps(activations: Sequence[Event], moves: Counter[Pair]) -> list[Pair]:
    bounces: Counter[Pair] = Counter()
    together: Counter[Pair] = Counter()
    last: dict[str, float] = {}
    for before, event in pairwise(activations):
        last[before.sensor] = before.time
        if before.sensor != event.sensor:
            link = pair(before.sensor, event.sensor)
            bounces[link] += event.sensor in last and event.time - last[event.sensor] <= BOUNCE_SECONDS
            together[link] += event.time - before.time <= TOGETHER_SECONDS
    fired = Counter(event.sensor for event in activations)
    dense = bounces.total() >= MIN_SITE_BOUNCE_SHARE * moves.total()
    return [
        link
        for link, count in moves.items()
        if count >= MIN_MOVES
        and (
            (dense and bounces[link] >= MIN_BOUNCE_SHARE * count)
            or together[link] >= TOGETHER_SHARE * max(fired[name] for name in link)
        )
    ]


def _without_passages(group: list[str], moves: Counter[Pair], loose: Collection[str]) -> list[list[str]]:
    """The group, and each passage split off from it, the clearest first."""
    if len(group) <= 2:
        return [group]
    inside: Counter[str] = Counter()
    total: Counter[str] = Counter()
    members = set(group)
    for link, count in moves.items():
        for name in members.intersection(link):
            total[name] += count
            inside[name] += count * members.issuperset(link)
    share, name = min(((inside[name] / total[name], name) for name in total if name in loose), default=(1.0, ""))
    if share >= MIN_INSIDE_SHARE:
        return [group]
    return [*_without_passages([other for other in group if other != name], moves, loose), [name]]
