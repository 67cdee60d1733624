"""Guards what check-ins and a bed mat gain in real homes."""

from statistics import fmean

import pytest

from benchmarks.bed_mat import try_mat
from benchmarks.long_lie import Conditions, try_home
from benchmarks.real_homes import find_homes, load_home
from hallwatch.evaluation.long_lie import minutes_within, typical_minutes

pytestmark = pytest.mark.realdata


def test_check_ins_meet_their_targets_in_the_homes_that_they_were_tuned_on(real_data):
    homes = [
        try_home(load_home(path), Conditions(answers=0.9)) for path in find_homes(real_data, ["tihm:tuning"]).values()
    ]
    assert typical_minutes(delay for home in homes for delay in home.delays) <= 70
    assert fmean(home.false_per_week for home in homes) <= 1
    assert fmean(len(home.questions) / home.weeks for home in homes) <= 7
    assert fmean(len(home.night_questions) / home.weeks for home in homes) <= 1


@pytest.mark.parametrize("names", [["casas-flat"], ["kasteren-b", "kasteren-c"]])
def test_a_fall_on_a_night_trip_is_reported_in_45_minutes_with_a_mat(real_data, names):
    delays = [delay for name in names for delay in try_mat(real_data, name).delays if delay.case == "night"]
    assert minutes_within(delays, 0.5) <= 45
