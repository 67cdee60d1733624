"""Frequent patterns from a duration-dependent FP-tree: DFPMA (Algorithm 3).

Each activity is a path from the root. A stay joins a node of the same sensor whose duration is within η, or else starts
a new one. A pattern is a path at which at least λ activities ended.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hallwatch.messages.aadp import Route, Stay
from hallwatch.trajectory.durations import differ
from hallwatch.trajectory.model import TrajectorySettings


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
