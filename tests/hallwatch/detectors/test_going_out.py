"""Somebody is gone: at night, for too long, or against a limit that a user has set."""

from random import Random

import pytest

from hallwatch.training import train
from tests.hallwatch.detectors.cottage import (
    DOOR,
    FRIDGE,
    HISTORY_DAYS,
    HOLDING,
    NEW,
    RADARS,
    SLOW,
    TODAY,
    WITH_CAT,
    WITH_DOOR,
    falls,
    fitted,
    gets_up,
    is_urgent,
    leaves,
    ordinary_days,
    prowls,
    resolved,
    returns,
    route,
    stirs,
    today,
    wait,
)
from tests.hallwatch.detectors.homes import DAY, FLAT, HOUR, MINUTE, at, go_out, kinds, opened, untrained


@fitted(*WITH_DOOR)
@pytest.mark.parametrize("hour", [21.7, 22.5, 23.4, 1, 3.5, 4.8])
def test_walking_out_late_or_at_night_is_critical_within_the_hour(home, hour):
    alert = home.alerts(leaves(today(hour)), until=today(hour + 12))[0]
    assert (alert.kind, alert.severity, alert.sensor) == ("out_at_night", "critical", DOOR)
    assert wait([alert], today(hour)) <= 60


@fitted(*WITH_DOOR)
@pytest.mark.parametrize("hour", [9.7, 11, 14])
def test_going_out_by_day_is_left_alone_for_hours_and_then_is_one_calm_alert(home, hour):
    (alert,) = home.alerts(leaves(today(hour)), until=today(hour + 72))
    assert (alert.kind, alert.severity) == ("long_absence", "medium")
    assert 4 * HOUR < alert.time.timestamp() - today(hour) < DAY


@fitted(SLOW, HOLDING, RADARS, NEW)
def test_opening_the_door_at_night_and_going_back_to_bed_is_not_going_out(home):
    assert not home.alerts(leaves(today(2)), route(today(2) + 130, "hall", "bedroom", every=30), until=today(4))


@fitted(*WITH_DOOR)
def test_a_night_exit_ends_when_they_are_back_and_not_at_a_stray_trigger(home):
    back = returns(today(5), "kitchen")
    (ended,) = resolved(home.changes(leaves(today(1)), [(today(4), "hall")], back, until=today(5.1)))
    assert ended.updated.timestamp() >= today(5)


@pytest.mark.parametrize("hour", [23, 2, 4])
@pytest.mark.parametrize("minutes", [0, 0.5, 1.4, 2, 3, 5, 10, 18])
@pytest.mark.parametrize("rooms", [("kitchen",), ("lounge", "hall"), ("bedroom", "hall", "kitchen")])
def test_a_cat_does_not_hide_a_night_exit(hour, minutes, rooms):
    left = today(hour)
    cat = route(left + minutes * MINUTE + 10 * len(rooms), *rooms, every=10), prowls(left + 20 * MINUTE, 3 * HOUR)
    assert wait(WITH_CAT.alerts(leaves(left), *cat, until=left + 3 * HOUR), left) <= 60


@pytest.mark.parametrize("hour", [22.4, 0.5, 3])
@pytest.mark.parametrize(
    "afterwards",
    [
        [(10, "hall"), (30, "kitchen"), (40, FRIDGE), (90, "bedroom")],
        [(20, "bathroom"), (260, "hall"), (270, "bedroom")],
        [(65 * n, room) for n, room in enumerate(["hall", "kitchen", "lounge"] * 2 + ["hall", "bedroom"], 1)],
    ],
    ids=["a hand", "two rounds", "a long round"],
)
def test_more_than_one_round_after_the_door_shows_that_the_cats_owner_stayed_in(hour, afterwards):
    stays_in = [(today(hour) + seconds, place) for seconds, place in afterwards]
    assert not WITH_CAT.alerts(leaves(today(hour)), stays_in, until=today(hour + 2))


@pytest.mark.parametrize("hour", [20.5, 22])
def test_an_hour_at_which_they_often_go_out_is_learned(hour):
    """The same outing rings in a home where it never happens."""
    rng, history = Random(1), ordinary_days(-HISTORY_DAYS, HISTORY_DAYS)
    for day in range(-HISTORY_DAYS, 0):
        left = today(hour) + day * DAY + rng.uniform(-15, 15) * MINUTE
        back = left + rng.uniform(70, 100) * MINUTE
        history = [move for move in history if not left - 30 < move[0] < back + 90]
        history += [*leaves(left), *returns(back, "bathroom", "hall", "bedroom")]
    model = train(SLOW.readings(history), SLOW.floorplan(), alerts_only=True)
    outing = SLOW.readings(leaves(today(hour)))
    assert kinds(opened(SLOW.model(), outing, until=today(hour + 1.3))) == ["out_at_night"]
    assert not opened(model, outing, until=today(hour + 1.3))
    assert opened(model, outing, until=today(hour + 12))


