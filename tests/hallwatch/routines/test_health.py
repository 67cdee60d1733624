from random import Random

import pytest

from benchmarks.health_changes import score, trials_of
from hallwatch.routines.summary import DailySummary, summarise_day, with_changes
from tests.hallwatch.routines.days import PLAN, days, on

USUAL = {"night_toilet_visits": 2, "movement": 12, "kitchen_minutes": 60, "minutes_out": 120, "walk_seconds": 8}


def lived(changed, last=20, usual_days=14):
    """Each day's changes, where the measures are `changed` from `usual_days` on."""
    draw, done = Random(1), []
    for number in range(last):
        means = USUAL | (changed if number >= usual_days else {})
        drawn = {name: mean and round(mean * draw.uniform(0.9, 1.1)) for name, mean in means.items()}
        done.append(with_changes(DailySummary(day=on(number), text="", **drawn), done))
    return [(number, change.kind) for number, day in enumerate(done) for change in day.changes]


@pytest.mark.parametrize(
    ("changed", "kind"),
    [
        ({"night_toilet_visits": 4}, "more_toilet_trips"),
        ({"movement": 6}, "less_active"),
        ({"movement": 24}, "restless"),
        ({"kitchen_minutes": 15}, "less_kitchen"),
        ({"minutes_out": 0}, "less_going_out"),
        ({"walk_seconds": 12}, "slower_walk"),
    ],
)
def test_each_change_is_told_once_within_three_days(changed, kind):
    ((day, told),) = lived(changed)
    assert (told, 14 <= day <= 16) == (kind, True)


def test_even_weeks_unmeasured_days_and_a_short_history_tell_of_nothing():
    assert not lived({}, last=90)
    assert not lived(dict.fromkeys(USUAL))
    assert not lived({"night_toilet_visits": 9}, last=8, usual_days=5)


def test_three_nights_with_eight_extra_trips_are_named_first_in_the_summary():
    events, done = days(range(14)), []
    for number in (14, 15, 16):
        trip = [event for event in days([number]) if event.sensor in ("bed", "hall", "bath")][-5:]
        shifts = [extra * 1800 for extra in range(1, 9)]
        events += sorted(days([number]) + [it._replace(time=it.time + shift) for shift in shifts for it in trip])
    events += days([17])
    for number in range(17):
        done.append(summarise_day(on(number), events, PLAN, None, done))
    assert [number for number, day in enumerate(done) if day.changes] == [15]
    assert done[15].text.startswith("More trips to the toilet over 2 nights: 9.0 a night; usually 1.0 a night.")


@pytest.mark.realdata
def test_changes_planted_in_homes_not_tuned_on_are_told_as_often_as_published(real_data):
    """Each floor is two cases under the figure in docs/evidence/accuracy.md."""
    found = score(list(trials_of(real_data, ["held-out"])))
    assert found.false.total() / found.months <= 1
    told = {name: found.told[name] / count for name, count in found.planted.items()}
    assert told["halved activity"] >= 0.76
    assert told["eight extra trips"] >= 0.9
    assert told["doubled night trips"] >= 0.6
