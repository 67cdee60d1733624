from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.runtime.clock import SETTLE_SECONDS, ForwardClock, Schedule, date_of
from tests.clock import FakeClock


def test_a_schedule_of_slow_work_gives_way_and_leaves_no_site_out():
    clock, sites, calls = FakeClock(), {f"site{number}" for number in range(50)}, []
    schedule = Schedule(clock, 1.0)
    first = list(schedule.due(sites))
    clock.advance(1)
    while schedule.behind or not calls:
        calls.append([])
        for site in schedule.due(sites):
            calls[-1].append(site)
            clock.advance(0.003)
    assert max(map(len, calls)) == 2
    assert sorted(first + [site for call in calls for site in call]) == sorted(sites)


def test_a_schedule_spreads_a_thousand_sites_evenly_over_ten_seconds():
    clock, sites, seconds = FakeClock(), {f"site{number}" for number in range(1000)}, []
    schedule = Schedule(clock, 1.0)
    for second in range(10):
        seconds.append(list(schedule.due(sites)))
        clock.advance(1 if second else 1.995)
    assert sorted(site for due in seconds for site in due) == sorted(sites)
    assert max(map(len, seconds)) <= 200


@given(st.lists(st.tuples(st.floats(0, 100), st.sampled_from([0, 0, -1e8, -3600, -20, 20, 1e8])), max_size=30))
def test_the_wall_follows_only_a_step_that_lasts_and_a_forward_clock_never_loses_time(moments):
    clock = FakeClock()
    forward = ForwardClock(clock)
    for seconds, step in moments:
        before = forward.wall()
        clock.advance(seconds)
        clock.step(step)
        assert forward.wall() >= max(before + seconds, clock.wall()) - 0.001
    clock.wall()
    clock.advance(SETTLE_SECONDS + 1)
    steady = clock.wall()
    assert steady == pytest.approx(clock.machine(), abs=0.001, rel=0)
    clock.step(3600)
    assert clock.wall() == pytest.approx(steady, abs=0.001, rel=0)


@pytest.mark.parametrize(
    ("given_time", "meant"),
    [
        ("2026-01-01T00:00:00Z", 1_767_225_600),
        ("2026-01-01 01:00:00", 1_767_225_600),
        (1_767_225_600_500, 1_767_225_600.5),
        ("1767225600", 1_767_225_600),
        *((undated, None) for undated in (None, 0, 86_400.5, -1e12, 1e300, "soon", "2000-01-01T00:00:09Z", {})),
        ("0001-01-01T00:00:00", None),
    ],
)
def test_a_devices_time_is_a_date_in_the_homes_zone_or_nothing(given_time, meant):
    assert date_of(given_time, ZoneInfo("Europe/Paris")) == meant
