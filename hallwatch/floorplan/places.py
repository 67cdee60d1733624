"""Groups sensors into rooms: by name where names tell, and by firing together where they don't.

Walking past two sensors fires A, then B. Moving about under both fires A, B, A within seconds, over and over. Those
bounces are the links of a graph, and rooms are its communities, merged greedily while modularity rises (Newman 2004).
Weakness: two slow sensors in one room can't bounce, and are grouped only if they nearly always fire at once.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from hallwatch.events import Event
from hallwatch.floorplan.neighbours import Pair, pair

BOUNCE_SECONDS = 15.0
"""Too short a time to leave a room, do something and come back."""

TOGETHER_SECONDS = 3.0
TOGETHER_SHARE = 0.6
"""Two sensors see the same spot if this share of each one's triggers comes within seconds of the other's."""

MIN_BOUNCES = 10
MIN_BOUNCE_SHARE = 0.1
"""Of the moves between two groups. Below these, bounces are people turning round in a doorway."""

RESOLUTION = 1.8
"""Plain modularity, at 1, joins a small room to the one next door. From 2, a site's only pair could never merge."""

MIN_INSIDE_SHARE = 0.5
"""A sensor whose moves mostly lead out of its group is in a passage between rooms."""


def group_by_firing(
    activations: Sequence[Event], moves: Counter[Pair], placed: Mapping[str, str], loose: Collection[str]
) -> list[list[str]]:
    """Groups that cover `placed` (sensor to room) and `loose`. No two rooms of `placed` are ever merged."""
    leader_of_room: dict[str, str] = {}
    leader = {name: leader_of_room.setdefault(room, name) for name, room in sorted(placed.items())}
    leader |= {name: name for name in sorted(loose)}
    bounces = _bounces([event for event in activations if event.sensor in leader]) if loose else Counter()
    while merge := _best_merge(_between(bounces, leader), _between(moves, leader), placed):
        keep, drop = merge if merge[0] in placed else merge[::-1]
        leader = {name: keep if head == drop else head for name, head in leader.items()}
    sizes = Counter(leader.values())
    groups = defaultdict(list)
    for name, head in sorted(leader.items()):
        passage = name in loose and sizes[head] > 2 and _inside_share(name, moves, leader) < MIN_INSIDE_SHARE
        groups[name if passage else head, passage].append(name)
    return list(groups.values())


def _inside_share(name: str, moves: Counter[Pair], leader: Mapping[str, str]) -> float:
    own = {other: moves[pair(name, other)] for other in leader}
    return sum(count for other, count in own.items() if leader[other] == leader[name]) / max(1, sum(own.values()))


def closest(name: str, moves: Counter[Pair], among: Collection[str]) -> str | None:
    """The sensor that most often fires just before or after this one, if any does."""
    best = max(sorted(among), key=lambda other: moves[pair(name, other)], default=None)
    return best if best is not None and moves[pair(name, best)] else None


def _bounces(activations: Sequence[Event]) -> Counter[Pair]:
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
    for link, count in together.items():
        if count >= TOGETHER_SHARE * max(fired[name] for name in link):
            bounces[link] = max(bounces[link], count)
    return bounces


def _between(counts: Counter[Pair], leader: Mapping[str, str]) -> Counter[Pair]:
    summed: Counter[Pair] = Counter()
    for (a, b), count in counts.items():
        if a in leader and b in leader:
            summed[pair(leader[a], leader[b])] += count
    return summed


def _best_merge(bounces: Counter[Pair], moves: Counter[Pair], placed: Collection[str]) -> Pair | None:
    degree: Counter[str] = Counter()
    for (a, b), count in bounces.items():
        degree[a] += count
        degree[b] += count
    total = degree.total()
    gains = [
        (count - RESOLUTION * degree[a] * degree[b] / total, (a, b))
        for (a, b), count in bounces.items()
        if a != b and not (a in placed and b in placed) and count >= max(MIN_BOUNCES, MIN_BOUNCE_SHARE * moves[a, b])
    ]
    gain, link = max(gains, default=(0.0, None))
    return link if gain > 0 else None
