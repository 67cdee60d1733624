"""Fits the curves of `model.py` to a home's spells, and finds what each price costs. Only training imports this."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hallwatch.detectors.hazard.model import BINS, EDGES, HOUR_KNOTS, LENGTH_KNOTS, POINTS, Curve, Curves, Ladder, Spell
from hallwatch.detectors.history import FOLDS, fold

Array = NDArray[np.float64]


class Spread(NamedTuple):
    """How far one trait is expected to stray from its prior."""

    level: float = 0.15
    by_length: float = 0.25
    by_hour: float = 0.25
    start: float = 0.4


OWN_SPREAD = Spread()

WHOLE_HOME = 2.0
"""Homes differ as a whole, as in whether the bed is in a sensor's view, this many times as much as in one trait."""

SWEEPS = 4
"""Rounds of Newton steps, one trait at a time. More change no limit by much."""

PRIOR_ALERTS = 10.0
PRIOR_SURPRISE = 0.55
"""Out of sample, limits are passed this many times as often as the model expects. That belief is worth so many."""

SURPRISE_GROWS = 0.25
"""As this power of a rate above 1 a week: the curves are humble about rare spells, and right about common ones."""

TESTED_ALERTS = 6.0
"""The model is checked where it expects at least this many alerts in the history: enough to count."""

PRIOR_WEEKS = 0.3
"""The built-in price counts for this much history."""

CHECKED_SPELLS = 700
"""Of the many spells too short to pass any limit, about this many stand for the rest when prices are tried."""

CELLS = (LENGTH_KNOTS - 1) * HOUR_KNOTS + 1
"""See `_Block`. The last is for whether a spell starts."""

PRICES = np.geomspace(0.1, 1e7, 81)
RATES = (0.01, 0.03, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4, 12.8, 25.6, 51.2)
"""The rungs of a ladder, in alerts a week."""


class Ended(NamedTuple):
    """A spell of the history. One shorter than the first edge never started."""

    time: float
    spell: Spell
    seconds: float
    movements: float = 1.0
    """How many movements it stands for."""


class Tried(NamedTuple):
    """Spells of the history, each judged by curves that were fitted without its day."""

    spells: list[Ended]
    weights: Array
    chances: Array
    harms: Array


def learn_curves(ended: Sequence[Ended], blank: Curves) -> tuple[Curves, Tried | None]:
    """The curves for this home, and how they fare on days that they have not seen."""
    started = [one for one in ended if one.seconds > EDGES[0]]
    if len({fold(one.time) for one in started}) < FOLDS:
        return blank, None
    table, hands = _Table(ended, blank.priors), np.array([fold(one.time) for one in ended])
    others = [blank.model_copy(update={"own": table.fit(hands != hand)}) for hand in range(FOLDS)]
    thinning = 1 + len(started) // CHECKED_SPELLS
    checked = [one for at, one in enumerate(started) if at % thinning == 0 or one.seconds >= blank.soonest]
    chances = np.array([others[fold(one.time)].chances(one.spell) for one in checked])
    starts = np.array([others[fold(one.time)].starts(one.spell) for one in checked])
    weights = np.array([1 if one.seconds >= blank.soonest else thinning for one in checked]) / starts
    harms = np.outer([one.spell.risk for one in checked], blank.harms())
    return blank.model_copy(update={"own": table.fit(hands >= 0)}), Tried(checked, weights, chances, harms)


def learn_ladder(trials: Sequence[Tried | None], weeks: float, built_in: float) -> Ladder:
    """The price for each rate of alerts. With no history it is `built_in` over the rate."""
    rates, usual = np.array(RATES), np.log(built_in / np.array(RATES))
    expected, seen = np.zeros((2, len(PRICES)))
    for spells, weights, chances, harms in filter(None, trials):
        seconds, edges = np.array([one.seconds for one in spells]), np.array(EDGES[1:])
        for at, price in enumerate(PRICES):
            last = (harms + price * chances).argmin(axis=1)
            expected[at] += chances[np.arange(len(last)), last] @ weights
            seen[at] += (seconds > edges[last]).sum()
    if expected.any():
        expected, seen = expected - expected[-1], seen - seen[-1]  # What no price avoids must not drive it up.
        tests = np.abs(expected - np.maximum(TESTED_ALERTS, rates * weeks)[:, None]).argmin(axis=1)
        prior = PRIOR_SURPRISE * np.maximum(1.0, rates) ** SURPRISE_GROWS
        surprise = (seen[tests] + prior * PRIOR_ALERTS) / (expected[tests] + PRIOR_ALERTS)
        fitted = np.interp(-rates * weeks / surprise, -expected, np.log(PRICES))
        trust = weeks / (weeks + PRIOR_WEEKS)
        usual = np.minimum.accumulate(trust * fitted + (1 - trust) * usual)
    return tuple((rate, float(f"{price:.4g}")) for rate, price in zip(RATES, np.exp(usual), strict=True))


def fit_curves(
    ended: Sequence[Ended],
    priors: Mapping[str, Curve],
    spread: Spread = OWN_SPREAD,
    sweeps: int = SWEEPS,
    fixed: Collection[str] = (),
) -> dict[str, Curve]:
    """The most probable additions to the priors, for the traits that are not `fixed`."""
    table = _Table(ended, priors)
    table.blocks = {trait: block for trait, block in table.blocks.items() if trait not in fixed}
    return table.fit(np.ones(len(ended), dtype=bool), spread, sweeps)


