"""The limits that a user sets on stillness and stays hold whenever the resident may be in."""

import pytest

from hallwatch.messages.controls import Downtime, Feedback
from tests.hallwatch.detectors.cottage import (
    DOOR,
    EVERY,
    FRIDGE,
    HOLDING,
    NEW,
    RADARS,
    SLOW,
    WITH_CAT,
    WITH_DOOR,
    falls,
    fitted,
    gets_up,
    leaves,
    prowls,
    resolved,
    returns,
    route,
    stirs,
    today,
    wait,
)
from tests.hallwatch.detectors.homes import HOUR, MINUTE

STILL = {"max_still_minutes": 12}
BATH = {"bathroom": {"max_stay_minutes": 14}}


@fitted(*WITH_DOOR, WITH_CAT)
@pytest.mark.parametrize(
    "story",
    [
        falls(today(13), "lounge"),
        leaves(today(11)) + returns(today(13), "kitchen"),
        leaves(today(11)) + returns(today(13)),
        leaves(today(11)) + returns(today(13))[:1],
        leaves(today(13)) + route(today(13.05), "hall", "lounge"),
    ],
    ids=["in the lounge", "just home", "in the hall", "on the doormat", "after answering the door"],
)
def test_the_limit_on_stillness_holds_whenever_they_may_be_in(home, story):
    alert = home.alerts(story, until=today(15), limits=STILL)[0]
    assert (alert.evidence["limit"], "set for this home" in alert.reason) == ("set", True)
    assert wait([alert], story[-1][0]) == pytest.approx(12, abs=1)


@fitted(*WITH_DOOR)
def test_the_limit_on_stillness_spares_somebody_who_has_plainly_gone_out(home):
    assert not home.alerts(leaves(today(11)), until=today(14), limits=STILL)


def test_with_no_sensor_on_the_door_the_limit_on_stillness_holds_in_the_hall_too():
    (home,) = (fitting for fitting in EVERY if not fitting.has_door)
    assert wait(home.alerts(falls(today(11), "hall"), until=today(14), limits=STILL), today(11)) == 12


@pytest.mark.parametrize(
    ("hour", "minutes"), [(12, 30), (21.4, 30), (21.6, 100), (23, 100), (5, 100), (6, 90), (6.9, 36), (7.1, 30)]
)
def test_day_and_night_each_have_their_limit(hour, minutes):
    limits = {"max_still_minutes": 30, "max_still_minutes_at_night": 100}
    alerts = NEW.alerts(falls(today(hour), "bedroom"), until=today(hour + 3), limits=limits)
    assert wait(alerts, today(hour)) == pytest.approx(minutes, abs=0.1)


@fitted(SLOW, HOLDING, RADARS, NEW)
@pytest.mark.parametrize("every", [40, 5 * MINUTE, HOUR])
def test_a_rooms_limit_runs_from_going_in_whatever_happens_there(home, every):
    story = falls(today(13), "bathroom"), stirs(today(13), "bathroom", every, HOUR)
    alert = home.alerts(*story, until=today(14), rooms=BATH)[0]
    assert (alert.kind, alert.evidence["limit"], wait([alert], today(13))) == ("overstay", "set", 14)


def test_a_rooms_limit_holds_with_a_cat_about():
    story = [(today(13) - 60, FRIDGE), *falls(today(13), "bathroom")], prowls(today(13), HOUR)
    assert wait(WITH_CAT.alerts(*story, until=today(14), rooms=BATH), today(13)) == 14


def test_a_rooms_limit_holds_through_an_outage():
    outage = (today(13) + 10 * MINUTE, Downtime(since=today(13) + 4 * MINUTE))
    alerts = SLOW.alerts(falls(today(13), "bathroom"), controls=[outage], until=today(14), rooms=BATH)
    assert wait(alerts, today(13)) == 14


@fitted(SLOW, HOLDING, RADARS)
def test_time_spent_out_is_no_part_of_a_stay_in_the_hall(home):
    story = leaves(today(10)), returns(today(12))
    alerts = home.alerts(*story, until=today(12.3), rooms={"hall": {"max_stay_minutes": 10}})
    assert wait(alerts, today(12)) == pytest.approx(10, abs=0.5)


def test_a_rooms_limit_ends_on_leaving_it_and_that_was_normal_does_not_move_it():
    def bath(hour):
        return [*falls(today(hour), "bathroom"), *gets_up(today(hour + 0.3), "bathroom"), *leaves(today(hour + 0.5))]

    (first,) = SLOW.alerts(bath(10), until=today(11), rooms=BATH)
    assert resolved(SLOW.changes(bath(10), until=today(11), rooms=BATH))
    normal = (today(10.25), Feedback(alert=first.id, action="normal"))
    story = bath(10), [(today(12.98), DOOR)], bath(13)
    _, second = SLOW.alerts(*story, controls=[normal], until=today(14), rooms=BATH)
    assert wait([second], today(13)) == 14
