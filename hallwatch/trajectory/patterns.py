"""From activities to each sensor's rows, in the paper's three steps.

`mine_patterns` is DFPMA (Algorithm 3), a duration-dependent FP-tree. Each activity is a path from the root. A stay
joins a node of the same sensor whose duration is within η, or else starts a new one. A pattern is a path at which at
least λ activities ended.

`compress_patterns` is NPCA (Algorithm 4): greedy set cover, with a stricter test of "similar". Being within γ as a
whole is not enough, because DAADA decides at each step: a pattern is dropped only if it passes every step against the
rows of the one that is kept. And it is never dropped for a rarer one, or a route would be judged against its own slip.

`store_patterns` is DKSM. A sensor gets a row for each pattern that passes it: the pattern up to and including that
stay. It also gets the patterns that pass beside it. Without those, a sensor one step off a route would know nothing of
that route, and would flag the paper's own example of a harmless variation.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Membership, Route, Stay
from hallwatch.trajectory.model import Row, TrajectorySettings, differ
from hallwatch.trajectory.search import stays_ahead
from hallwatch.trajectory.similarity import deviations, is_detour, unsimilarity, visits

MAX_LEARNED_ROWS = 500
"""Rows that learning puts in one table. At about 4 KiB each once loaded, they keep an agent's process under 35 MiB."""

Asides = Mapping[str, frozenset[str]]
"""For each sensor, the REGULAR sensors that somebody there might step aside to."""


class Pattern(NamedTuple):
    """A normal activity, and how many in training it stands for."""

    route: Route
    support: int


@dataclass(slots=True)
class _Node:
    stays: list[Stay] = field(default_factory=list)
    children: dict[str, list["_Node"]] = field(default_factory=dict)
    ended: int = 0

    def insert(self, stay: Stay, tolerance: float) -> "_Node":
        """The paper's insert_tree."""
        siblings = self.children.setdefault(stay.sensor, [])
        for child in siblings:
            founder = child.stays[0].membership
            if founder == stay.membership or not differ(founder, stay.membership, tolerance):
                child.stays.append(stay)
                return child
        siblings.append(_Node([stay]))
        return siblings[-1]

    def typical(self) -> Stay:
        """The median stay, so that a pattern doesn't depend on the quirks of its first walk."""
        sensor, seconds, membership = sorted(self.stays)[(len(self.stays) - 1) // 2]
        return Stay(sensor, round(seconds, 3), membership)


def mine_patterns(activities: Iterable[Route], settings: TrajectorySettings) -> list[Pattern]:
    """The frequent patterns, most frequent first."""
    root = _Node()
    for route in activities:
        node = root
        for stay in route:
            node = node.insert(stay, settings.duration_tolerance)
        node.ended += 1
    patterns = []
    paths: list[tuple[_Node, Route]] = [(root, ())]
    while paths:
        node, route = paths.pop()
        if node.ended >= settings.min_support:
            patterns.append(Pattern(route, node.ended))
        for siblings in node.children.values():
            paths += [
                (child, (*route, child.typical())) for child in siblings if len(child.stays) >= settings.min_support
            ]
    return sorted(patterns, key=lambda pattern: (-pattern.support, pattern.route))


def find_asides(floorplan: Floorplan) -> Asides:
    """A sensor with no known neighbours might be beside any other."""
    near = floorplan.adjacency()
    moving = floorplan.movement_sensors()
    regular = frozenset(name for name in moving if floorplan.sensors[name].role != "functional")
    unplaced = frozenset(name for name in regular if not near[name])
    return {name: (near[name] & regular) | unplaced for name in moving}


def pattern_rows(pattern: Pattern, asides: Asides, settings: TrajectorySettings) -> Iterator[tuple[str, Row]]:
    """Each row that a pattern gives rise to, with the sensor that stores it."""
    route, length = pattern.route, len(pattern.route)
    allows_a_step_aside = not settings.literal and 2 / (2 * length + 1) <= settings.variation_threshold
    for step, stay in enumerate(route, 1):
        row = Row(route[:step], length, pattern.support)
        yield stay.sensor, row
        if allows_a_step_aside and step < length:
            for sensor in asides[stay.sensor] - {stay.sensor, route[step].sensor}:
                yield sensor, row


def store_patterns(patterns: Iterable[Pattern], asides: Asides, settings: TrajectorySettings) -> dict[str, list[Row]]:
    """Each sensor's rows. Patterns that start alike share a row; one that would overfill a table is left out."""
    tables: dict[str, dict[tuple[bool, tuple[tuple[str, Membership], ...]], Row]] = {name: {} for name in asides}
    for pattern in patterns:
        rows = list(pattern_rows(pattern, asides, settings))
        if any(len(tables[sensor]) + len(pattern.route) > MAX_LEARNED_ROWS for sensor, _ in rows):
            continue
        for sensor, row in rows:
            key = (len(row.route) == row.length, tuple([stay[::2] for stay in row.route]))
            held = tables[sensor].get(key)
            tables[sensor][key] = (
                Row(held.route, max(held.length, row.length), held.support + row.support) if held else row
            )
    return {sensor: list(rows.values()) for sensor, rows in tables.items()}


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
