"""Sequential pattern mining by expected support (uncertain SPM; Aïzan, Motamed and Ezin 2020, section 3.2).

Each event is a set of items that is real, as a whole, with some confidence. A pattern's expected support is

    ES(s) = sum over possible worlds W of Pr(W) * Sup(s, W) = sum over sequences d of Pr(d holds s)

Frequent itemsets are found first, and each becomes one symbol. Patterns then grow a symbol at a time, all those of
one length together, by dynamic programming over where a pattern's earliest match ends.

>>> from hallwatch.routines.preprocessing import Moment
>>> found = mine_patterns([[Moment(("e", "h"), 0.4), Moment(("e", "f"), 0.2)]], min_support=0.05)
>>> round(dict(found.patterns)[("e",), ("f",)], 3)
0.08

Known weakness: a dense log has exponentially many patterns. `Bounds` then keeps the best supported, and says so.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hallwatch.routines.preprocessing import Itemset, Moment, Pattern

ROUNDING = 1e-9
"""A sum of chances that equals the threshold on paper may fall short of it by this share in floating point."""

Indexes = NDArray[np.intp]
Chances = NDArray[np.float64]
Bound = Literal["length", "patterns", "work"]


class Bounds(NamedTuple):
    """Limits that count things rather than seconds, so that the same input always gives the same patterns."""

    length: int = 20
    """Itemsets in a pattern."""
    patterns: int = 50_000
    """Patterns of any one length."""
    work: int = 30_000_000
    """Table cells read for any one length. It bounds memory too, to some hundreds of MiB."""


DEFAULT_BOUNDS = Bounds()
_EMPTY = Moment((), 0.0)
_ENTRY_CELLS = 8
"""Extending an entry takes about as much time and memory as reading this many cells."""


class Mined(NamedTuple):
    """Patterns with their expected supports, shortest first. If no bound was hit, none is missing."""

    patterns: list[tuple[Pattern, float]]
    bounds_hit: frozenset[Bound]


def _run_starts(values: NDArray[np.integer]) -> Indexes:
    """Where each run of equal values begins."""
    starts = np.ones(len(values), dtype=bool)
    starts[1:] = values[1:] != values[:-1]
    return starts.nonzero()[0]


class _Slots:
    """The database end to end, each sequence after one empty slot."""

    def __init__(self, database: Sequence[Sequence[Moment]]) -> None:
        flat: list[Moment] = []
        for sequence in database:
            flat.append(_EMPTY)
            flat += sequence
        codes: defaultdict[Itemset, int] = defaultdict(count().__next__)
        coded = np.fromiter(map(codes.__getitem__, map(itemgetter(0), flat)), np.int32, len(flat))
        self.kinds = list(codes)
        """The distinct events. `codes` has each slot's index in it."""
        self.codes = coded.astype(np.min_scalar_type(len(codes)))
        self.confidences: Chances = np.fromiter(map(itemgetter(1), flat), float, len(flat))
        sizes = np.fromiter(map(len, database), np.intp, len(database)) + 1
        self.origins: Indexes = np.cumsum(sizes) - sizes
        """The sequences' empty slots."""
        self.sequence_of = np.repeat(np.arange(len(database)), sizes)
        if not ((self.confidences >= 0) & (self.confidences <= 1)).all():
            raise ValueError("a confidence is a chance, from 0 to 1")

    def support(self, slots: Indexes) -> float:
        """The expected number of sequences in which at least one of these slots is real."""
        firsts = _run_starts(self.sequence_of[slots])
        return float((1 - np.multiply.reduceat(1 - self.confidences[slots], firsts)).sum())

    def grow(self, itemset: Itemset, slots: Indexes) -> dict[Itemset, Indexes]:
        """Each itemset that is one item larger, and those of the slots that hold it."""
        if not len(slots):
            return {}
        by_kind = slots[np.argsort(self.codes[slots], kind="stable")]
        larger: defaultdict[str, list[Indexes]] = defaultdict(list)
        for alike in np.split(by_kind, _run_starts(self.codes[by_kind])[1:]):
            for item in set(self.kinds[self.codes[alike[0]]]):
                if not itemset or item > itemset[-1]:
                    larger[item].append(alike)
        return {(*itemset, item): np.sort(np.concatenate(parts), kind="stable") for item, parts in larger.items()}


