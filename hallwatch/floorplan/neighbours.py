"""Which sensors are one step apart, from the moves between them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

from hallwatch.events import Event

Pair = tuple[str, str]

GAP_SHARE = 0.03
"""The rarest moves, up to this share, are put down to a missed trigger or a second person."""

MIN_MOVES_PER_SENSOR = 40
"""With less history than this, a move not yet seen is no evidence of a wall."""

USUAL_SHARE = 0.1
"""A move that makes up this share of a sensor's own is no accident, however seldom that sensor fires."""

RARE_MOVES = 10
"""A sensor with fewer moves than this may be next to anything."""


def pair(one: str, other: str) -> Pair:
    return (one, other) if one < other else (other, one)


def count_moves(activations: Sequence[Event]) -> Counter[Pair]:
    """How often each two sensors fired one after the other, in either order."""
    return Counter(pair(a.sensor, b.sensor) for a, b in pairwise(activations) if a.sensor != b.sensor)


def infer_neighbours(moves: Counter[Pair], room_of: Mapping[str, str]) -> set[Pair]:
    """The neighbouring pairs among the sensors of `room_of`. Sensors in one room are always neighbours."""
    pairs = list(combinations(sorted(room_of), 2))
    if moves.total() < MIN_MOVES_PER_SENSOR * len(room_of):
        return set(pairs)
    volume: Counter[str] = Counter()
    for link, count in moves.items():
        volume.update(dict.fromkeys(link, count))
    near = {link for link, count in moves.items() if count >= USUAL_SHARE * min(volume[name] for name in link)}
    ranked = sorted(moves, key=lambda link: (-moves[link], link))
    island = {name: name for name in room_of}
    for a, b in ranked:  # The commonest way into each part of the site is kept, however rare.
        if island[a] != island[b]:
            near.add((a, b))
            island = {name: island[a] if own == island[b] else own for name, own in island.items()}
    near.update((a, b) for a, b in pairs if room_of[a] == room_of[b] or min(volume[a], volume[b]) < RARE_MOVES)
    spare = GAP_SHARE * moves.total()
    for link in reversed([link for link in ranked if link not in near]):
        spare -= moves[link]
        if spare < 0:
            near.add(link)
    return near
