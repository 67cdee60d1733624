"""Slow changes in a daily measure: the last ten measured days against those before, by a rank-sum test (Wilcoxon)."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import sqrt
from statistics import correlation, fmean
from typing import Literal

from hallwatch.days import length_text
from hallwatch.floorplan.section import Section

Measure = Literal["night_toilet_visits", "outings", "minutes_in_bed"]

RECENT_DAYS = 10
"""Long enough that a bad weekend is no trend. As many earlier days are needed to compare with."""

MIN_Z = 3.0
"""Standard deviations. Three measures are tested every day, so the usual 2 would find a trend most weeks."""

MIN_CHANGES: dict[Measure, float] = {"night_toilet_visits": 0.75, "outings": 0.5, "minutes_in_bed": 45.0}
"""A smaller change in the daily mean isn't worth a carer's attention, however sure it is."""


class Trend(Section):
    """A measure's daily mean, before and in the recent days."""

    measure: Measure
    before: float
    recently: float

    @property
    def text(self) -> str:
        way = "up" if self.recently > self.before else "down"
        if self.measure == "minutes_in_bed":
            return f"Time in bed is {way} lately, from {length_text(self.before)} to {length_text(self.recently)}."
        what, unit = ("Outings", "day") if self.measure == "outings" else ("Night visits to the toilet", "night")
        return f"{what} are {way} lately, from {self.before:.1f} to {self.recently:.1f} a {unit}."


def find_trend(measure: Measure, values: Sequence[float]) -> Trend | None:
    """`values` are the measured days, oldest first."""
    before, recent = values[:-RECENT_DAYS], values[-RECENT_DAYS:]
    if len(before) < RECENT_DAYS or abs(change := fmean(recent) - fmean(before)) < MIN_CHANGES[measure]:
        return None
    ordered = sorted(values)
    ranks = [bisect_left(ordered, value) + bisect_right(ordered, value) for value in values]
    z = correlation(ranks, [0] * len(before) + [1] * len(recent)) * sqrt(len(values) - 1)
    if abs(z) < MIN_Z or z * change < 0:
        return None
    return Trend(measure=measure, before=round(fmean(before), 2), recently=round(fmean(recent), 2))
