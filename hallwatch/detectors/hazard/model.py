"""How long to wait before something that goes on, such as a silence or a stay, deserves an alert.

A spell has traits, each with a weight from 0 to 1: its room, the chance that the resident went out, and so on. The rate
at which it ends is

    log hazard(d, h) = sum over its traits of  weight × (by_length(d) + by_hour(h))

per unit of log duration, where d is how long it has lasted and h is the hour that it has reached. So a night's sleep
ends at the usual time of rising whenever it began. Multiplying the steps, and the chance that a movement starts a spell
at all, gives S(d): the chance that an ordinary movement is followed by a spell longer than d.

The limit is the d with the least  risk × harm(d) + price × S(d),  where the risk is the chance that an emergency
follows this movement. One price for the whole home spends the false-alert budget where it buys most. The harm
never stops growing and has no step, so every limit is finite and no deadline is special.
"""

from bisect import bisect
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import exp, floor, inf, log
from operator import mul
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, field_validator

from hallwatch.units import HOUR, MINUTE

STEPS = 36
EDGES = tuple(2 * MINUTE * 600 ** (step / STEPS) for step in range(STEPS + 1))
"""The durations at which S is worked out: from 2 minutes to 20 hours, each a fifth longer than the last."""

LOG_EDGES = tuple(map(log, EDGES[1:]))
WIDTH = log(EDGES[1] / EDGES[0])

LENGTH_KNOTS = 7
"""`by_length` is a line through this many points, evenly spaced in log duration from the first edge to the last."""

HOUR_KNOTS = 12
"""`by_hour` is a line through one point every two hours."""

POINTS = LENGTH_KNOTS + HOUR_KNOTS + 1

LASTING_HARM = 4.0
LASTING_SECONDS = 3.2 * HOUR
LASTING_STEEPNESS = 5.5
"""Between two and five hours on the floor, cold, thirst and pressure turn a fright into an injury."""

OVERNIGHT_SECONDS = 8.5 * HOUR

SOFTNESS = 0.03
"""Durations whose cost is within about this share of the least share in the limit, so that it never jumps."""

HUMILITY = 0.85
"""On days that were not learned from, rare spells are less rare than fitted curves say: by this power."""

USUAL_CHANCE = 0.02
"""What an alert calls usual is the duration that all but this share of such spells stay under."""

UNKNOWN_SHIFTS = (-2.0, 0.0, 1.5)
"""In hours. A home with no history may keep early, usual or late hours."""

NEGLIGIBLE_LOG = -25.0

MAX_WEIGHT = 10.0
"""Far beyond any fitted value. It keeps a damaged model from overflowing."""

Curve = Annotated[
    tuple[Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)], ...], Field(min_length=POINTS, max_length=POINTS)
]
"""One trait's points: `by_length`, then `by_hour`, then its part in the log chance that a spell starts."""

FLAT = (0.0,) * POINTS
Traits = tuple[tuple[str, float], ...]


def _bin(step: int) -> tuple[float, int, float]:
    """Its middle in hours, the knot before that, and how far it lies from there towards the next."""
    knot, part = divmod((step + 0.5) / STEPS * (LENGTH_KNOTS - 1), 1)
    return (EDGES[step] * EDGES[step + 1]) ** 0.5 / HOUR, int(knot), part


BINS = tuple(map(_bin, range(STEPS)))


class Spell(NamedTuple):
    """A silence or a stay, as it stands when it begins."""

    traits: Traits
    hour: float
    """By the household's rhythm."""
    risk: float = 1.0
    """Emergencies for each such movement, where 1 is the rate of an ordinary movement by day in a usual home."""


class Limit(NamedTuple):
    seconds: float
    usual: float
    """What such a spell usually stays under."""


_same = lru_cache(maxsize=4096)(float)


@lru_cache(maxsize=16)
def _shared(priors: tuple[tuple[str, Curve], ...]) -> dict[str, Curve]:
    """Models of one release all hold the same priors, which would be a sixth of a monitor's memory."""
    return dict(priors)