class _Block:
    """One trait's rows, in order of cell: the square between two knots of length and two of the hour.

    Within a cell a curve is a plane, so a row needs 3 numbers and not `POINTS`: 1, and how far along it is each way.
    """

    def __init__(self, rows: NDArray[np.intp], cells: NDArray[np.intp], terms: Array) -> None:
        self.rows, self.terms, self.starts = rows, terms, np.flatnonzero(np.diff(cells, prepend=-1))
        self.sizes, self.planes = np.diff(self.starts, append=len(rows)), _planes()[:, cells[self.starts]]

    def log_rates(self, curve: Array) -> Array:
        return np.asarray(np.einsum("ir,ir->r", (self.planes @ curve).repeat(self.sizes, axis=1), self.terms))

    def slope(self, surplus: Array) -> Array:
        return np.add.reduceat(self.terms * surplus, self.starts, axis=1).ravel() @ self.planes.reshape(-1, POINTS)

    def curvature(self, expected: Array) -> Array:
        moments = np.add.reduceat((self.terms * expected)[:, None] * self.terms, self.starts, axis=2)
        scaled: Array = np.einsum("ijc,jcp->icp", moments, self.planes)
        return self.planes.reshape(-1, POINTS).T @ scaled.reshape(-1, POINTS)


class _Table:
    """A Poisson regression with a row for each bin of a spell, and one for whether it started."""

    def __init__(self, ended: Sequence[Ended], priors: Mapping[str, Curve]) -> None:
        edges, seconds = np.array(EDGES), np.array([one.seconds for one in ended])
        owner, step = np.nonzero(seconds[:, None] > edges[:-1])
        middle, knot, part = np.array(BINS)[step].T
        hour, hour_part = np.divmod((np.array([one.spell.hour for one in ended])[owner] + middle) * HOUR_KNOTS / 24, 1)
        cells = np.append(knot * HOUR_KNOTS + hour % HOUR_KNOTS, np.full(len(ended), -1)).astype(int) % CELLS
        terms = np.hstack([[np.ones(len(owner)), part, hour_part], np.outer([1, 0, 0], np.ones(len(ended)))])
        spent = np.log(np.minimum(seconds[owner], edges[step + 1]) / edges[step])
        order = cells.argsort(kind="stable")
        cells, terms = cells[order], terms[:, order]
        self.owner = np.concatenate([owner, np.arange(len(ended))])[order]
        self.events = np.concatenate([seconds[owner] <= edges[step + 1], seconds > edges[0]])[order]
        self.exposure = np.concatenate([spent, [one.movements for one in ended]])[order]
        weights: dict[str, Array] = defaultdict(lambda: np.zeros(len(ended)))
        for index, one in enumerate(ended):
            for trait, weight in one.spell.traits:
                weights[trait][index] = weight
        self.blocks = {}
        for trait in sorted(weights, key=lambda trait: (-weights[trait].sum(), trait)):
            rows = np.flatnonzero(each := weights[trait][self.owner])
            self.blocks[trait] = block = _Block(rows, cells[rows], terms.take(rows, axis=1) * each[rows])
            if trait in priors:
                self.exposure[rows] *= np.exp(block.log_rates(np.array(priors[trait])))

    def fit(self, used: NDArray[np.bool_], spread: Spread = OWN_SPREAD, sweeps: int = SWEEPS) -> dict[str, Curve]:
        expected, events = self.exposure * used[self.owner], self.events * used[self.owner]
        curves, precision = {trait: np.zeros(POINTS) for trait in self.blocks}, _precision(spread)
        for _ in range(sweeps):
            for trait, block in self.blocks.items():
                stiffness = precision / WHOLE_HOME**2 if trait == "any" else precision
                here = expected[block.rows]
                slope = block.slope(events[block.rows] - here) - stiffness @ curves[trait]
                change = np.linalg.solve(block.curvature(here) + stiffness, slope).astype(float)
                change /= max(1.0, np.abs(change).max())
                curves[trait] += change
                expected[block.rows] = here * np.exp(block.log_rates(change))
        return {trait: tuple(round(point, 2) + 0.0 for point in curve.tolist()) for trait, curve in curves.items()}


def _precision(spread: Spread) -> Array:
    """The prior on a curve: neighbouring points move together."""
    lengths, hours = np.arange(LENGTH_KNOTS), np.arange(HOUR_KNOTS)
    apart, matrix = np.abs(hours[:, None] - hours), np.zeros((POINTS, POINTS))
    by_length = spread.level**2 + spread.by_length**2 * 0.6 ** np.abs(lengths[:, None] - lengths)
    matrix[:LENGTH_KNOTS, :LENGTH_KNOTS] = by_length
    matrix[LENGTH_KNOTS:-1, LENGTH_KNOTS:-1] = spread.by_hour**2 * 0.4 ** np.minimum(apart, HOUR_KNOTS - apart)
    matrix[-1, -1] = spread.start**2
    return np.asarray(np.linalg.inv(matrix), dtype=np.float64)


@cache
def _planes() -> Array:
    """From a curve's points to each cell's height, rise by length and rise by hour."""
    (knot, hour), point = np.divmod(np.arange(CELLS - 1), HOUR_KNOTS), np.eye(POINTS)
    by_hour, planes = point[LENGTH_KNOTS:-1], np.zeros((3, CELLS, POINTS))
    planes[:, :-1] = point[knot] + by_hour[hour], point[knot + 1] - point[knot], by_hour[(hour + 1) % HOUR_KNOTS]
    planes[2, :-1] -= by_hour[hour]
    planes[0, -1] = point[-1]
    return planes
