"""From the scores of a few ordinary weeks to the score that is passed only so many times a week.

The maximum of three weeks is a poor limit: it is one draw, and one bad day sets it. Instead the highest peaks are taken
to exceed a threshold u by exponential amounts (peaks over threshold), whose scale σ has a prior. With k peaks in w
weeks, and n counting those peaks and the prior's, the predictive limit for a budget of b a week is

    u + σ n ((k / (w b)) ^ (1 / n) − 1)
"""

from collections.abc import Iterable
from math import log
from typing import NamedTuple

from hallwatch.detectors.base import Sample
from hallwatch.units import HOUR

PEAKS_PER_WEEK = 4.0
"""How much of the tail is fitted."""

PRIOR_PEAKS = 6.0
"""The built-in scale counts for this many peaks."""

PRIOR_WEEKS = 0.3
"""The built-in limit counts for this much history."""

MAX_EXCESS = 3.0
"""In typical excesses. A peak beyond this may be a real incident that nobody confirmed, and is cut down to it."""

BUILT_IN_BUDGET = 0.1
"""The false alerts a week that a built-in limit is meant for."""

SAME_PEAK_SECONDS = HOUR
"""Scores this close together are one episode, which would be one alert."""


class Tail(NamedTuple):
    """What is expected of a score in a home not yet seen."""

    limit: float
    """Cautious: few homes pass it more often than `BUILT_IN_BUDGET`."""
    scale: float
    """The rise that makes a score e times rarer."""
    floor: float
    """However calm a home has been, a lower score is no reason to ring."""


def peaks(samples: Iterable[Sample]) -> list[float]:
    """The highest value of each episode, for samples in time order."""
    found: list[Sample] = []
    for sample in samples:
        if not found or sample.time - found[-1].time > SAME_PEAK_SECONDS:
            found.append(sample)
        elif sample.value > found[-1].value:
            found[-1] = sample
    return [sample.value for sample in found]


def tail_limit(values: Iterable[float], weeks: float, budget: float, prior: Tail) -> float:
    """The limit that independent `values`, seen in `weeks`, would pass `budget` times a week."""
    built_in = prior.limit + prior.scale * log(BUILT_IN_BUDGET / budget)
    count = round(weeks * max(PEAKS_PER_WEEK, 2 * budget))
    highest = sorted(values, reverse=True)[: count + 1]
    highest = [value for value in highest if value > prior.floor] + [prior.floor]
    del highest[count + 1 :]
    fitted = prior.floor
    if len(highest) > 1:
        threshold = highest.pop()
        excesses = [value - threshold for value in highest]
        most = MAX_EXCESS * max(prior.scale, excesses[len(excesses) // 2])
        evidence = len(excesses) + PRIOR_PEAKS
        scale = (sum(min(excess, most) for excess in excesses) + PRIOR_PEAKS * prior.scale) / evidence
        fitted = threshold + scale * evidence * ((len(excesses) / weeks / budget) ** (1 / evidence) - 1)
    trust = weeks**2 / (weeks**2 + PRIOR_WEEKS) if count else 0.0
    return round(max(prior.floor, trust * fitted + (1 - trust) * built_in), 2)
