from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.events import ON, Event
from hallwatch.routines.learning import learn_routines
from hallwatch.routines.summary import DailySummary, find_trend, summarise_day, summary_span
from tests.hallwatch.routines.days import PLAN, days, on, one_day

MODEL = learn_routines(days(range(14)), PLAN)
BREAKFAST = "Morning kitchen visit"
START, END = summary_span(on(20), PLAN.zone)


def summary(events, earlier=()):
    return summarise_day(on(20), events, PLAN, MODEL, earlier)


def lived(**habits):
    return one_day(19) + one_day(20, **habits) + one_day(21)


def history(visits):
    return [DailySummary(day=on(19 - ago), text="", night_toilet_visits=n) for ago, n in enumerate(reversed(visits))]


def test_an_ordinary_day_has_every_routine_and_its_measures():
    day = summary(lived(trips=2))
    assert len(day.done) == len(MODEL.routines)
    assert (day.night_toilet_visits, day.outings) == (2, 1)
    assert day.minutes_in_bed == pytest.approx(8.5 * 60, abs=25)
    assert "Up for the toilet twice" in day.text


def test_a_skipped_breakfast_is_missed():
    day = summary(lived(breakfast=None))
    assert BREAKFAST in day.missed
    assert f"Missed: {BREAKFAST}" in day.text


@pytest.mark.parametrize(
    ("habits", "how"),
    [
        ({"breakfast": 600}, "instead of about 0"),
        ({"cooking": 90}, "1 h 30 min instead of about 20 min"),
        ({"fridge": False}, "without fridge"),
        ({"cooking": 1, "fridge": False}, "only for a moment"),
    ],
)
def test_a_routine_done_differently_says_how(habits, how):
    assert how in dict(tuple(dict(d).values()) for d in summary(lived(**habits)).different)[BREAKFAST]


@pytest.mark.parametrize("events", [[], [Event(START + hour * 3600, "sofa", ON) for hour in range(0, 36, 3)]])
def test_no_data_or_stray_triggers_miss_nothing_and_measure_nothing(events):
    day = summary(events, history([0] * 15 + [3] * 10))
    assert not day.at_home
    assert (day.missed, day.trends, day.outings, day.minutes_in_bed) == ((), (), None, None)


def test_a_morning_without_readings_is_unseen_rather_than_missed():
    day = summary([event for event in lived() if not START + 4 * 3600 < event.time < START + 12 * 3600])
    assert BREAKFAST in day.unseen
    assert not day.missed


def test_a_night_away_is_no_night_in_bed():
    left = START + 20 * 3600
    events = [event for event in lived() if event.time < left] + [Event(left, "door", ON)]
    day = summary([*events, Event(END - 7200, "door", ON), Event(END - 7190, "hall", ON)])
    assert (day.minutes_in_bed, day.night_toilet_visits, day.missed) == (None, None, ())


def test_staying_in_bed_past_noon_is_said():
    events = one_day(19) + one_day(20) + [Event(END - hours * 3600, "bed", ON) for hours in (4, 2, 1)]
    events += [Event(END - 3500 + 30 * n, "bed", ON) for n in range(5)]
    assert "Still in the bedroom at noon" in summary(events).text


def test_more_night_visits_for_ten_nights_are_a_trend():
    day = summary(lived(trips=3), history([1, 0] * 10 + [3] * 9)[::-1])
    assert [(t.measure, t.before, t.recently) for t in day.trends] == [("night_toilet_visits", 0.5, 3)]
    assert "Night visits to the toilet are up lately, from 0.5 to 3.0 a night." in day.text


def test_two_bad_nights_or_unmeasured_ones_are_no_trend():
    assert not summary(lived(trips=4), history([1] * 30 + [6])).trends
    assert not summary(lived(trips=1), history([1] * 20 + [None] * 12)).trends


def test_steady_noise_rarely_makes_a_trend_and_a_slow_drift_mostly_does():
    draw = Random(1)

    def share(drift):
        series = ([draw.gauss(480 + drift * day, 45) for day in range(42)] for _ in range(400))
        return sum(find_trend("minutes_in_bed", values) is not None for values in series) / 400

    assert share(0) < 0.01
    assert share(4) > 0.7


@given(st.lists(st.tuples(st.floats(START - 9000, END + 9000), st.sampled_from([*PLAN.sensors, "new"])), max_size=80))
def test_any_events_put_each_routine_in_exactly_one_list(readings):
    day = summary(sorted(Event(time, sensor, ON) for time, sensor in readings))
    listed = [*day.done, *day.missed, *day.unseen, *(change.routine for change in day.different)]
    assert sorted(listed) == sorted(routine.name for routine in MODEL.routines)
    assert DailySummary.model_validate_json(day.model_dump_json()) == day
