"""Guards the figures of the long-lie trial and its companions in docs/evidence/accuracy.md."""

from statistics import fmean

import pytest

from benchmarks import dead_sensors, whereabouts
from benchmarks.labelled_homes import load_labelled
from benchmarks.long_lie import Conditions, try_home
from benchmarks.real_homes import find_homes, load_home
from hallwatch.evaluation.long_lie import typical_minutes

pytestmark = pytest.mark.realdata


def trial(data, homes, **conditions):
    """The homes' false alerts a week, and all their delays."""
    results = [
        try_home(load_home(path), Conditions(rounds=3, **conditions)) for path in find_homes(data, [homes]).values()
    ]
    return [result.false_per_week for result in results], [delay for result in results for delay in result.delays]


@pytest.mark.parametrize(
    ("homes", "conditions", "false", "worst_home", "typical"),
    [
        ("tihm:held-out", {}, 1.25, 1.6, 140),
        ("tihm:held-out", {"held_pirs": True}, 1.2, 1.6, 145),
        ("tihm:held-out", {"outages": True}, 1.35, 1.7, 147),
        ("tihm:held-out", {"cat": True}, 2.2, 4.0, 230),
        ("casas-flat", {}, 0.55, 0.55, 104),
    ],
)
def test_the_typical_delay_and_its_price_in_false_alerts(real_data, homes, conditions, false, worst_home, typical):
    rates, delays = trial(real_data, homes, **conditions)
    assert fmean(rates) <= false
    assert max(rates) <= worst_home
    assert typical_minutes(delays) <= typical


@pytest.mark.parametrize(
    ("home", "stated", "in_or_out", "in_bed"),
    [("casas-flat", False, 0.96, 0.97), ("kasteren-b", True, 0.905, 0.94), ("kasteren-c", True, 0.925, 0.97)],
)
def test_the_belief_agrees_with_the_labels(real_data, home, stated, in_or_out, in_bed):
    out, bed = whereabouts.try_home(load_labelled(real_data, home, stated=stated), "as it happens")
    assert out.right >= in_or_out
    assert bed.right >= in_bed


def test_a_dead_sensor_causes_few_care_alerts_before_it_is_named(real_data):
    deaths = [death for path in find_homes(real_data, ["tihm"]).values() for death in dead_sensors.try_home(path)]
    assert len(deaths) > 50
    assert max(len(death.caused) for death in deaths) <= 5
    assert sum(len(death.caused) > 2 for death in deaths) <= 4
