"""`away`: leaving after setting it, somebody in the empty home, a shorter mode within it, and coming back early."""

import pytest

from hallwatch.messages.controls import Mode
from tests.hallwatch.detectors.cottage import (
    DOOR,
    EVERY,
    HOLDING,
    LONG_LIE,
    NEW,
    RADARS,
    SLOW,
    WITH_CAT,
    WITH_DOOR,
    falls,
    fitted,
    leaves,
    ordinary_days,
    prowls,
    returns,
    route,
    stirs,
    today,
    wait,
)
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, feed, kinds, pulse, walk

LEFT, END = today(10), today(82)
AWAY = (LEFT + 5 * MINUTE, Mode(mode="away", until=END))


@fitted(*EVERY)
@pytest.mark.parametrize("minutes", [1, 4, 9])
def test_somebody_who_sets_it_from_indoors_has_time_to_leave(home, minutes):
    packing = route(LEFT - 60, "bedroom", "hall", "kitchen", "hall", "bathroom", "hall", every=110) + leaves(LEFT)
    away = (LEFT - minutes * MINUTE, Mode(mode="away", until=END))
    assert not home.changes(packing, controls=[away], until=END)


@fitted(SLOW, HOLDING, NEW)
def test_set_from_outside_it_arms_at_once(home):
    alerts = home.alerts(leaves(LEFT), returns(LEFT + 7 * MINUTE, "lounge"), controls=[AWAY], until=LEFT + 9 * MINUTE)
    assert kinds(alerts) == ["intrusion"]


@pytest.mark.parametrize("room", ["lounge", "bedroom"])
@pytest.mark.parametrize("every", [7, 65, 150])
def test_somebody_who_stays_in_one_room_is_an_intrusion(room, every):
    def alerts(times):
        noise = walk(LEFT + DAY, *[room] * times, every=every)
        return kinds(feed(SLOW.monitor(), SLOW.readings(leaves(LEFT)), AWAY, noise))

    assert (alerts(3), alerts(4), alerts(9)) == ([], ["intrusion"], ["intrusion"])


@fitted(HOLDING, RADARS)
def test_so_is_somebody_who_keeps_one_sensor_on(home):
    burglar = stirs(LEFT + DAY, "lounge", 10, 20 * MINUTE)
    assert kinds(home.alerts(leaves(LEFT), burglar, controls=[AWAY], until=LEFT + DAY + 20 * MINUTE)) == ["intrusion"]


@fitted(SLOW, HOLDING)
def test_a_draught_now_and_then_is_neither_an_intrusion_nor_a_return(home):
    draughts = [(LEFT + n * 50 * MINUTE, ["hall", "lounge"][n % 2]) for n in range(2, 60)]
    assert not home.changes(leaves(LEFT), draughts, controls=[AWAY], until=END)


def test_nor_is_the_cat():
    assert not WITH_CAT.changes(leaves(LEFT), prowls(LEFT + HOUR, 2 * DAY), controls=[AWAY], until=END)


@pytest.mark.parametrize("mode", ["guests", "snooze"])
def test_it_comes_back_after_a_shorter_mode_and_keeps_its_own_end(mode):
    monitor, came = SLOW.monitor(), LEFT + DAY
    cleaner = [
        *returns(came + 60),
        *route(came + HOUR, *["kitchen", "hall"] * 14, every=120),
        *leaves(came + HOUR + 30),
    ]
    visit = (came, Mode(mode=mode, until=came + 2 * HOUR))
    assert not feed(monitor, SLOW.readings(leaves(LEFT), cleaner), AWAY, visit, until=came + 9 * HOUR)
    assert (monitor.situation().mode, monitor.situation().mode_until.timestamp()) == ("away", END)
    assert kinds(feed(monitor, walk(came + 10 * HOUR, "lounge", "hall"))) == ["intrusion"]
    monitor.advance(END)
    assert monitor.situation().mode == "home"


@pytest.mark.parametrize("mode", [Mode(mode="home"), Mode(mode="guests", until=END + HOUR)])
def test_it_does_not_come_back_after_home_or_a_longer_mode(mode):
    monitor = SLOW.monitor()
    feed(monitor, SLOW.readings(leaves(LEFT)), AWAY, (LEFT + DAY, mode), until=LEFT + DAY + HOUR)
    assert monitor.situation().mode == mode.mode
    monitor.advance(END + 2 * HOUR)
    assert monitor.situation().mode == "home"


@fitted(*EVERY, WITH_CAT)
def test_somebody_who_comes_back_early_and_lives_there_is_watched_again(home):
    back, fell = today(24 + 15), today(24 + 20)
    life = [move for move in ordinary_days(1, 1) if back + 60 < move[0] < fell - 60 and move[1] != DOOR]
    story = leaves(LEFT), returns(back, "kitchen"), life, falls(fell, "bathroom")
    changes = home.changes(*story, controls=[AWAY], until=END)
    assert next(alert for alert in changes if alert.kind == "back_home").time.timestamp() < fell
    assert 0 < wait(changes, fell) <= 12 * 60


@fitted(*WITH_DOOR)
def test_somebody_who_comes_back_early_and_falls_at_once_is_reported(home):
    back = LEFT + DAY
    alerts = home.alerts(leaves(LEFT), returns(back, "kitchen"), controls=[AWAY], until=END)
    assert alerts[-1].kind in LONG_LIE
    assert wait(alerts, back) <= 2 * 60


@fitted(*WITH_DOOR)
@pytest.mark.parametrize("minutes", [5, 40])
def test_a_neighbours_visit_does_not_end_it(home, minutes):
    came, monitor = LEFT + DAY, home.monitor()
    visit = returns(came), stirs(came, "kitchen", 70, minutes * MINUTE), leaves(came + minutes * MINUTE + 30)
    changes = feed(monitor, home.readings(leaves(LEFT), *visit), AWAY, until=came + DAY)
    assert (set(kinds(changes)), monitor.situation().mode) == ({"intrusion"}, "away")


def test_a_snooze_does_not_make_an_open_alert_end():
    snooze = (today(15), Mode(mode="snooze", until=today(17)))
    changes = feed(SLOW.monitor(), SLOW.readings(falls(today(11), "bathroom")), snooze, pulse(today(16), "bathroom"))
    assert {alert.status for alert in changes} == {"open"}
