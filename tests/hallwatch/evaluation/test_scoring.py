import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.evaluation.baselines import EPISODE_SECONDS, run_baselines, threshold
from hallwatch.evaluation.planting import plant
from hallwatch.evaluation.scoring import Ring, judge, score
from hallwatch.simulation.walking import Incident
from tests.hallwatch.evaluation.homes import flat

INCIDENT = Incident(start=6000, end=9000, deadline=9600, sensor="hall")


@pytest.mark.parametrize(
    ("rings", "untouched", "minutes"),
    [
        ([Ring(9600, "overstay"), Ring(6600, "pacing")], [], 10),
        ([Ring(9600, "overstay")], [], 60),
        ([Ring(5999, "overstay"), Ring(9601, "overstay")], [], None),
        ([Ring(6600, "overstay")], [Ring(6630, "overstay")], None),
        ([Ring(6600, "overstay")], [Ring(6600, "pacing"), Ring(9000, "overstay")], 10),
    ],
)
def test_only_a_timely_alert_that_the_untouched_days_lack_is_a_catch(rings, untouched, minutes):
    assert judge("overstay", INCIDENT, rings, untouched).minutes == minutes


def test_the_mean_weighs_each_kind_alike():
    caught, missed = judge("a", INCIDENT, [Ring(6600, "x")], []), judge("b", INCIDENT, [], [])
    result = score("method", 1, 3, 2.0, [caught, missed, missed, missed])
    assert (result.mean_caught, result.false_per_week) == (0.5, 1.5)
    assert [kind.median_minutes for kind in result.kinds] == [10, None]


@given(st.lists(st.integers(0, 20), min_size=1), st.integers(0, 3))
def test_a_threshold_is_the_lowest_before_too_many_alerts(values, allowed):
    samples = [(at * EPISODE_SECONDS, value) for at, value in enumerate(values)]

    def alerts(limit):
        return sum(value > limit and (at == 0 or values[at - 1] <= limit) for at, value in enumerate(values))

    limit = threshold(samples, allowed)
    assert all(alerts(higher) <= allowed for higher in range(int(limit), 21))
    assert limit == min(values) or values.count(limit) > 1 or alerts(limit - 1) > allowed


def test_each_baseline_catches_what_it_is_made_for_within_its_false_alerts():
    home, split = flat()
    plantings = [plant(home, split, kind) for kind in ("collapse", "scramble")]
    still, markov, forest = scores = run_baselines(split, home.plan, plantings, [2.0])
    assert all(result.false_per_week <= 2 for result in scores)
    assert [kind.share > 0.5 for kind in still.kinds] == [True, False]
    assert [kind.share > 0.5 for kind in markov.kinds] == [False, True]
    assert forest.kinds[0].caught == 0
