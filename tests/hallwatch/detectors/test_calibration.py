from math import exp, log
from random import Random
from statistics import fmean

import pytest

from hallwatch.detectors.base import Sample
from hallwatch.detectors.calibration import BUILT_IN_BUDGET, Tail, peaks, tail_limit
from hallwatch.detectors.hazard.fit import Ended, learn_curves, learn_ladder
from hallwatch.detectors.hazard.model import EDGES, FLAT, Curves, Spell, price_for

PRIOR = Tail(limit=log(50 / BUILT_IN_BUDGET), scale=1, floor=0)


@pytest.mark.parametrize("budget", [0.05, 0.3, 3])
def test_a_limit_from_three_weeks_is_passed_about_as_often_as_budgeted(budget):
    rng = Random(0)
    limits = [tail_limit([rng.expovariate(1) for _ in range(150)], 3, budget, PRIOR) for _ in range(300)]
    assert 0.5 * budget < fmean(50 * exp(-limit) for limit in limits) < 1.3 * budget


def test_one_wild_day_hardly_moves_a_limit():
    rng = Random(1)
    scores = [rng.expovariate(1) for _ in range(150)]
    assert tail_limit([*scores, 1000], 3, 0.1, PRIOR) < tail_limit(scores, 3, 0.1, PRIOR) + 1


def test_the_built_in_limit_gives_way_as_history_grows():
    limits = [tail_limit([], weeks, BUILT_IN_BUDGET, Tail(10, 1, 2)) for weeks in (0, 0.5, 1, 3, 12)]
    assert limits == sorted(limits, reverse=True)
    assert (limits[0], round(limits[-1])) == (10, 2)


def test_scores_close_together_are_one_peak():
    assert peaks([Sample(0, "", 1), Sample(60, "", 5), Sample(120, "", 2), Sample(9000, "", 3)]) == [5, 3]


@pytest.mark.parametrize("budget", [0.5, 5])
def test_waits_are_learned_by_place_and_pass_the_limit_about_as_often_as_budgeted(budget):
    rng, scales = Random(2), {"hall": 150, "sofa": 900}
    blank = Curves(priors={"any": FLAT}, doubt=0, soonest=240, grave=18_000)

    def draw(weeks):
        places = rng.choices(list(scales), k=700 * weeks)
        return [
            Ended(
                n * 864,
                Spell((("any", 1.0), (place, 1.0)), n * 0.24 % 24),
                EDGES[0] + rng.expovariate(1 / scales[place]),
            )
            for n, place in enumerate(places)
        ]

    curves, tried = learn_curves(draw(3), blank)
    price = price_for(budget, learn_ladder([tried], 3, 3000))
    limit = {(p, h): curves.limit(Spell((("any", 1.0), (p, 1.0)), h), price).seconds for p in scales for h in range(24)}
    assert limit["hall", 12] < limit["sofa", 12] / 2
    assert (
        sum(one.seconds > limit[one.spell.traits[1][0], int(one.spell.hour)] for one in draw(40)) / 40 <= 1.2 * budget
    )
