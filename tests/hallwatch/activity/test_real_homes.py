import pytest

from benchmarks.entries import cross_validate_entries, try_back_door
from benchmarks.recognition import across, commonest, in_common, later_days
from benchmarks.security import load_flat, measure, synthetic_weeks
from hallwatch.activity.learning import learn_activities
from hallwatch.logs.reading import read_log
from tests.hallwatch.activity.homes import FLAT, flat_log

pytestmark = pytest.mark.realdata


@pytest.fixture(scope="module")
def flat(real_data):
    return load_flat(real_data)


def test_recognition_on_later_days_beats_the_papers_features(flat):
    """Those give 0.75 and 0.64. The aim of 0.82 accuracy is not met: see docs/evidence/activity-aware-security.md."""
    accuracy, macro_f1 = later_days(*flat)
    assert accuracy > 0.77
    assert macro_f1 >= 0.70


def test_a_model_of_a_simulated_flat_says_something_true_of_a_real_one(flat):
    events, plan, cut = flat
    real = in_common(events[cut:])
    assert across((in_common(flat_log(14)), FLAT), (real, plan))[1] > 3 * commonest(real)[1]


def test_the_isolation_forest_finds_the_anomalies_of_a_synthetic_week(flat):
    events, plan, cut = flat
    (week,) = synthetic_weeks(events[cut:], plan, 1)
    rates = measure(week, learn_activities(events[:5000], plan), plan, ["f.standard"])["f.standard"]
    assert rates.caught[0] >= 0.95
    assert rates.false[0] < 0.003, "the threshold aims at 0.001, and one week holds only a few odd spells"


def test_entry_watch_catches_searches_and_leaves_real_entries_alone(flat):
    result = cross_validate_entries(*flat[:2])
    assert result.entries == 132
    assert result.false_entries + result.false_elsewhere <= 2
    assert result.delays["Planted: groceries"] == []
    assert len(result.delays["Planted: search, every cupboard"]) >= 0.95 * 132


def test_entry_watch_catches_a_rarely_used_back_door(real_data):
    result = try_back_door(read_log(next((real_data / "tihm").glob("e4959*"))).events)
    assert result.doors_caught >= 0.95 * result.planted > 0
    assert result.false == 0
