"""Groups sensors into rooms: by name where names tell, and by firing together where they don't.

Walking past two sensors fires A, then B. Moving about under both fires A, B, A within seconds: a bounce. Each unplaced
sensor joins the one that it bounces with most. A sensor whose moves then mostly lead out of its group is in a passage
between rooms, and stands alone. Last, groups that overlap in several spots, not just at a doorway, are one room.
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

SMALL_GROUP = 3
"""So few sensors are one small room, most of whose moves rightly lead out."""

MIN_OUTWARD_SHARE = 0.5
"""A group is part of another if more than this share of its outward moves lead there, by way of several sensors."""


def group_by_firing(
    activations: Sequence[Event], placed: Mapping[str, str], loose: Collection[str]
) -> tuple[list[list[str]], list[str]]:
    """Groups and passages, which cover `placed` (sensor to room) and `loose`. Rooms of `placed` are never merged."""
    sensors = {*placed, *loose}
    seen = [event for event in activations if event.sensor in sensors] if loose else []
    moves = count_moves(seen)
    overlaps = _overlaps(seen, moves)
    partners: dict[str, list[str]] = {name: [] for name in loose}
    # Two people in different rooms bounce too, but seldom; so a link counts by its moves as well.
    for link in sorted(overlaps, key=lambda link: (-overlaps[link] * moves[link], link)):
        for name, other in (link, link[::-1]):
            if name in partners:
                partners[name].append(other)
    passages: list[str] = []
    groups = _joined(sensors, placed, partners)
    while found := [passage for group in groups if (passage := _passage(group, placed, partners, moves))]:
        passages += found
        groups = _joined(sensors.difference(passages), placed, partners)
    corners = [(group[0], around) for group in groups if (around := _surrounding(group, groups, moves, overlaps))]
    return _joined(sensors.difference(passages), placed, partners, corners), passages


def closest(name: str, moves: Counter[Pair], among: Collection[str]) -> str | None:
    """The sensor that most often fires just before or after this one, if any does."""
    best = max(sorted(among), key=lambda other: moves[pair(name, other)], default=None)
    return best if best is not None and moves[pair(name, best)] else None


def _joined(
    names: Collection[str], placed: Mapping[str, str], partners: Mapping[str, list[str]], more: Sequence[Pair] = ()
) -> list[list[str]]:
    """The groups that form when each sensor joins its room, or its first partner among `names`, and by `more`."""
    first_in: dict[str, str] = {}
    leader = {name: first_in.setdefault(placed[name], name) if name in placed else name for name in sorted(names)}

    def head(name: str) -> str:
        while leader[name] != name:
            name = leader[name]
        return name

    links = [(name, next((other for other in partners.get(name, ()) if other in leader), name)) for name in leader]
    for link in (*links, *more):
        keep, drop = sorted(map(head, link), key=lambda name: name not in placed)
        if drop not in placed:
            leader[drop] = keep
    groups = defaultdict(list)
    for name in leader:
        groups[head(name)].append(name)
    return list(groups.values())


def _overlaps(activations: Sequence[Event], moves: Counter[Pair]) -> Counter[Pair]:
    """For the pairs that see the same spot, how often they showed it."""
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
    overlaps: Counter[Pair] = Counter()
    for link in (link for link, count in moves.items() if count >= MIN_MOVES):
        if together[link] >= TOGETHER_SHARE * max(fired[name] for name in link):
            overlaps[link] = max(together[link], bounces[link])
        elif dense and bounces[link] >= MIN_BOUNCE_SHARE * moves[link]:
            overlaps[link] = bounces[link]
    return overlaps


def _passage(
    group: list[str], placed: Mapping[str, str], partners: Mapping[str, list[str]], moves: Counter[Pair]
) -> str | None:
    """The sensor that most clearly belongs to none of the parts that the group would fall into without it."""
    if len(group) <= SMALL_GROUP:
        return None
    volume: Counter[str] = Counter()
    for link, count in moves.items():
        volume.update(dict.fromkeys(link, count))

    def belonging(name: str) -> float:
        parts = _joined([other for other in group if other != name], placed, partners)
        kept = [other for part in parts if len(part) == 1 for other in part]  # These overlap with it alone.
        sides = [part for part in parts if len(part) > 1] or [[]]
        return max(sum(moves[pair(name, other)] for other in (*side, *kept)) for side in sides) / max(1, volume[name])

    share, name = min(((belonging(name), name) for name in group if name not in placed), default=(1.0, ""))
    return name if share < MIN_INSIDE_SHARE else None


def _surrounding(
    group: list[str], groups: list[list[str]], moves: Counter[Pair], overlaps: Counter[Pair]
) -> str | None:
    """A sensor of the group that this one is a corner of, if any."""
    members = set(group)
    outward = [link for link in moves if (link[0] in members) != (link[1] in members)]
    for other in groups:
        links = [link for link in outward if other is not group and (link[0] in other or link[1] in other)]
        touching = [link for link in links if overlaps[link]]
        spread = len(touching) > 1 and (len(group) == 1 or not set(touching[0]).intersection(*touching))
        if spread and sum(moves[link] for link in links) > MIN_OUTWARD_SHARE * sum(moves[link] for link in outward):
            return other[0]
    return None
