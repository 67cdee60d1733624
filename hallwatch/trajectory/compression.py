"""Drops the patterns that another can stand for: NPCA (Algorithm 4).

Greedy set cover, as in the paper, with a stricter test of "similar". Being within γ as a whole is not enough, because
DAADA decides at each step: a pattern is dropped only if it passes every step against the rows of the one that is kept.
And it is never dropped for a rarer one, or a route would be judged against one of its own slips.
"""

import heapq
from collections.abc import Sequence

from hallwatch.messages.aadp import Route
from hallwatch.trajectory.mining import Pattern
from hallwatch.trajectory.model import Row, TrajectorySettings
from hallwatch.trajectory.search import stays_ahead
from hallwatch.trajectory.similarity import deviations, unsimilarity, visits
from hallwatch.trajectory.slips import is_detour
from hallwatch.trajectory.storage import Asides, pattern_rows


def compress_patterns(patterns: Sequence[Pattern], asides: Asides, settings: TrajectorySettings) -> list[Pattern]:
    """The patterns to keep, most frequent first. Each has the support of those it stands for added to its own."""
    covers = _covers(patterns, asides, settings)
    left = set(range(len(patterns)))
    queue = [(-len(covered), number) for number, covered in enumerate(covers)]
    heapq.heapify(queue)
    kept = []
    while queue:
        size, number = heapq.heappop(queue)
        if number not in left:
            continue
        covered = covers[number] & left
        if len(covered) < -size:
            heapq.heappush(queue, (-len(covered), number))
            continue
        left -= covered
        kept.append(Pattern(patterns[number].route, sum(patterns[other].support for other in covered)))
    return sorted(kept, key=lambda pattern: (-pattern.support, pattern.route))


def _covers(patterns: Sequence[Pattern], asides: Asides, settings: TrajectorySettings) -> list[set[int]]:
    """The paper's r: for each pattern, those that it can stand for, itself included."""
    named = [visits(pattern.route) for pattern in patterns]
    by_end: dict[str, list[int]] = {}
    for number, pattern in enumerate(patterns):
        by_end.setdefault(pattern.route[-1].sensor, []).append(number)
    covers = []
    for number, pattern in enumerate(patterns):
        rows: dict[str, list[Row]] = {}
        for sensor, row in pattern_rows(pattern, asides, settings):
            rows.setdefault(sensor, []).append(row)
        covered = {number}
        for other in by_end[pattern.route[-1].sensor]:
            if patterns[other].support > pattern.support:
                continue
            total = len(named[number]) + len(named[other])
            if (
                2 * deviations(named[number], named[other], settings.duration_tolerance) / total
                <= settings.variation_threshold
            ) and _passes(patterns[other].route, rows, settings):
                covered.add(other)
        covers.append(covered)
    return covers


def _passes(route: Route, rows: dict[str, list[Row]], settings: TrajectorySettings) -> bool:
    """Whether every step is within γ of one of a pattern's rows, and the last of the whole pattern."""

    def fits(walked: Route, row: Row) -> bool:
        if (len(row.route) == row.length) != (len(walked) == len(route)):
            return False
        if not settings.literal and is_detour(walked, row.route):
            return False
        score = unsimilarity(walked, row.route, settings.duration_tolerance, stays_ahead(row, settings))
        return score <= settings.variation_threshold

    return all(any(fits(route[:step], row) for row in rows.get(stay.sensor, ())) for step, stay in enumerate(route, 1))