class Matches(NamedTuple):
    """Where the earliest match of each of several patterns ends, over all possible worlds.

    Pattern `i` owns the entries from `bounds[i]` to `bounds[i + 1]`. An entry is a slot and the chance that the match
    ends there. With certain events a pattern has one entry for each sequence that holds it.
    """

    bounds: Indexes
    slots: Indexes
    chances: Chances


def _ranges(starts: Indexes, lengths: Indexes) -> tuple[Indexes, Indexes]:
    """`range(start, start + length)` for each pair, end to end; and where each range begins in the result."""
    ends = np.cumsum(lengths)
    begins = ends - lengths
    return np.repeat(starts - begins, lengths) + np.arange(ends[-1]), begins


def _carry(inflow: Chances, kept: Chances) -> Chances:
    """Solve `x[i] = inflow[i] + kept[i] * x[i - 1]` in place, by doubling."""
    reach = 1
    while kept[reach:].any():
        inflow[reach:] += kept[reach:] * inflow[:-reach]
        kept[reach:] = kept[reach:] * kept[:-reach]
        reach *= 2
    return inflow


def _between(values: NDArray[Any], filler: int) -> NDArray[Any]:
    """The values, with the filler before, between and after them."""
    spaced = np.full(2 * len(values) + 1, filler, dtype=values.dtype)
    spaced[1::2] = values
    return spaced


class _Occurrences:
    """Where each frequent itemset occurs, and how surely. `symbols[s]` lists the slots that hold itemset `s`."""

    def __init__(self, symbols: Sequence[Indexes], data: _Slots) -> None:
        self.counts = np.array([len(slots) for slots in symbols])
        self.slots = np.concatenate(symbols)
        self.chances = data.confidences[self.slots]
        self.certain = bool((self.chances == 1).all())
        self.origins = data.origins
        own_origins = data.origins[data.sequence_of[self.slots]]

        # A chain is a run of occurrences that a match can slide along when the earlier ones turn out not to be real.
        last = np.append(np.diff(own_origins) != 0, True) | (self.chances == 1)
        last[np.cumsum(self.counts) - 1] = True
        self.chain_ends = np.flatnonzero(last)[np.cumsum(last) - last] + 1
        any_real = _carry(self.chances[::-1].copy(), np.where(last, 0, 1 - self.chances)[::-1])[::-1]

        # An occurrence is the next of its symbol for every slot since the one before, or since its sequence began.
        shape = len(symbols), len(data.codes)
        rows = np.repeat(np.arange(len(symbols)) * len(data.codes), self.counts)
        ends = rows + self.slots
        edges = np.column_stack([np.maximum(rows + own_origins, np.append(0, ends[:-1])), ends])
        runs = np.diff(edges.ravel(), prepend=0, append=shape[0] * shape[1])
        self.following = _between(np.arange(len(ends), dtype=np.int32), -1).repeat(runs).reshape(shape)
        """For a symbol and a slot, its next occurrence in the same sequence, or -1."""
        self.ahead = _between(any_real.astype(np.uint8 if self.certain else float), 0).repeat(runs).reshape(shape)
        """For a symbol and a slot, the chance that it really occurs later in the same sequence."""

    def start(self) -> Matches:
        """The matches of the empty pattern."""
        return Matches(np.array([0, len(self.origins)]), self.origins, np.ones(len(self.origins)))

    def supports(self, matches: Matches) -> Chances:
        """The expected support of each pattern (rows) followed by each symbol (columns)."""
        columns = []
        for ahead in self.ahead:
            shares = ahead.take(matches.slots)
            if not self.certain:
                shares *= matches.chances
            columns.append(np.add.reduceat(shares, matches.bounds[:-1], dtype=np.int32 if self.certain else float))
        return np.stack(columns, axis=1, dtype=float)

    def costs(self, matches: Matches, patterns: Indexes, symbols: Indexes) -> Indexes:
        """The most entries that each extension can need."""
        sizes: Indexes = np.diff(matches.bounds)[patterns]
        return sizes if self.certain else np.maximum(sizes, self.counts[symbols])

    def extend(self, matches: Matches, patterns: Indexes, symbols: Indexes) -> Matches:
        """The matches of each of `patterns` followed by its symbol."""
        sizes = np.diff(matches.bounds)[patterns]
        entries, begins = _ranges(matches.bounds[patterns], sizes)
        hits = self.following.take(np.repeat(symbols * self.following.shape[1], sizes) + matches.slots[entries])
        found = np.flatnonzero(hits >= 0)
        bounds = np.append(np.searchsorted(found, begins), len(found))
        if self.certain:
            return Matches(bounds, self.slots.take(hits[found]), np.ones(len(found)))
        return self._slide(bounds, hits[found].astype(np.intp), matches.chances[entries[found]])

    def _slide(self, bounds: Indexes, hits: Indexes, chances: Chances) -> Matches:
        """Spread each chance along its chain: a match ends at the first occurrence that is real."""
        spaced = hits + np.repeat(np.arange(len(bounds) - 1) * (len(self.slots) + 1), np.diff(bounds))
        distinct = np.flatnonzero(np.diff(spaced, prepend=-1))
        hits, spaced = hits[distinct], spaced[distinct]
        lengths = np.minimum(self.chain_ends[hits] - hits, np.append(np.diff(spaced), len(self.slots)))
        reached, begins = _ranges(hits, lengths)
        inflow = np.zeros(len(reached))
        inflow[begins] = np.add.reduceat(chances, distinct)
        kept = np.where(self.chain_ends[reached - 1] == self.chain_ends[reached], 1 - self.chances[reached - 1], 0)
        kept[begins[np.append(True, np.diff(spaced) != lengths[:-1])]] = 0
        firsts = begins[np.searchsorted(distinct, bounds[:-1])]
        return Matches(
            np.append(firsts, len(reached)), self.slots[reached], _carry(inflow, kept) * self.chances[reached]
        )


