"""Where the resident is believed to be, and whose doing a trigger was."""

import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Downtime
from hallwatch.training import train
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
    ordinary_days,
    resolved,
    returns,
    route,
    today,
    wait,
)
from tests.hallwatch.detectors.homes import HOUR, MINUTE, feed, pulse

NOON = today(12)


def believed(home, *stories, at):
    monitor = home.monitor()
    feed(monitor, [event for event in home.readings(*stories) if event.time <= at], until=at)
    return monitor.situation()


@fitted(SLOW, HOLDING, RADARS, NEW)
@pytest.mark.parametrize("seconds", [3, 20, 40, 60])
def test_the_hall_sensor_may_see_somebody_for_a_minute_after_they_opened_the_door_to_leave(home, seconds):
    story = [(NOON - 80, "lounge"), (NOON, DOOR), (NOON + seconds, "hall")]
    assert believed(home, story, at=NOON + HOUR).person == "out"
    assert not home.alerts(story, returns(NOON + 3 * HOUR), until=NOON + 3 * HOUR + 60)


@fitted(SLOW, HOLDING, RADARS, NEW)
@pytest.mark.parametrize(("seconds", "room"), [(300, "hall"), (25, "kitchen"), (60, "lounge"), (40, "bathroom")])
def test_somebody_who_is_seen_later_or_further_in_has_not_left(home, seconds, room):
    assert believed(home, leaves(NOON), [(NOON + seconds, room)], at=NOON + HOUR).person == "home"


@fitted(*WITH_DOOR)
def test_a_door_that_opens_on_an_empty_home_brings_them_in(home):
    assert believed(home, leaves(today(10)), returns(NOON, "kitchen"), at=NOON + 15 * MINUTE).person == "home"


@fitted(SLOW, HOLDING, NEW)
def test_a_stray_trigger_leaves_the_home_empty_but_a_walk_does_not(home):
    assert believed(home, leaves(today(9)), [(NOON, "lounge")], at=NOON + 600).person == "out"
    assert believed(home, leaves(today(9)), route(NOON, "kitchen", "hall", "lounge"), at=NOON + 600).person == "home"


@fitted(SLOW, HOLDING, RADARS, NEW)
def test_the_bedroom_is_sleep_at_night_and_not_at_once_by_day(home):
    assert believed(home, falls(today(23), "bedroom"), at=today(23.5)).person == "asleep"
    assert believed(home, falls(NOON, "bedroom"), at=NOON + 10 * MINUTE).person == "home"
    assert believed(home, falls(today(23), "bedroom"), at=today(36)).person == "home"


@fitted(*EVERY)
def test_the_chances_of_out_and_of_each_room_add_up_to_one(home):
    for story in (leaves(NOON), falls(NOON, "kitchen"), falls(NOON, "hall")):
        for minutes in (0.5, 3, 15):
            chances = believed(home, story, at=NOON + minutes * MINUTE).chances
            assert chances.out + sum(chances.rooms.values()) == pytest.approx(1, abs=0.15)


def test_a_door_that_opens_on_somebody_at_rest_probably_lets_a_visitor_in():
    rest = falls(NOON - 15 * MINUTE, "lounge")
    assert believed(SLOW, rest, returns(NOON, "lounge"), at=NOON + 60).chances.company > 0.5
    assert believed(SLOW, leaves(today(10)), returns(NOON, "lounge"), at=NOON + 60).chances.company < 0.2


@pytest.mark.parametrize(
    ("later", "is_up"),
    [
        ([(0, "bathroom"), (70, "bathroom"), (140, "bathroom")], False),
        ([(0, "lounge")], False),
        ([(0, "bathroom"), (20 * MINUTE, "hall")], False),
        ([(0, "bathroom"), (1, "hall")], False),
        ([(0, "bathroom"), (30, "hall")], True),
        ([(0, "bathroom"), (4 * MINUTE, "hall")], True),
        ([(0, "hall"), (8 * MINUTE, "kitchen")], True),
        ([(0, FRIDGE)], True),
    ],
)
def test_it_takes_a_walk_or_a_hand_to_be_on_their_feet(later, is_up):
    story = falls(today(11), "bathroom"), [(NOON + seconds, place) for seconds, place in later]
    assert (believed(SLOW, *story, at=NOON + HOUR).on_feet.timestamp() >= NOON) == is_up


def test_with_a_cat_a_walk_is_not_enough_but_a_hand_or_a_bustle_is():
    def is_up(story):
        return believed(WITH_CAT, gets_up(today(10), "bedroom"), story, at=NOON + HOUR).on_feet.timestamp() > today(11)

    assert not is_up(route(NOON, "lounge", "hall", "bedroom"))
    assert is_up([(NOON, FRIDGE)])
    assert is_up(route(NOON, *["lounge", "hall", "bedroom", "bathroom", "kitchen"] * 5, every=14))