class Curves(BaseModel):
    """All that is known of one sort of spell in one home."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    priors: dict[str, Curve] = Field(description="Each trait's curve in a home that is not known.")
    own: dict[str, Curve] = Field({}, description="What this home's history adds to them.")
    doubt: float = Field(ge=0, le=1, description="The share of spells that follow the priors: a day unlike any other.")
    soonest: PositiveFloat = Field(description="No limit is shorter, in seconds.")
    grave: PositiveFloat = Field(description="From about this many seconds on, each hour does ever more harm.")

    @field_validator("priors")
    @classmethod
    def _held_once(cls, priors: dict[str, Curve]) -> dict[str, Curve]:
        return _shared(tuple(priors.items()))

    @field_validator("own")
    @classmethod
    def _each_value_once(cls, own: dict[str, Curve]) -> dict[str, Curve]:
        """Points are hundredths, so a few hundred floats can stand for thousands. 0.0 would be taken for −0.0."""
        return {trait: tuple(point and _same(point) for point in curve) for trait, curve in own.items()}

    overnight: float = Field(0.0, ge=0, description="A further harm, of being left until the next morning.")

    def chances(self, spell: Spell) -> list[float]:
        """S at each edge after the first."""
        prior = _sum(spell.traits, self.priors, FLAT)
        if not self.own:
            starts = exp(min(0.0, prior[-1]))
            columns = zip(*(_survival(prior, spell.hour + shift) for shift in UNKNOWN_SHIFTS), strict=True)
            return [starts * (sum(column) / len(column)) ** HUMILITY for column in columns]
        own = _sum(spell.traits, self.own, prior)
        starts = exp(min(0.0, own[-1]))
        odd = self.doubt
        both = zip(_survival(prior, spell.hour), _survival(own, spell.hour), strict=True)
        return [starts * (odd * anywhere + (1 - odd) * here) ** HUMILITY for anywhere, here in both]

    def starts(self, spell: Spell) -> float:
        """The chance that such a movement starts a spell at all."""
        return exp(min(0.0, _sum(spell.traits, self.own, _sum(spell.traits, self.priors, FLAT))[-1]))

    def harms(self) -> tuple[float, ...]:
        """The harm of an alert at each edge after the first."""
        return _harms(self.soonest, self.grave, self.overnight)

    def limit(self, spell: Spell, price: float) -> Limit:
        chances = self.chances(spell)
        seconds = wait(self.harms(), chances, price / spell.risk)
        usual = (edge for edge, chance in zip(EDGES[1:], chances, strict=True) if chance <= USUAL_CHANCE * chances[0])
        return Limit(seconds, min(seconds, next(usual, inf)))


def wait(harms: Sequence[float], chances: Sequence[float], price: float) -> float:
    """The duration with the least cost, in whole seconds."""
    costs = [harm + price * chance for harm, chance in zip(harms, chances, strict=True)]
    least = min(costs)
    softness = SOFTNESS * (1 + least - min(harms))
    shares = [exp((least - cost) / softness) if cost < least + 10 * softness else 0.0 for cost in costs]
    return round(exp(sum(map(mul, shares, LOG_EDGES)) / sum(shares)))


Ladder = tuple[tuple[PositiveFloat, PositiveFloat], ...]
"""Rising rates a week at which limits are passed on ordinary days, each with the price that gives it."""


def price_for(rate: float, ladder: Ladder) -> float:
    """Between the rungs, and beyond them, by a straight line in logs.

    >>> round(price_for(2.0, ((1.0, 400.0), (4.0, 100.0))))
    200
    """
    above = min(len(ladder) - 1, max(1, bisect(ladder, (rate,))))
    (low, dear), (high, cheap) = ladder[above - 1], ladder[above]
    return dear * exp(log(cheap / dear) * log(rate / low) / log(high / low))


@lru_cache
def _harms(soonest: float, grave: float, overnight: float) -> tuple[float, ...]:
    def harm(seconds: float) -> float:
        lasting: float = LASTING_HARM / (1 + (LASTING_SECONDS / seconds) ** LASTING_STEEPNESS)
        lasting += overnight / (1 + (OVERNIGHT_SECONDS / seconds) ** (2 * LASTING_STEEPNESS))
        return float(log(seconds) + 3.3 * seconds / grave + lasting + (seconds / grave) ** 4)

    return tuple(harm(edge) if edge >= soonest else inf for edge in EDGES[1:])


def _sum(traits: Traits, table: Mapping[str, Curve], start: Sequence[float]) -> list[float]:
    rows = [start]
    for name, weight in traits:
        if curve := table.get(name):
            rows.append(curve if weight == 1 else [weight * point for point in curve])
    return list(map(sum, zip(*rows, strict=True)))


def _survival(points: Sequence[float], hour: float) -> list[float]:
    by_hour, spent, chances = [*points[LENGTH_KNOTS:-1], points[LENGTH_KNOTS]], 0.0, []
    for middle, knot, part in BINS:
        reached = (hour + middle) * HOUR_KNOTS / 24.0
        at = floor(reached)
        at, on = at % HOUR_KNOTS, reached - at
        rate = points[knot] * (1.0 - part) + points[knot + 1] * part + by_hour[at] * (1.0 - on) + by_hour[at + 1] * on
        spent -= WIDTH * exp(rate if rate < MAX_WEIGHT else MAX_WEIGHT)
        chances.append(exp(spent))
        if spent < NEGLIGIBLE_LOG:
            break
    return chances + [0.0] * (STEPS - len(chances))