@pytest.mark.parametrize("hour", [3.5, 4.5, 5])
def test_an_early_riser_who_goes_out_before_dawn_is_reported_within_the_hour(hour):
    history = [(time - 3 * HOUR, place) for time, place in ordinary_days(-HISTORY_DAYS, HISTORY_DAYS)]
    model = train(SLOW.readings(history), SLOW.floorplan(), alerts_only=True)
    assert wait(opened(model, SLOW.readings(leaves(today(hour))), until=today(hour + 12)), today(hour)) <= 60


def test_leaving_at_an_hour_of_the_day_when_they_never_do_is_urgent():
    alert = SLOW.alerts(leaves(today(17.8)), until=today(30))[0]
    assert is_urgent(alert)
    assert wait([alert], today(17.8)) < 4 * 60


@fitted(SLOW, HOLDING)
@pytest.mark.parametrize(("hour", "minutes"), [(17, 6), (9, 3), (12, 20), (19.5, 10)])
def test_a_neighbour_who_looks_in_each_day_does_not_make_a_holiday_ring_again(home, hour, minutes):
    visits = [
        [
            *returns(came),
            *stirs(came, "kitchen", 25, minutes * MINUTE),
            *route(came + minutes * MINUTE + 20, "hall", DOOR),
        ]
        for came in (today(hour + 24 * day) for day in range(1, 7))
    ]
    assert kinds(home.alerts(leaves(today(10.5)), *visits, until=TODAY + 7 * DAY)) == ["long_absence"]


def test_an_absence_ends_once_they_have_settled_in_and_the_next_one_rings_again():
    at_home = [move for move in ordinary_days(2, 1) if today(48 + 16.5) < move[0]]
    story = leaves(today(10.5)), returns(today(48 + 16.4), "kitchen"), at_home, gets_up(today(72 + 7), "bedroom")
    changes = SLOW.changes(*story, leaves(today(72 + 7.2)), until=TODAY + 5 * DAY)
    assert [(alert.kind, alert.status) for alert in changes[:2]] == [("long_absence", s) for s in ("open", "resolved")]
    assert 20 * MINUTE < changes[1].updated.timestamp() - today(48 + 16.4) < HOUR
    assert [alert.status for alert in changes[2:]] == ["open"]


CURFEW = {"curfew": {"from": "17:00", "until": "09:30"}}


@fitted(*WITH_DOOR, WITH_CAT)
@pytest.mark.parametrize(("hour", "rings"), [(14.5, 17), (16.99, 17.07), (17.5, 17.58), (2, 2.08), (9.3, 9.38)])
def test_being_out_during_a_curfew_is_critical(home, hour, rings):
    alert = home.alerts(leaves(today(hour)), until=today(hour + 4), limits=CURFEW)[0]
    assert (alert.kind, alert.severity, alert.evidence["limit"]) == ("out_at_night", "critical", "set")
    assert alert.time.timestamp() == pytest.approx(today(rings), abs=MINUTE)
    assert "17:00 to 09:30" in alert.reason


@fitted(*WITH_DOOR)
def test_a_curfew_spares_an_outing_outside_it_and_a_look_out_of_the_door(home):
    assert not home.alerts(leaves(today(9.6)), returns(today(12), "lounge"), until=today(12.2), limits=CURFEW)
    assert not home.alerts(leaves(today(18)), returns(today(18) + 100, "lounge"), until=today(18.3), limits=CURFEW)


@fitted(*WITH_DOOR, WITH_CAT)
@pytest.mark.parametrize("minutes", [30, 95, 200])
def test_the_longest_time_out_holds_to_the_minute_whatever_stirs_in_the_empty_home(home, minutes):
    left = today(10)
    strays = prowls(left + 10 * MINUTE, 5 * HOUR) if home.pets else [(left + 150 * MINUTE, "hall")]
    (alert,) = home.alerts(leaves(left), strays, until=left + 4 * HOUR, limits={"max_out_minutes": minutes})
    assert (alert.kind, alert.severity, alert.evidence["limit"]) == ("long_absence", "high", "set")
    assert wait([alert], left) == pytest.approx(minutes, abs=1)


def test_the_curfew_still_rings_after_the_longest_time_out_has():
    alerts = SLOW.alerts(leaves(today(14)), until=today(18), limits=CURFEW | {"max_out_minutes": 60})
    assert [(alert.kind, round(wait([alert], today(14)))) for alert in alerts] == [
        ("long_absence", 60),
        ("out_at_night", 180),
    ]


@fitted(*WITH_DOOR)
def test_limits_on_going_out_say_nothing_of_somebody_who_is_in(home):
    limits = CURFEW | {"max_out_minutes": 20}
    assert not home.alerts(falls(today(16.6), "lounge"), until=today(17.5), limits=limits)


@pytest.mark.parametrize("day", ["2027-03-27", "2027-10-30"])
def test_a_curfew_begins_by_the_clock_on_the_night_that_it_changes(day):
    model, left = untrained(limits={"curfew": {"from": "09:00", "until": "10:00"}}), at("14:00", day)
    alert = opened(model, go_out(left), until=left + DAY)[-1]
    assert (alert.kind, f"{alert.time.astimezone(FLAT.zone):%H:%M}") == ("out_at_night", "09:00")
