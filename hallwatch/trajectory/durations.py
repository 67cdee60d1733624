"""Trapezoidal fuzzy durations: how far a stay is short, medium and long (section 3.1 of the paper)."""

from hallwatch.messages.aadp import Membership

Rule = tuple[float, float, float, float]
"""Seconds at which short starts and ends turning medium, then medium starts and ends turning long."""

DEFAULT_RULE: Rule = (1.0, 2.0, 600.0, 1800.0)
"""For a sensor with too few stays to learn from: so wide that nearly any stay is medium."""

SHORT: Membership = (1.0, 0.0, 0.0)
MEDIUM: Membership = (0.0, 1.0, 0.0)
LONG: Membership = (0.0, 0.0, 1.0)

GRADES = 20
"""Memberships come in twentieths. Sensors' timing is no finer, and it lets equal routes be recognised as equal."""

_RISING = [((GRADES - grade) / GRADES, grade / GRADES, 0.0) for grade in range(GRADES + 1)]
_FALLING = [(0.0, (GRADES - grade) / GRADES, grade / GRADES) for grade in range(GRADES + 1)]

MEMBERSHIPS = (*_RISING, *_FALLING[1:])
"""All that `fuzzify` can give."""


def fuzzify(seconds: float, rule: Rule) -> Membership:
    """A duration's memberships.

    >>> fuzzify(11, (10, 15, 30, 40))
    (0.8, 0.2, 0.0)
    """
    first, second, third, fourth = rule
    if seconds < second:
        return SHORT if seconds <= first else _RISING[round(GRADES * (seconds - first) / (second - first))]
    if seconds <= third:
        return MEDIUM
    return LONG if seconds >= fourth else _FALLING[round(GRADES * (seconds - third) / (fourth - third))]


def differ(one: Membership, other: Membership, tolerance: float) -> bool:
    """Line 5 of Algorithm 2: whether any membership differs by more than η."""
    tolerance += 1e-9  # In floating point 0.8 − 0.3 is just over 0.5.
    return (
        abs(one[0] - other[0]) > tolerance or abs(one[1] - other[1]) > tolerance or abs(one[2] - other[2]) > tolerance
    )
