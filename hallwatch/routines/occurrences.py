"""The tables that the miner works on: where each frequent itemset occurs, and how surely."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.intp]
Chances = NDArray[np.float64]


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


class Occurrences:
    """All sequences laid end to end in slots, each after one empty slot, and indexed by symbol.

    `symbols[s]` lists the slots whose event holds itemset `s`; `confidences` has each slot's chance of being real;
    `origins` has the sequences' empty slots; `owners` has each slot's sequence.
    """

    def __init__(self, symbols: Sequence[Indexes], confidences: Chances, origins: Indexes, owners: Indexes) -> None:
        self.counts = np.array([len(slots) for slots in symbols])
        self.slots = np.concatenate(symbols)
        self.chances = confidences[self.slots]
        self.certain = bool((self.chances == 1).all())
        self.origins = origins
        own_origins = origins[owners[self.slots]]

        # A chain is a run of occurrences that a match can slide along when the earlier ones turn out not to be real.
        last = np.append(np.diff(own_origins) != 0, True) | (self.chances == 1)
        last[np.cumsum(self.counts) - 1] = True
        self.chain_ends = np.flatnonzero(last)[np.cumsum(last) - last] + 1
        any_real = _carry(self.chances[::-1].copy(), np.where(last, 0, 1 - self.chances)[::-1])[::-1]

        # An occurrence is the next of its symbol for every slot since the one before, or since its sequence began.
        shape = len(symbols), len(confidences)
        rows = np.repeat(np.arange(len(symbols)) * len(confidences), self.counts)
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
