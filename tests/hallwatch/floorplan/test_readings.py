import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.events import Event
from hallwatch.floorplan.kinds import EVIDENCE
from hallwatch.floorplan.readings import interpret
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.trajectory.tracker import Tracker

NOON = 1_735_732_800.0  # 2025-01-01 12:00 UTC


def read(kind, *states, every=10.0, **more):
    events = [Event(NOON + every * n, "s", str(state)) for n, state in enumerate(states)]
    return [event.state for event in interpret(events, {"s": Sensor(kind=kind, **more)})]


def test_a_kettle_is_one_use_however_often_its_plug_reports():
    assert read("appliance", *[0.3, 0.4] * 50, *range(1990, 2010), *[0.3, 0.4] * 50) == ["ON", "OFF"]


def test_an_ovens_thermostat_is_no_new_use():
    assert read("cooker", *[2000, 40] * 3, every=400) == ["ON", "OFF", "RESUMED", "OFF", "RESUMED", "OFF"]
    assert read("cooker", "ON", "OFF", "ON", every=400) == ["ON", "OFF", "RESUMED"]
    assert read("cooker", 2000, 0, 2000, every=3600) == ["ON", "OFF", "ON"]


def test_a_flush_that_never_says_off_counts_each_time():
    assert read("flush", "ON", "ON", every=600) == ["ON", "ON"]


def test_on_above_sets_a_meters_or_a_mats_threshold():
    assert read("appliance", 0.001, 2.0, 0.001, on_above=0.1) == ["ON", "OFF"]
    assert read("bed", 4, 61, 62, 5, on_above=30) == ["ON", "OFF"]


def test_a_chatty_number_is_thinned_but_no_real_change_is_lost():
    assert len(read("other", *[60.1, 60.4] * 180)) == 12
    assert read("temperature", 20, 20.1, 20, 19, 19.1) == ["20", "19"]


@pytest.mark.parametrize(
    ("kind", "states", "meant"),
    [
        ("sos", ["emergency", "single", "release", "1"], ["ON", "ON", "OFF", "ON"]),
        ("sos", ["2024-12-25T08:00:00.000+00:00", "2025-01-01T12:00:09.500+00:00"], ["ON"]),
        ("fall", ["none", "maybe_fall", "fall", "sitting", "fall_alarm"], ["OFF", "OFF", "ON", "OFF", "ON"]),
        ("smoke", [0, 1, 0, 12], ["ON", "OFF"]),
        ("presence", ["static", "large", "none"], ["ON", "ON", "OFF"]),
        ("motion", ["static", "large", "none"], ["OFF", "ON", "OFF"]),
    ],
)
def test_a_devices_own_words_become_on_and_off(kind, states, meant):
    assert read(kind, *states) == meant


STATES = st.sampled_from(["ON", "OFF", "0", "1", "30", "2000", "20.5", "single", "fall", "static"])


@given(st.sampled_from(sorted(EVIDENCE)), st.lists(st.tuples(st.integers(0, 9000), STATES), max_size=20))
def test_a_log_a_live_home_and_its_journal_are_read_alike(kind, readings):
    plan = Floorplan(sensors={"s": Sensor(kind=kind)})
    events = [Event(NOON + time, "s", state) for time, state in sorted(readings)]
    tracker, journal = Tracker(plan, "", {}), interpret(events, plan.sensors)
    assert [Event(*step[1:4]) for event in events for step in tracker.handle(event)] == journal
    assert interpret(journal, plan.sensors) == journal
