"""Fits the curves of `hazard/model.py` to a home's spells, and sets the price. Only training imports this."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hallwatch.detectors.calibration import BUILT_IN_BUDGET
from hallwatch.detectors.hazard.model import BINS, EDGES, HOUR_KNOTS, LENGTH_KNOTS, Curve, Patience, Spell, Waiting
from hallwatch.detectors.history import FOLDS, fold

Array = NDArray[np.float64]

SPREAD = (0.1, 0.2, 0.2)
"""How far one trait's log hazard is expected to stray from the built-in curve: as a whole, by length, and by hour."""

SWEEPS = 4
"""Rounds of Newton steps, one trait at a time. More change no limit by much."""


TESTED_ALERTS = 6.0
"""The model is checked at the price where it expects this many alerts in the history: enough to count."""

PRIOR_ALERTS = 4.0
PRIOR_SURPRISE = 1.5
"""Out of sample, limits are passed this many times as often as the model expects. That belief is worth so many."""

PRIOR_WEEKS = 0.3
"""The built-in price counts for this much history."""

THINNING = 3
"""Of the many spells too short to pass any limit, one in this many stands for the rest when the price is set."""

PRICES = np.geomspace(0.1, 1e5, 61)


class Ended(NamedTuple):
    """A spell of the history."""

    time: float
    spell: Spell
    seconds: float


def fit_waiting(ended: Sequence[Ended], patience: Patience, weeks: float, budget: float) -> Waiting:
    """The curves, and the price at which days that they have not seen raise `budget` alerts a week."""
    built_in = patience.price * BUILT_IN_BUDGET / budget
    if len({fold(one.time) for one in ended}) < FOLDS:
        return Waiting(price=built_in)
    others = [fit_curves([one for one in ended if fold(one.time) != hand], patience.curves) for hand in range(FOLDS)]
    checked = [one for at, one in enumerate(ended) if at % THINNING == 0 or not _is_humdrum(one, patience)]
    weights = np.array([THINNING if _is_humdrum(one, patience) else 1 for one in checked])
    chances = np.array([patience.chances(one.spell, others[fold(one.time)]) for one in checked])
    by_stakes = {stakes: patience.harms(stakes) for stakes in {one.spell.stakes for one in ended}}
    harms = np.array([by_stakes[one.spell.stakes] for one in checked])
    harms *= np.array([one.spell.exposure for one in checked])[:, None]
    seconds, edges = np.array([one.seconds for one in checked]), np.array(EDGES[1:])
    expected, seen = np.zeros((2, len(PRICES)))
    for at, price in enumerate(PRICES):
        last = (harms + price * chances).argmin(axis=1)
        expected[at], seen[at] = chances[np.arange(len(last)), last] @ weights, (seconds > edges[last]).sum()
    expected, seen = expected - expected[-1], seen - seen[-1]  # What no price avoids must not drive it up.
    test = np.abs(expected - max(TESTED_ALERTS, budget * weeks)).argmin()
    surprise = (seen[test] + PRIOR_SURPRISE * PRIOR_ALERTS) / (expected[test] + PRIOR_ALERTS)
    fitted = np.interp(-budget, -expected * surprise / weeks, np.log(PRICES))
    trust = weeks / (weeks + PRIOR_WEEKS)
    price = float(f"{np.exp(trust * fitted + (1 - trust) * np.log(built_in)):.3g}")
    return Waiting(curves=fit_curves(ended, patience.curves), price=price)


def _is_humdrum(one: Ended, patience: Patience) -> bool:
    return one.seconds < patience.soonest and one.spell.stakes <= 1


def _precision(level: float, by_length: float, by_hour: float) -> Array:
    """The prior on a curve: neighbouring points move together."""
    lengths, hours = np.arange(LENGTH_KNOTS), np.arange(HOUR_KNOTS)
    apart = np.abs(hours[:, None] - hours)
    spread = np.zeros((LENGTH_KNOTS + HOUR_KNOTS,) * 2)
    spread[:LENGTH_KNOTS, :LENGTH_KNOTS] = level**2 + by_length**2 * 0.6 ** np.abs(lengths[:, None] - lengths)
    spread[LENGTH_KNOTS:, LENGTH_KNOTS:] = by_hour**2 * 0.4 ** np.minimum(apart, HOUR_KNOTS - apart)
    return np.asarray(np.linalg.inv(spread), dtype=np.float64)


def fit_curves(
    spells: Sequence[Ended],
    built_in: Mapping[str, Curve],
    spread: tuple[float, float, float] = SPREAD,
    sweeps: int = SWEEPS,
) -> dict[str, Curve]:
    """The most probable additions to the built-in curves: a Poisson regression with a row for each bin of a spell."""
    edges = np.array(EDGES)
    seconds = np.array([one.seconds for one in spells])
    owner, step = np.nonzero(seconds[:, None] > edges[:-1])
    ended = seconds[owner] <= edges[step + 1]
    exposure = np.log(np.minimum(seconds[owner], edges[step + 1]) / edges[step])
    design = _design(np.array([one.spell.hour for one in spells])[owner], step)
    members = defaultdict(list)
    for index, one in enumerate(spells):
        for trait in one.spell.traits:
            members[trait].append(index)
    rows = {trait: np.flatnonzero(np.isin(owner, members[trait])) for trait in members}
    blocks = {trait: design[rows[trait]] for trait in sorted(rows, key=lambda trait: (-len(rows[trait]), trait))}
    rate = np.zeros(len(owner))
    for trait, block in blocks.items():
        if trait in built_in:
            rate[rows[trait]] += block @ built_in[trait]
    precision = _precision(*spread)
    curves = {trait: np.zeros(design.shape[1]) for trait in blocks}
    for _ in range(sweeps):
        for trait, block in blocks.items():
            at = rows[trait]
            expected = exposure[at] * np.exp(rate[at])
            slope = block.T @ (ended[at] - expected) - precision @ curves[trait]
            change = np.linalg.solve((block.T * expected) @ block + precision, slope)
            change /= max(1.0, np.abs(change).max())
            curves[trait] += change
            rate[at] += block @ change
    return {trait: tuple(round(float(point), 2) + 0.0 for point in curve) for trait, curve in curves.items()}


def _design(hours: Array, step: NDArray[np.intp]) -> Array:
    middle, _, knot, part = np.array(BINS)[step].T
    hour_knot, hour_part = np.divmod((hours + middle) * HOUR_KNOTS / 24, 1)
    design, row = np.zeros((len(step), LENGTH_KNOTS + HOUR_KNOTS)), np.arange(len(step))
    design[row, knot.astype(int)] = 1 - part
    design[row, knot.astype(int) + 1] = part
    design[row, LENGTH_KNOTS + hour_knot.astype(int) % HOUR_KNOTS] = 1 - hour_part
    design[row, LENGTH_KNOTS + (hour_knot.astype(int) + 1) % HOUR_KNOTS] = hour_part
    return design
