"""Somebody is down, in any room, at any hour, whatever the sensors are."""

from dataclasses import replace
from itertools import pairwise

import pytest

from hallwatch.events import OFF, ON, Event
from hallwatch.messages.controls import Feedback
from tests.hallwatch.detectors.cottage import (
    DOOR,
    DOORLESS,
    EVERY,
    FRIDGE,
    HOLDING,
    LONG_LIE,
    NEW,
    RADARS,
    ROOMS,
    SLOW,
    TODAY,
    WITH_CAT,
    WITH_DOOR,
    falls,
    fitted,
    gets_up,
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
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, feed, kinds

HOURS = (0.4, 3, 6.2, 9, 12.5, 16, 19.3, 21.8)


@fitted(*EVERY, WITH_CAT)
def test_an_ordinary_week_raises_at_most_one_alert(home):
    cat = prowls(TODAY, 7 * DAY, seed=2) if home.pets else []
    assert len(home.alerts(ordinary_days(0, 7, seed=5), cat, until=TODAY + 7 * DAY)) <= 1


@fitted(*EVERY)
def test_lying_still_is_one_urgent_alert_that_names_the_place(home):
    for time in map(today, HOURS):
        for room in ROOMS:
            (alert,) = home.alerts(falls(time, room), until=time + DAY)
            assert (alert.kind in LONG_LIE, alert.sensor) == (True, home.sensor(room))
            assert 15 < wait([alert], time) <= 12 * 60


@fitted(SLOW, HOLDING, RADARS, DOORLESS, NEW)
@pytest.mark.parametrize("minutes", [2, 7, 12, 15, 19, 26])
def test_stirring_on_the_bathroom_floor_rings_within_three_hours_and_goes_on_ringing(home, minutes):
    for time in map(today, HOURS):
        story = falls(time, "bathroom"), stirs(time, "bathroom", minutes * MINUTE, 6 * HOUR)
        changes = home.changes(*story, until=time + 6 * HOUR)
        assert wait(changes, time) <= 3 * 60
        assert not resolved(changes)


@fitted(*EVERY)
@pytest.mark.parametrize("room", ROOMS)
def test_twitching_where_they_lie_leaves_the_alert_open(home, room):
    time = today(11)
    (alert,) = home.alerts(falls(time, room), until=time + DAY)
    for twitches in ([0], [0, 70], [0, 200, 900, 4000]):
        late = [(alert.time.timestamp() + 300 + seconds, room) for seconds in twitches]
        assert not resolved(home.changes(falls(time, room), late, until=time + DAY))


@fitted(SLOW, HOLDING, DOORLESS, NEW)
def test_a_draught_in_another_room_leaves_the_alert_open(home):
    draughts = [(today(17), "lounge"), (today(17.5), "bathroom"), (today(19), "bedroom")]
    changes = home.changes(falls(today(11), "bathroom"), draughts, until=today(24))
    assert wait(changes, today(11)) < 6 * 60
    assert not resolved(changes)


@fitted(*WITH_DOOR)
@pytest.mark.parametrize("room", ["bathroom", "lounge", "kitchen"])
def test_a_caller_who_opens_the_door_and_goes_away_leaves_the_alert_open(home, room):
    changes = home.changes(
        falls(today(11), room), [(today(17), DOOR), (today(17.02), DOOR)], [(today(20), DOOR)], until=today(24)
    )
    assert wait(changes, today(11)) < 6 * 60
    assert not resolved(changes)


@fitted(*EVERY, WITH_CAT)
@pytest.mark.parametrize("every", [None, 2 * MINUTE, 15 * MINUTE])
def test_getting_up_ends_every_alert(home, every):
    time = today(11)
    before = [(time - 60, FRIDGE), *falls(time, "bathroom"), *(stirs(time, "bathroom", every, HOUR) if every else ())]
    changes = home.changes(before, gets_up(today(19), "bathroom"), until=today(19.2))
    opened = {alert.id for alert in changes if alert.category == "care"}
    assert opened == {alert.id for alert in resolved(changes)} != set()
    assert all(alert.updated.timestamp() > today(19) for alert in resolved(changes))


@fitted(SLOW, HOLDING, NEW)
@pytest.mark.parametrize("every", [None, 2 * MINUTE, 15 * MINUTE])
def test_the_button_that_says_all_right_ends_every_alert(home, every):
    model = home.model()
    plan = home.floorplan(sensors={"pendant": {"kind": "ok_button"}})
    sensors = model.floorplan.sensors | {"pendant": plan.sensors["pendant"]}
    monitor = home.monitor()
    monitor.adopt(model.model_copy(update={"floorplan": model.floorplan.model_copy(update={"sensors": sensors})}))
    story = falls(today(11), "bathroom"), stirs(today(11), "bathroom", every, 3 * HOUR) if every else []
    changes = feed(monitor, home.readings(*story), [Event(today(14.1), "pendant", ON)], until=today(14.2))
    assert {alert.id for alert in changes if alert.category == "care"} == {a.id for a in resolved(changes)} != set()


@fitted(SLOW, HOLDING, NEW)
def test_a_second_fall_after_getting_up_rings_too(home):
    story = falls(today(9), "bathroom"), gets_up(today(14), "bathroom")
    first, second = home.alerts(*story, until=today(24))
    assert (first.sensor, second.sensor) == ("bathroom", FRIDGE)
    assert wait([second], today(14)) < 4 * 60


@fitted(SLOW, HOLDING, DOORLESS, NEW, WITH_CAT)
@pytest.mark.parametrize("hour", [2, 8, 11])
@pytest.mark.parametrize(("room", "other"), [("bedroom", "bathroom"), ("lounge", "kitchen"), ("bathroom", "hall")])
def test_going_down_again_where_an_alert_is_still_open_rings_anew(home, hour, room, other):
    rest = [(today(hour) - 60, FRIDGE), *falls(today(hour), room)]
    rang = home.alerts(rest, until=today(hour + 12))[0].time.timestamp()
    slow_walk = route(rang + HOUR, other, room, every=7 * MINUTE)
    changes = home.changes(rest, slow_walk, until=rang + 13 * HOUR)
    assert wait([alert for alert in changes if alert.time.timestamp() > rang + HOUR], rang + HOUR) < 12 * 60
    assert not resolved(changes)


@fitted(SLOW, HOLDING, NEW)
@pytest.mark.parametrize("room", ["bedroom", "bathroom"])
def test_a_twitch_and_more_stillness_is_the_same_incident(home, room):
    assert len(home.alerts(falls(today(9), room), [(today(16), room)], until=today(36))) == 1


def wait_with_lost_off(home, story, lost, **settings):
    """The minutes from the story's end to an urgent alert, when the last `OFF` of each of these never arrives."""
    heard, end = home.readings(route(story[0][0] - 5 * MINUTE, *ROOMS), story), story[-1][0]
    missing = {max(event for event in heard if event[1:3] == (name, OFF)) for name in lost}
    heard = [event for event in heard if event not in missing]
    return wait(feed(home.monitor(**settings), heard, until=end + 12 * HOUR), end)


HOLDING_NEW = replace(HOLDING, name="holding, new", days=0)


@fitted(HOLDING, HOLDING_NEW)
@pytest.mark.parametrize("lost", [["lounge"], ["hall"], ["lounge", "hall"]])
@pytest.mark.parametrize(
    "story",
    [
        *(falls(today(hour), room) for hour in (3, 10, 17) for room in ("bathroom", "kitchen")),
        [*falls(today(12), "bathroom"), *stirs(today(12), "bathroom", 20, 2 * HOUR)],
        leaves(today(1.5)),
    ],
)
def test_an_off_that_is_lost_on_the_way_puts_no_alert_off_for_long(home, lost, story):
    usual = wait_with_lost_off(home, story, [])
    assert wait_with_lost_off(home, story, lost) <= max(usual + 10, 31)


@fitted(HOLDING, HOLDING_NEW)
@pytest.mark.parametrize("hour", [3, 10, 17])
@pytest.mark.parametrize("room", ["bathroom", "kitchen", "hall"])
@pytest.mark.parametrize("also", [[], ["lounge"]])
def test_a_sensor_that_stays_on_over_somebody_who_is_down_in_passing_rings_within_the_hour(home, hour, room, also):
    assert wait_with_lost_off(home, falls(today(hour), room), [room, *also]) <= 60


@pytest.mark.parametrize("room", ["lounge", "bedroom"])
def test_a_lost_off_does_not_set_aside_the_limit_on_stillness(room):
    assert wait_with_lost_off(HOLDING, falls(today(14), room), [room], limits={"max_still_minutes": 40}) <= 41


@pytest.mark.parametrize("room", ["lounge", "bedroom"])
def test_a_sensor_that_only_ever_pulses_is_not_believed_for_staying_on(room):
    pulsing, story = replace(HOLDING, name="pulsing", hold=3), falls(today(10), room)
    usual = wait_with_lost_off(pulsing, story, [])
    assert wait_with_lost_off(pulsing, story, [room]) <= max(usual + 10, 31)


@fitted(*WITH_DOOR, WITH_CAT)
@pytest.mark.parametrize("rooms", [(), ("kitchen",), ("bathroom",), ("kitchen", "hall", "bathroom")])
def test_a_fall_on_coming_home_rings_within_the_hour(home, rooms):
    for hour, hours_out in ((10, 0.75), (12, 2), (16.5, 4), (19, 2)):
        back = returns(today(hour), *rooms)
        alerts = home.alerts(leaves(today(hour - hours_out)), back, until=today(hour + 12))
        assert alerts[0].kind in LONG_LIE
        assert 0 < wait(alerts, back[-1][0]) <= (60 if rooms else 75)


@fitted(SLOW, HOLDING, NEW)
@pytest.mark.parametrize("seconds", [100, 170, 280])
@pytest.mark.parametrize("room", ["kitchen", "bathroom"])
def test_coming_in_at_the_second_opening_of_the_door_is_still_coming_home(home, seconds, room):
    for hour in (11, 16.5):
        back = returns(today(hour), room, room, room)
        alerts = home.alerts(leaves(today(hour - 2)), [(today(hour) - seconds, DOOR)], back, until=today(hour + 12))
        assert 0 < wait(alerts, back[-1][0]) <= 60


@fitted(SLOW, HOLDING)
@pytest.mark.parametrize("hour", [1, 2.5, 4, 4.9])
@pytest.mark.parametrize("room", ["bathroom", "hall", "kitchen"])
@pytest.mark.parametrize("every", [None, 15 * MINUTE])
def test_a_night_trip_that_never_ends_rings_within_two_hours(home, hour, room, every):
    time = today(hour)
    trip = route(time, "bedroom", "hall", *[room] * (room != "hall"))
    assert wait(home.alerts(trip, stirs(time, room, every, DAY) if every else [], until=time + 6 * HOUR), time) <= 120


@fitted(*EVERY)
@pytest.mark.parametrize("hour", [18.5, 19.5, 20.5, 21.2])
def test_stillness_in_the_lounge_in_the_evening_is_not_called_a_late_morning(home, hour):
    (alert,) = home.alerts(falls(today(hour), "lounge"), until=today(hour + 12))
    assert alert.kind == "no_movement"
    assert wait([alert], today(hour)) < (7.5 if home is NEW else 7) * 60


@fitted(SLOW, HOLDING, RADARS, NEW)
def test_only_a_night_in_the_bedroom_that_runs_on_is_called_not_up(home):
    (night,) = home.alerts(falls(today(-0.5), "bedroom"), until=today(12))
    (nap,) = home.alerts(falls(today(13), "bedroom"), until=today(25))
    assert (night.kind, night.severity, nap.kind, nap.severity) == ("not_up", "high", "no_movement", "high")
    assert night.time.timestamp() > today(7.5)


@fitted(HOLDING)
@pytest.mark.parametrize("minutes", [4, 11, 25])
@pytest.mark.parametrize("room", ["kitchen", "hall", "bathroom"])
def test_a_sensor_that_stays_on_after_the_door_shuts_shows_that_somebody_is_in(home, minutes, room):
    for before in ([], leaves(today(9))):
        busy = stirs(today(11), room, 20, minutes * MINUTE)
        alerts = home.alerts(before, returns(today(11)), busy, until=today(23))
        assert alerts[0].kind in LONG_LIE
        assert 0 < wait(alerts, busy[-1][0]) < 2 * 60


@pytest.mark.parametrize("minutes", [60, 100, 130])
def test_a_sensor_that_stays_on_through_a_busy_spell_is_not_stillness(minutes):
    busy = stirs(today(14), "lounge", 20, minutes * MINUTE)
    assert not HOLDING.alerts(falls(today(14), "lounge"), busy, until=busy[-1][0])
    cooking = stirs(today(14), "kitchen", 20, minutes * MINUTE)
    assert "no_movement" not in kinds(HOLDING.alerts(falls(today(14), "kitchen"), cooking, until=cooking[-1][0]))


@pytest.mark.parametrize("rooms", [("hall", "lounge"), ("hall", "bedroom")])
def test_sensors_that_stay_on_do_not_hide_pacing(rooms):
    laps = route(today(15), *rooms * 120, every=7)
    assert kinds(HOLDING.alerts(laps, until=today(15))) == ["pacing"]


@fitted(HOLDING)
@pytest.mark.parametrize("minutes", [6, 30, 60])
@pytest.mark.parametrize("room", ["kitchen", "bathroom"])
def test_a_state_that_is_only_repeated_does_not_hide_a_collapse(home, minutes, room):
    time = today(12.3)
    heard = [event for event in home.readings(falls(time, room)) if event[1:3] != (room, OFF)]
    repeats = [Event(when, room, ON) for when, _ in stirs(time, room, minutes * MINUTE, 9 * HOUR)]
    changes = feed(home.monitor(), heard, repeats, until=time + 9 * HOUR)
    assert wait(changes, time) <= 2 * 60
    assert not resolved(changes)


@pytest.mark.parametrize("room", ["lounge", "bathroom", "bedroom"])
@pytest.mark.parametrize("minutes", [1, 5, 15])
def test_a_radar_that_is_still_on_when_a_visitor_leaves_shows_that_the_resident_is_in(room, minutes):
    left = today(9) + minutes * MINUTE
    visitor = [Event(left - 9, "hall", ON), Event(left, DOOR, ON), Event(left + 5, DOOR, OFF)]
    monitor = RADARS.monitor()
    changes = feed(monitor, RADARS.readings(falls(today(9), room)), visitor, [Event(left + 30, "hall", OFF)])
    changes += monitor.advance(left + 15 * MINUTE)
    assert monitor.situation().person == "home"
    (alert,) = changes + monitor.advance(left + 5 * HOUR)
    assert (alert.kind, alert.sensor) == ("no_movement", room)


@pytest.mark.parametrize("seed", range(6))
def test_a_cat_neither_hides_a_collapse_by_day_nor_ends_its_alert(seed):
    time = today(8 + seed)
    story = [(time - 60, FRIDGE), *falls(time, "bathroom")], prowls(time, DAY, seed)
    changes = WITH_CAT.changes(*story, until=time + DAY)
    assert wait(changes, time) <= 8 * 60
    assert not resolved(changes)


@pytest.mark.parametrize("rooms", [("hall", "lounge"), ("kitchen", "hall", "bedroom"), ("bathroom", "hall") * 2])
def test_a_cat_that_crosses_the_cottage_leaves_a_critical_alert_open(rooms):
    story = [(today(11) - 60, FRIDGE), *falls(today(11), "bathroom")], route(today(19), *rooms, every=40)
    changes = WITH_CAT.changes(*story, until=today(24))
    assert (changes[0].severity, changes[0].time.timestamp() < today(19)) == ("critical", True)
    assert not resolved(changes)


def acknowledged(home, story, action, until):
    """The changes, when each time that an alert opens it is answered five minutes later."""
    monitor = home.monitor()
    changes, answered, now = feed(monitor, home.readings(story)), 0, story[-1][0]
    while (now := now + 5 * MINUTE) < until:
        waiting, answered = [alert for alert in changes[answered:] if alert.status == "open"], len(changes)
        answers = [(now, Feedback(alert=alert.id, action=action)) for alert in waiting]
        changes += feed(monitor, answers, until=now)
    return [(alert.updated or alert.time).timestamp() for alert in changes if alert.status == "open"], changes


@fitted(SLOW, RADARS, NEW)
@pytest.mark.parametrize("action", ["acknowledge", "confirm", "resolve", "normal"])
@pytest.mark.parametrize("story", [falls(today(11), "bathroom"), falls(today(23), "bedroom"), leaves(today(2))])
def test_however_an_alert_is_answered_it_rings_again_within_12_hours_while_nothing_changes(home, action, story):
    end = story[-1][0] + 72 * HOUR
    rings, _ = acknowledged(home, story, action, end)
    assert max(after - before for before, after in pairwise([*rings, end])) < 12 * HOUR
    assert len(rings) < 12


def test_reminders_come_after_an_hour_and_then_further_apart_and_say_so():
    rings, changes = acknowledged(SLOW, falls(today(11), "bathroom"), "acknowledge", today(22))
    assert [round((after - before) / HOUR) for before, after in pairwise(rings[:4])] == [1, 2, 4]
    assert len({alert.id for alert in changes}) == 1
    assert changes[2].reason.startswith("Nothing has changed")
    assert [alert.evidence.get("reminder") for alert in changes if alert.status == "open"][:3] == [None, 1, 2]


def test_an_acknowledged_alert_does_not_ring_again_once_they_are_up():
    story = falls(today(11), "bathroom")
    (alert,) = SLOW.alerts(story, until=today(14))
    answer = (today(14), Feedback(alert=alert.id, action="acknowledge"))
    later = [move for move in ordinary_days(0, 1) if move[0] > today(14.6)]
    changes = SLOW.changes(story, gets_up(today(14.5), "bathroom"), later, controls=[answer], until=today(20))
    assert [change.status for change in changes if change.id == alert.id] == ["open", "acknowledged", "resolved"]