@pytest.mark.parametrize(("room", "other"), [("lounge", "bathroom"), ("bedroom", "kitchen")])
def test_when_a_radar_lets_go_the_resident_is_where_another_is_still_on(room, other):
    readings = [Event(NOON, room, ON), Event(NOON + 60, other, ON), Event(NOON + 200, other, OFF)]
    (alert,) = feed(RADARS.monitor(), readings, until=NOON + 12 * HOUR)
    assert alert.sensor == room


RADAR = ["presence", "moving target", "still target"]


@pytest.mark.parametrize("is_bedsit", [False, True])
@pytest.mark.parametrize("apart", [0.1, 4, 40])
def test_the_entities_of_one_radar_are_one_witness(is_bedsit, apart):
    sensors = {f"shower {part}": {"room": "bathroom", "device": "shower radar"} for part in RADAR}
    sensors |= {"fridge": {"kind": "contact"}} if is_bedsit else {"hall": {}, "lounge": {}}
    monitor = Monitor(train([], Floorplan(sensors=sensors), alerts_only=True), "home")

    def twitch(time):
        return [event for n, part in enumerate(RADAR) for event in pulse(time + n * apart, f"shower {part}")]

    changes = feed(monitor, twitch(today(9)), twitch(today(20)), twitch(today(20.05)), until=today(21))
    assert wait(changes, today(9)) < 11 * 60
    assert not resolved(changes)


@pytest.mark.parametrize(("days", "lag"), [(0, 0.2), (7, -0.2), (7, 0), (7, 0.2)])
@pytest.mark.parametrize("members", [("bathroom",), ("bathroom", "hall", "kitchen")])
def test_a_group_that_echoes_its_members_hides_neither_a_fall_nor_getting_up(days, lag, members):
    def with_echoes(story):
        heard = SLOW.readings(story)
        return sorted(heard + [Event(e.time + lag, "any motion", ON) for e in heard if e.sensor in members])

    plan = SLOW.floorplan(sensors={"any motion": {}})
    monitor = Monitor(train(with_echoes(ordinary_days(-days, days)), plan, alerts_only=True), "home")
    story = [*falls(today(9), "bathroom"), (today(20), "bathroom"), (today(20.03), "bathroom")]
    changes = feed(monitor, with_echoes(story), until=today(21))
    assert wait(changes, today(9)) < 11 * 60
    assert not resolved(changes)
    assert "in the bathroom" in changes[0].reason
    assert resolved(feed(monitor, with_echoes(route(today(21.1), "bathroom", "hall", "kitchen", every=30))))


@pytest.mark.parametrize("hold", [30, 120, 300])
def test_a_radar_that_is_slow_to_let_go_does_not_undo_leaving(hold):
    readings = [Event(NOON - 600, "lounge", ON), *pulse(NOON, DOOR), *pulse(NOON + 15, "hall")]
    monitor = RADARS.monitor()
    assert not feed(monitor, readings, [Event(NOON + hold, "lounge", OFF)], until=NOON + 2 * HOUR)
    assert monitor.situation().person == "out"


@pytest.mark.parametrize("every", [60, 200])
def test_a_sensor_that_says_on_again_while_movement_lasts_is_believed(every):
    resent = [Event(NOON + every * n, "kitchen", ON) for n in range(1, 1500 // every)]
    readings = [*pulse(NOON - 9, "hall"), Event(NOON, "kitchen", ON), *resent, Event(NOON + 1590, "kitchen", OFF)]
    (alert,) = feed(HOLDING.monitor(limits={"max_still_minutes": 10}), readings, until=NOON + 36 * MINUTE)
    assert wait([alert], NOON) == pytest.approx(35, abs=0.2)


def test_whoever_shuts_a_door_that_has_stood_open_may_be_leaving():
    pottering = HOLDING.readings(route(NOON + 900, *["lounge", "hall"] * 4, every=110))
    monitor = HOLDING.monitor()
    feed(monitor, [Event(NOON, DOOR, ON), Event(NOON + 910, DOOR, OFF)], pottering, until=NOON + HOUR)
    assert monitor.situation().person == "out"


@pytest.mark.parametrize(("minutes", "person"), [(6, "home"), (40, "unknown")])
def test_after_a_long_outage_the_resident_may_be_anywhere_until_they_are_seen(minutes, person):
    monitor, back = SLOW.monitor(), NOON + (1 + minutes) * MINUTE
    feed(monitor, SLOW.readings(falls(NOON, "lounge")), (back, Downtime(since=NOON + MINUTE)))
    assert monitor.situation().person == person
    feed(monitor, [Event(back + 60, "lounge", ON)])
    assert monitor.situation().person == "home"
