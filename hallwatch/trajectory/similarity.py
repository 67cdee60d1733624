"""How unlike two activities are: Equations 1 and 2, with Algorithms 1 and 2.

    un-similarity = (t_deviation + d_deviation) / mean length

The paper treats a trajectory as a set, and is silent on sensors that repeat. Here the second visit to a sensor is an
item of its own, which can only match a second visit.

Weakness: Algorithm 1 compares position by position, so one stay out of place can count against every stay it passes.
"""

from hallwatch.messages.aadp import Membership, Route
from hallwatch.trajectory.durations import differ

Visits = dict[str, Membership]
"""A route's stays in order, each under a name that tells repeated visits apart."""


def visits(route: Route) -> Visits:
    named: Visits = {}
    for name, _, membership in route:
        while name in named:
            name += "\n"  # No sensor's name holds a control character.
        named[name] = membership
    return named


def deviations(one: Visits, other: Visits, tolerance: float) -> int:
    """t_deviation + d_deviation. Equation 1's first two terms add up to the longer length less the shared stays."""
    ours = [name for name in one if name in other]
    theirs = [name for name in other if name in one]
    count = max(len(one), len(other)) - len(ours)
    for left, right in zip(ours, theirs, strict=True):
        if left != right:
            count += 1
        if one[left] != other[right] and differ(one[left], other[right], tolerance):
            count += 1
    return count


def unsimilarity(one: Route, other: Route, tolerance: float, ahead: int = 0) -> float:
    """Equation 2, supposing that both routes go on alike for `ahead` more stays."""
    return 2 * deviations(visits(one), visits(other), tolerance) / (len(one) + len(other) + 2 * ahead)
