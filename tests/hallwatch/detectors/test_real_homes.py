"""Guards the figures in docs/evidence/accuracy.md."""

from argparse import Namespace
from statistics import fmean

import pytest

from benchmarks.trial import find_homes, try_home
from hallwatch.engine import detect
from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.scoring import tally
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.reading import read_log
from hallwatch.training import train

pytestmark = pytest.mark.realdata


def trial(data, homes, train_days=21, kinds=tuple(KINDS), rounds=1):
    options = Namespace(
        train_days=train_days,
        kinds=kinds,
        alerts_per_week=1.0,
        seed=0,
        rounds=rounds,
        baselines=False,
        add=[],
        without=[],
    )
    return [try_home(path, options) for path in find_homes(data, [homes]).values()]


def caught(tested, kind):
    return fmean(score.share for home in tested for score in home.trial.score.kinds if score.kind == kind)


def collapse_minutes(tested):
    return tally([one for home in tested for one in home.trial.outcomes if one.kind == "collapse"])[0].median_minutes


def test_the_homes_with_slow_sensors_meet_their_targets(real_data):
    tested = trial(real_data, "tihm", rounds=2)
    false = [home.trial.score.false_per_week for home in tested]
    assert fmean(false) <= 1
    assert max(false) <= 2.5
    assert fmean(home.system_per_week for home in tested) < 0.5
    assert fmean(home.trial.score.mean_caught for home in tested) >= 0.75
    assert caught(tested, "collapse") >= 0.75
    assert collapse_minutes(tested) <= 135
    assert caught(tested, "night collapse") >= 0.58
    assert caught(tested, "overstay") >= 0.93


def test_the_flat_with_fast_sensors_meets_its_targets(real_data):
    tested = trial(real_data, "casas-flat", rounds=2)
    assert tested[0].trial.score.false_alerts <= 3
    assert tested[0].trial.score.mean_caught >= 0.83
    assert caught(tested, "night collapse") >= 0.85
    assert caught(tested, "overstay") >= 0.95
    assert caught(tested, "collapse") >= 0.9
    assert collapse_minutes(tested) <= 95


@pytest.mark.parametrize("days", [0, 10])
def test_with_little_or_no_history_a_home_is_already_protected(real_data, days):
    tested = trial(real_data, "tihm", days, ["collapse"])
    assert fmean(home.trial.score.false_per_week for home in tested) <= 2
    assert caught(tested, "collapse") >= 0.5


@pytest.mark.parametrize("learn", [False, True])
def test_a_real_absence_with_stray_triggers_is_one_calm_alert(real_data, learn):
    events = read_log(real_data / "casas-absence").events
    model = train(events * learn, Floorplan(sensors=sorted({event.sensor for event in events})), alerts_only=True)
    assert [(alert.kind, alert.severity) for alert in detect(events, model)] == [("long_absence", "medium")]
