"""What DetectingAct learns: one table for each sensor (DKSM).

Durations are fuzzy: trapezoids say how far a stay is short, medium and long (section 3.1 of the paper).
"""

from collections import Counter
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hallwatch.messages.aadp import Membership, Route, Stay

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

MAX_STAYS = 24
"""A trajectory that meets no FUNCTIONAL sensor is cut here: twice the paper's mean route."""

MAX_ROWS = 2_000
"""Rows that a table may have when it is loaded. This keeps it to one MQTT message."""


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


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class TrajectorySettings(_Frozen):
    """The paper's three thresholds."""

    variation_threshold: float = Field(0.24, ge=0, lt=1)
    """γ: activities whose un-similarity is at most this are alike. The default is the paper's."""
    duration_tolerance: float = Field(0.5, ge=0, le=1)
    """η: durations differ if a membership differs by more. At a half, the boundary is mid-way up each slope."""
    min_support: int = Field(2, ge=1)
    """λ: how often an activity must occur to be normal."""
    literal: bool = False
    """Judge by the paper's letter: Equation 2 on the two prefixes, with no steps aside, slips or pace limits."""


class Row(NamedTuple):
    """The start of a normal pattern: up to this sensor or, for a step aside, up to one beside it."""

    route: Route
    length: int
    """The number of stays in the whole pattern."""
    support: int
    """How many activities in training it stands for."""


class Table(_Frozen):
    """All that one sensor's agent knows."""

    sensor: str
    functional: bool = False
    rule: Rule = DEFAULT_RULE
    overstay_seconds: float | None = Field(None, gt=0)
    """A stay this long is abnormal whatever the route. None if too few were seen to say."""
    pace: dict[str, tuple[float, float]] = {}
    """For each sensor that leads here: the least and most seconds spent there by someone keeping to a pattern."""
    trained: bool = False
    """The site has normal patterns. Until it does, no route is abnormal."""
    settings: TrajectorySettings = Field(default_factory=TrajectorySettings)
    rows: Annotated[list[Row], Field(max_length=MAX_ROWS)] = []

    @model_validator(mode="after")
    def _check_and_share_stays(self) -> Self:
        if not 0 < self.rule[0] < self.rule[1] < self.rule[2] < self.rule[3]:
            raise ValueError("a duration rule is four rising numbers of seconds, above 0")
        shared: dict[Stay, Stay] = {}  # Rows repeat the same few stays, and JSON makes a copy of each.
        for number, (route, length, support) in enumerate(self.rows):
            if not 0 < len(route) <= length <= MAX_STAYS:
                raise ValueError(f"row {number} must be the start of a pattern of at most {MAX_STAYS} stays")
            self.rows[number] = Row(tuple(map(shared.setdefault, route, route)), length, support)
        return self


class TrajectoryModel(_Frozen):
    """A table for every movement sensor."""

    settings: TrajectorySettings
    tables: dict[str, Table]
    mined: int = 0
    """How many frequent patterns DFPMA found."""
    kept: int = 0
    """How many of them NPCA kept."""

    def patience(self) -> dict[str, float]:
        """For the tracker: the length of stay at which each agent wants a clock tick."""
        return {name: table.overstay_seconds for name, table in self.tables.items() if table.overstay_seconds}

    def onward(self) -> dict[str, dict[str, float]]:
        """By sensor and the one before it: how often a usual route goes on from there, or only pauses to turn."""
        shares = {}
        for name, table in self.tables.items():
            reached, went_on = Counter[str](), Counter[str]()
            for route, length, support in table.rows:
                if len(route) > 1 and route[-1].sensor == name:
                    reached[route[-2].sensor] += support
                    went_on[route[-2].sensor] += support * (len(route) < length or route[-1].membership[0] >= 0.5)
            shares[name] = {before: round(went_on[before] / (reached[before] + 1), 2) for before in sorted(reached)}
        return shares
