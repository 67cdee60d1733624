"""How long to wait before something that goes on, such as a silence or a stay, deserves an alert.

A spell has traits (its room, whether an outer door was just used, and so on). The rate at which it ends is

    log hazard(d, h) = sum over its traits of  by_length(d) + by_hour(h)

per unit of log duration, where d is how long it has lasted and h is the hour that it has reached. So a night's sleep
ends at the usual time of rising whenever it began. Multiplying the steps gives S(d), the chance that an ordinary spell
lasts longer than d, far beyond the longest one seen.

The limit is the d with the least  harm(d) + price × S(d).  One price for the whole home spends the false-alert budget
where it buys most: minutes in the bathroom, rather than hours of an outing.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from itertools import accumulate, pairwise
from math import exp, inf, log
from operator import mul
from typing import Annotated, NamedTuple

from pydantic import Field

from hallwatch.detectors.base import Learned
from hallwatch.units import DAY, HOUR, MINUTE

EDGE_MINUTES = (
    *(2, 4, 7, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 70, 80, 90, 100, 115, 130, 150, 170),
    *(200, 240, 280, 320, 360, 420, 480, 540, 600, 660, 720, 780, 840, 960, 1080),
)
EDGES = tuple(minutes * MINUTE for minutes in EDGE_MINUTES)
"""The durations at which S is worked out. Every learned limit is one of them."""

LENGTH_KNOTS = 7
"""`by_length` is a line through this many points, evenly spaced in log duration from the first edge to the last."""

HOUR_KNOTS = 12
"""`by_hour` is a line through one point every two hours."""

USUAL_CHANCE = 0.02
"""What an alert calls usual is the duration that all but this share of such spells stay under."""

UNKNOWN_SHIFTS = (-2.0, 0.0, 1.5)
"""In hours. A home with no history may keep early, usual or late hours."""

FAST_DOUBT = 0.25
"""The built-in curves come from slow sensors, so with fast ones they keep only this part of their say."""

MAX_WEIGHT = 10.0
"""Far beyond any fitted value. It keeps a damaged model from overflowing."""

Curve = Annotated[
    tuple[Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)], ...],
    Field(min_length=LENGTH_KNOTS + HOUR_KNOTS, max_length=LENGTH_KNOTS + HOUR_KNOTS),
]
"""One trait's points: `by_length`, then `by_hour`."""

FLAT = (0.0,) * (LENGTH_KNOTS + HOUR_KNOTS)


class Bin(NamedTuple):
    middle: float
    """In hours."""
    width: float
    """In log duration."""
    knot: int
    part: float
    """How far the middle lies from `knot` towards the next."""


def _bin(start: float, end: float) -> Bin:
    middle = (start * end) ** 0.5
    knot, part = divmod(log(middle / EDGES[0]) / log(EDGES[-1] / EDGES[0]) * (LENGTH_KNOTS - 1), 1)
    return Bin(middle / HOUR, log(end / start), int(knot), part)


BINS = tuple(_bin(start, end) for start, end in pairwise(EDGES))


class Waiting(Learned):
    """What a home has taught about one sort of spell."""

    curves: dict[str, Curve] = Field(default_factory=dict)
    """For each trait, what to add to its built-in curve."""
    price: float | None = Field(None, gt=0, description="A false alert's cost, in units of a late alert's harm.")


class Spell(NamedTuple):
    """A silence or a stay, as it stands when it begins."""

    traits: tuple[str, ...]
    hour: float
    """By the household's rhythm."""
    stakes: float = 1.0
    """How much likelier than usual it is that such a spell is an emergency."""
    exposure: float = 1.0
    """How much more movement than usual there is for each such spell. A fall is as likely at any movement."""


