"""The belief with hindsight, and that everything which reads it agrees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.days import Day
from hallwatch.evaluation.replay import Replay
from hallwatch.events import ON, Event
from hallwatch.home.episodes import episodes
from hallwatch.home.layout import Layout
from hallwatch.routines.summary import summarise_day
from hallwatch.training import train
from services.gateway.timeline import draw_day
from tests.hallwatch.routines.days import PLAN, days, on, one_day

DAY = Day(on(20), PLAN.zone)


def at(*steps):
    return [Event(DAY.instant(minute), sensor, ON) for minute, sensor in steps]


def played(events, until=36 * 60):
    return episodes(sorted(events), Layout(PLAN), DAY.between(-720, until))


def without(events, start, end):
    return [event for event in events if not DAY.instant(start) <= event.time <= DAY.instant(end)]


@pytest.mark.parametrize("trips", [1, 9, 17, 24])
@pytest.mark.parametrize("route", [("bed", "hall", "bath", "hall", "bed"), ("hall", "bath", "hall", "bed")])
def test_every_toilet_trip_counts_and_many_do_not_end_the_night(trips, route):
    starts = [1390 + (trip + 0.5) * 430 / trips for trip in range(trips)]
    extra = at(*((start + step / 2, sensor) for start in starts for step, sensor in enumerate(route)))
    events = sorted(days(range(19, 22), trips=0) + extra)
    assert summarise_day(on(20), events, PLAN, None, ()).night_toilet_visits == trips
    night = played(events).night(DAY)
    assert (DAY.minutes(night.start), DAY.minutes(night.end)) == pytest.approx((1350, 1860), abs=12)


@pytest.mark.parametrize("lag", [5, 30, 60])
def test_the_door_then_the_hall_and_three_silent_hours_are_an_outing_everywhere(lag):
    model = train([], PLAN)
    outing = at((599, "hall"), (600, "door"), (600 + lag / 60, "hall"), (780, "door"), (780.3, "hall"))
    events = sorted(without(days(range(20, 22), out=False), 599, 781) + outing)
    replay = Replay(model)
    alerts = list(replay.read([event for event in events if event.time < DAY.instant(770)], DAY.instant(770)))
    alerts += replay.monitor.advance(DAY.instant(770))
    assert (replay.monitor.situation().person, [alert for alert in alerts if alert.severity == "critical"]) == (
        "out",
        [],
    )
    assert summarise_day(on(20), events, model.floorplan, None, (), model.detectors.habits).outings == 1
    for until in (770, 2000):
        past = episodes(events, Layout(model.floorplan, model.detectors.habits), DAY.between(-720, until))
        assert [(it.start, it.end) for it in draw_day(DAY, past, ()).rooms if not it.room] == [(605, min(until, 780))]


def test_somebody_who_wakes_in_bed_after_the_carer_left_was_not_out():
    events = without(days(range(19, 22), trips=0, out=False), 1320, 1845) + at((1320, "hall"), (1320.2, "door"))
    past = played(events)
    assert past.outings == []
    assert past.night(DAY).seconds_in_bed > 8 * 3600


def test_a_door_on_somebody_sitting_still_and_a_bustle_until_the_next_is_a_likely_visit():
    bustle = [(minute + 0.5, ("hall", "stove", "sofa")[minute % 3]) for minute in range(600, 644)]
    events = without(one_day(20), 585, 645) + at((600, "door"), *bustle, (645, "door"))
    ((start, end, chance),) = played(events).visits
    assert (DAY.minutes(start), DAY.minutes(end), chance > 0.8) == (600, 645, True)


def test_an_outing_and_a_trip_to_the_bins_are_no_visit():
    bins = at((600, "hall"), (600.2, "door"), (604, "door"), (604.2, "hall"))
    assert played(without(one_day(20), 600, 605) + bins).visits == []


def test_hours_of_silence_in_a_day_room_are_a_gap_and_no_stay():
    past = played(without(days(range(19, 22), out=False), 600, 960))
    assert [round((end - start) / 3600) for start, end in past.gaps] == [6]
    assert max(stay.end - stay.start for stay in past.stays(*DAY.between(420, 1000))) < 6 * 3600


@given(st.lists(st.tuples(st.floats(-800, 2300), st.sampled_from([*PLAN.sensors, "new"])), max_size=60))
def test_nobody_is_in_two_places_at_once(steps):
    past = played(at(*steps))
    edges = [edge for span in sorted([*past.outings, *(step[:2] for step in past.steps)]) for edge in span]
    assert edges == sorted(edges)
    assert all(0 < visit.chance < 1 for visit in past.visits)
