from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.markov import ANOMALY_LABEL, plant_anomalies, simulate_like
from tests.hallwatch.activity.homes import FLAT, flat_log

DAY = 86_400
PLAN = Floorplan(sensors={"a": {}, "b": {}, "warmth": {"kind": "temperature"}})


def like(days=7, seed=0, incidents=False):
    return simulate_like(flat_log(), FLAT, days=days, seed=seed, incidents=incidents)


def runs_of_four(events):
    return [tuple(event[1:3] for event in events[at : at + 4]) for at in range(len(events) - 3)]


def test_each_reading_follows_three_that_it_really_followed_but_the_whole_is_new():
    real, made = set(runs_of_four(flat_log())), runs_of_four(like())
    assert sum(run in real for run in made) > 0.995 * len(made)
    assert made[:2000] != runs_of_four(flat_log())[:2000]


def test_the_pace_and_the_quiet_nights_are_kept():
    made = like(days=16)
    assert len(made) / 16 == pytest.approx(len(flat_log()) / 8, rel=0.25)
    hours = Counter(int(event.time % DAY // 3600) for event in made)
    assert hours[3] < hours[18] / 4


def test_one_day_makes_a_week_with_no_day_missing():
    day = [event for event in flat_log() if event.time < flat_log()[0].time + DAY]
    made = simulate_like(day, FLAT, days=7, seed=1)
    assert len(made) / 7 == pytest.approx(len(day), rel=0.3)


def test_a_door_closes_before_it_opens_again():
    states = [event.state for event in like(days=20) if event.sensor == "front_door"]
    assert len(states) > 20
    assert all(a != b for a, b in pairwise(states))


def test_the_seed_decides_the_log():
    assert like(2, seed=1) == like(2, seed=1) != like(2, seed=2)


def test_incidents_are_twenty_windows_a_week_that_keep_their_times():
    clean, planted = like(), like(incidents=True)
    assert [event.time for event in clean] == [event.time for event in planted]
    assert [event.activity for a, event in zip(clean, planted, strict=True) if a != event] == [ANOMALY_LABEL] * 20 * 30


def test_anomalies_leave_numeric_readings_alone_and_stop_when_the_log_is_full():
    events = [Event(time, *(("warmth", "20") if time % 3 else ("a", ON))) for time in range(600)]
    planted, spans = plant_anomalies(events, PLAN, count=50, seed=0)
    assert len(spans) == 2
    assert [e for e in planted if e.sensor == "warmth"] == [e for e in events if e.sensor == "warmth"]


@given(st.lists(st.tuples(st.integers(0, 5 * DAY), st.sampled_from("ab"), st.sampled_from([ON, OFF])), max_size=30))
def test_any_log_gives_an_ordered_log_of_the_right_length_or_a_refusal(readings):
    events = sorted(Event(*reading) for reading in readings)
    try:
        times = [event.time for event in simulate_like(events, PLAN, days=3, seed=0)]
    except InputError:
        assert len({event.time for event in events}) < 4
    else:
        assert times == sorted(times)
        assert times[0] == events[0].time
        assert times[-1] < times[0] + 3 * DAY