class Patience(NamedTuple):
    """What holds for one sort of spell in any home."""

    curves: Mapping[str, Curve]
    soonest: float
    """No limit is shorter."""
    distress: tuple[float, ...]
    damage: tuple[float, ...]
    """The two harms of a late alert. High stakes are a reason to be in time for the second, not to be hasty."""
    price: float
    """For a home with no history, and `BUILT_IN_BUDGET`."""
    doubt: float
    """The share of a home's spells that follow the built-in curves rather than its own: the day unlike any other."""
    disguises: tuple[tuple[float, tuple[str, ...]], ...] = ()
    """The share of spells that slow sensors mistake, and the traits that they really have."""

    def harms(self, stakes: float) -> list[float]:
        """The harm of an alert at each edge after the first. It never stops growing, so every limit is finite."""
        return [
            min(stakes, 1.0) * (distress + edge / DAY) + stakes * damage if edge >= self.soonest else inf
            for edge, distress, damage in zip(EDGES[1:], self.distress, self.damage, strict=True)
        ]

    def chances(self, spell: Spell, curves: Mapping[str, Curve]) -> list[float]:
        """S at each edge after the first, for a spell that has reached the first edge."""
        traits, hour = spell.traits, spell.hour
        doubt, disguises = (self.doubt * FAST_DOUBT, ()) if "fast" in traits else (self.doubt, self.disguises)
        parts = [(share, _survival(other, hour, self.curves, curves)) for share, other in disguises]
        rest = 1 - sum(share for share, _ in parts)
        if curves:
            parts.append((doubt, _survival(traits, hour, self.curves)))
            parts.append((rest - doubt, _survival(traits, hour, self.curves, curves)))
        else:
            parts += [(rest / len(UNKNOWN_SHIFTS), _survival(traits, hour + by, self.curves)) for by in UNKNOWN_SHIFTS]
        shares, columns = zip(*parts, strict=True)
        return [sum(map(mul, shares, column)) for column in zip(*columns, strict=True)]

    def remembered(self, learned: Waiting) -> Callable[[Spell], tuple[float, float]]:
        """`limits` for one home, keeping the last few, since a spell is asked about for as long as it lasts."""
        return lru_cache(maxsize=4)(partial(self.limits, learned=learned))

    def limits(self, spell: Spell, learned: Waiting) -> tuple[float, float]:
        """The seconds after which to alert, and those that such a spell usually stays under."""
        chances, price = self.chances(spell, learned.curves), (learned.price or self.price) / spell.exposure
        costs = [late + price * chance for late, chance in zip(self.harms(spell.stakes), chances, strict=True)]
        last = costs.index(min(costs))
        usual = next((at for at in range(last) if chances[at] <= USUAL_CHANCE), last)
        return EDGES[1 + last], EDGES[1 + usual]


def rise(*stages: tuple[float, float, float]) -> tuple[float, ...]:
    """Harm at each edge after the first. A stage is an S-shaped rise: its height, halfway point and steepness."""
    return tuple(sum(top / (1 + (half / edge) ** steep) for top, half, steep in stages) for edge in EDGES[1:])


def _survival(traits: Iterable[str], hour: float, *tables: Mapping[str, Curve]) -> list[float]:
    by_length, by_hour, slopes = _hazard(*[table[trait] for trait in traits for table in tables if trait in table])
    spent = [
        width * exp(rate + by_hour[at] + slopes[at] * on)
        for (width, rate), (at, on) in zip(by_length, _hours_reached(hour), strict=True)
    ]
    return [exp(-total) for total in accumulate(spent)]


@lru_cache(maxsize=64)
def _hazard(*curves: Curve) -> tuple[list[tuple[float, float]], list[float], list[float]]:
    """The sum of these curves: each bin's width and `by_length`, then `by_hour` and its slope at each of its knots."""
    points = [sum(column) for column in zip(FLAT, *curves, strict=True)]
    by_length = [(width, points[knot] + (points[knot + 1] - points[knot]) * part) for _, width, knot, part in BINS]
    by_hour = points[LENGTH_KNOTS:]
    return by_length, by_hour, [after - before for before, after in pairwise([*by_hour, by_hour[0]])]


@lru_cache(maxsize=len(UNKNOWN_SHIFTS) + 1)
def _hours_reached(hour: float) -> list[tuple[int, float]]:
    """For each bin of a spell that began at `hour`, the knot of `by_hour` before it, and how far past that it lies."""
    positions = [(hour + step.middle) * HOUR_KNOTS / 24 for step in BINS]
    return [(int(position // 1) % HOUR_KNOTS, position % 1) for position in positions]
