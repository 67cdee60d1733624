from services.runtime.clock import Schedule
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
