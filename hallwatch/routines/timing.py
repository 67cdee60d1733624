"""Clustering a pattern's occurrences by their timing: the third step of Aïzan, Motamed and Ezin 2020.

An occurrence's timing is the time from its start to each step of the pattern, and to its end, on a log scale. The
occurrences are ranked from quick to slow, and split where that explains most of the variance; each half may split
again. The paper names no method, and this one needs no number of clusters.

>>> cluster_by_timing([[60.0], [1500.0], [70.0], [1700.0], [65.0], [1400.0], [80.0], [1600.0]])
[[0, 2, 4, 6], [1, 3, 5, 7]]

Known weakness: forms that take equally long overall, but in different steps, stay together.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import log, log1p
from statistics import fmean, median

from hallwatch.events import Span
from hallwatch.routines.preprocessing import Change

MIN_OCCURRENCES = 4
"""Fewer are exceptions, not a form."""

MIN_EXPLAINED = 0.85
"""Of the variance. Halving one bell-shaped cluster explains 0.64, and one evenly spread cluster 0.75."""

MIN_RATIO = 2.0
"""A long form takes at least this many times as long as the short one."""

GRAIN_SECONDS = 60.0
"""Differences well under this are the sensors' delays."""


def timings(steps: Sequence[str], occurrences: Sequence[tuple[Span, Sequence[Change]]]) -> list[list[float]]:
    """Seconds from the start to each step and to the end. A step left out is put at its usual share of the way."""
    shares = [
        {change.item: (change.time - start) / (end - start or 1) for change in found}
        for (start, end), found in occurrences
    ]
    usual = {step: median([row[step] for row in shares if step in row] or [0.0]) for step in steps}
    return [
        [*(row.get(step, usual[step]) * (end - start) for step in steps), end - start]
        for row, ((start, end), _) in zip(shares, occurrences, strict=True)
    ]


def cluster_by_timing(timed: Sequence[Sequence[float]]) -> list[list[int]]:
    """The indexes of each form's occurrences, quickest form first."""
    paces = [fmean(log1p(seconds / GRAIN_SECONDS) for seconds in row) for row in timed]
    return _split(sorted(range(len(paces)), key=paces.__getitem__), paces)


def _split(ranked: list[int], paces: Sequence[float]) -> list[list[int]]:
    count = len(ranked)
    if count >= 2 * MIN_OCCURRENCES:
        mean = fmean(paces[index] for index in ranked)
        offsets = [paces[index] - mean for index in ranked]
        sums = [0.0, *accumulate(offsets)]
        explained, cut = max(
            (sums[cut] ** 2 * count / (cut * (count - cut)), cut)
            for cut in range(MIN_OCCURRENCES, count - MIN_OCCURRENCES + 1)
        )
        apart = fmean(offsets[cut:]) - fmean(offsets[:cut])
        if apart >= log(MIN_RATIO) and explained >= MIN_EXPLAINED * sum(offset**2 for offset in offsets):
            return _split(ranked[:cut], paces) + _split(ranked[cut:], paces)
    return [sorted(ranked)] if ranked else []
