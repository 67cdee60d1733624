from collections import Counter
from itertools import accumulate
from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.activity.features import (
    LONG_AGO_SECONDS,
    MEMORY_EVENTS,
    VisitWindow,
    capped,
    standard_features,
    standard_width,
)
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.schema import Floorplan

PLAN = Floorplan(
    timezone="Asia/Tokyo",
    sensors={
        "a": {"kind": "motion", "room": "kitchen"},
        "b": {"kind": "contact", "room": "kitchen"},
        "c": {"kind": "motion", "room": "hall"},
        "d": {"kind": "light", "room": "hall"},
    },
)
LOCATION = {"a": 0, "b": 0, "c": 2, "d": 2}


def table_one(events):
    """The window and sensor features of the last event, worked out from scratch."""
    window, now = events[-30:], events[-1].time
    counts = Counter(event.sensor for event in window)
    earlier = [Counter(event.sensor for event in events[:-back][-30:]) for back in (1, 2)]
    heard = {event.sensor: event.time for event in events}
    return [
        "abcd".index(window[-1].sensor),
        "abcd".index(window[0].sensor),
        now - window[0].time,
        *("abcd".index(max("abcd", key=before.__getitem__)) for before in earlier),
        LOCATION[window[-1].sensor],
        next((LOCATION[event.sensor] for event in reversed(events[-32:]) if event.sensor in "ac"), -1),
        -sum(count / 30 * log2(count / 30) for count in counts.values()),
        now - events[-2:][0].time,
        *(counts[name] for name in "abcd"),
        *(now - heard[name] if name in heard else LONG_AGO_SECONDS for name in "abcd"),
    ]


def last_features(events):
    return list(standard_features(events, PLAN))[-1][1]


def last_extras(events):
    window = VisitWindow(PLAN)
    for event in events:
        window.push(event)
    return window.extended(window.standard())[standard_width(4) :]


@given(st.lists(st.tuples(st.integers(0, 500), st.sampled_from("abcd")), min_size=1, max_size=80), st.integers(0, 40))
def test_the_sliding_window_equals_table_one_worked_out_from_scratch(steps, lead_in):
    steps = [(1, "b")] * lead_in + steps
    times = accumulate(gap for gap, _ in steps)
    events = [Event(float(time), sensor, ON) for time, (_, sensor) in zip(times, steps, strict=True)]
    assert last_features(events)[3:] == pytest.approx(table_one(events))


def test_timing_is_in_the_homes_zone():
    thursday_at_20_utc = 20 * 3600 + 61.0
    assert last_features([Event(thursday_at_20_utc, "a", ON)])[:3] == [4, 5, 5 * 3600 + 61]


def test_unknown_sensors_give_no_window():
    assert list(standard_features([Event(0, "stranger", ON)], PLAN)) == []


def test_nothing_older_than_the_memory_shows():
    events = [Event(0, "c", ON), *(Event(time + 1.0, "a", ON) for time in range(MEMORY_EVENTS))]
    assert last_features(events) == last_features(events[1:])


def test_capping_touches_only_the_times_since_each_sensor():
    features = last_features([Event(0, "a", ON), Event(500, "c", ON)])
    assert capped(features, 60) == [*features[:-4], 60, 60, 0, 60]


@pytest.mark.parametrize(("back_at", "length"), [(150, 150), (900, 0)])
def test_a_short_errand_continues_a_visit_and_a_long_one_ends_it(back_at, length):
    events = [Event(0, "a", ON), Event(5, "a", OFF), Event(100, "c", ON), Event(back_at, "b", ON)]
    assert last_extras(events)[3] == length


@pytest.mark.parametrize("state", ["unavailable", "nan", "inf", OFF])
def test_a_level_that_is_no_number_leaves_the_last_one_standing(state):
    assert last_extras([Event(0, "d", "41.5"), Event(1, "d", state)])[-1] == 41.5