def _frequent_itemsets(data: _Slots, least: float, bounds: Bounds, hit: set[Bound]) -> dict[Itemset, Indexes]:
    """Smallest first, then best supported, for as long as the tables have room."""
    room = max(1, bounds.work // len(data.codes))
    crowded = np.array([len(items) > 1 for items in data.kinds])[data.codes]
    found: dict[Itemset, Indexes] = {}
    level = data.grow((), np.flatnonzero(data.confidences))
    while level:
        ranked = sorted((-data.support(slots), itemset) for itemset, slots in level.items())
        frequent = [itemset for support, itemset in ranked if -support >= least]
        if len(frequent) > bounds.patterns - len(found):
            hit.add("patterns")
        if len(frequent) > room - len(found):
            hit.add("work")
        kept = {itemset: level[itemset] for itemset in frequent[: min(room, bounds.patterns) - len(found)]}
        found |= kept
        level = {}
        for itemset, slots in kept.items():
            level |= data.grow(itemset, slots[crowded[slots]])
    return found


def mine_patterns(database: Sequence[Sequence[Moment]], min_support: float, bounds: Bounds = DEFAULT_BOUNDS) -> Mined:
    """The patterns expected in at least the share `min_support` (θ) of the sequences."""
    if not 0 < min_support <= 1 or min(bounds) < 1:
        raise ValueError("the support is a share above 0, and each bound is at least 1")
    least = min_support * len(database) * (1 - ROUNDING)
    hit: set[Bound] = set()
    if not database:
        return Mined([], frozenset())
    data = _Slots(database)
    itemsets = _frequent_itemsets(data, least, bounds, hit)
    if not itemsets:
        return Mined([], frozenset(hit))
    table = _Occurrences(list(itemsets.values()), data)
    endings = [(itemset,) for itemset in itemsets]

    found: list[tuple[Pattern, float]] = []
    level: list[Pattern] = [()]
    matches = table.start()
    while True:
        supports = table.supports(matches)
        parents, symbols = np.nonzero(supports >= least)
        if len(parents) and len(level[0]) == bounds.length:
            hit.add("length")
            break
        support = supports[parents, symbols]
        kept = _affordable(support, table.costs(matches, parents, symbols) * (len(endings) + _ENTRY_CELLS), bounds, hit)
        if not len(kept):
            break
        parents, symbols = parents[kept], symbols[kept]
        level = [level[p] + endings[s] for p, s in zip(parents.tolist(), symbols.tolist(), strict=True)]
        found += zip(level, support[kept].tolist(), strict=True)
        matches = table.extend(matches, parents, symbols)
    return Mined(found, frozenset(hit))


def _affordable(supports: Chances, costs: Indexes, bounds: Bounds, hit: set[Bound]) -> Indexes:
    """Which candidates to keep: all, or else the best supported that fit."""
    if len(supports) <= bounds.patterns and costs.sum() <= bounds.work:
        return np.arange(len(supports))
    ranked = np.argsort(-supports, kind="stable")
    fitting = int(np.searchsorted(np.cumsum(costs[ranked]), bounds.work, side="right"))
    hit.add("work" if fitting < bounds.patterns else "patterns")
    return ranked[: min(fitting, bounds.patterns)]
