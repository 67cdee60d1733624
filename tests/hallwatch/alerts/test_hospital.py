import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.messages.controls import Mode
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, NOON, feed, go_out, kinds, opened, untrained, walk

ADMITTED = [*go_out(NOON), (NOON + 60, Mode(mode="hospital", until=NOON + 14 * DAY))]


def comes_in(start, minutes):
    rounds = (walk(start + 20 + 60 * at, "entrance", "kitchen", "fridge", "hall") for at in range(minutes))
    return walk(start, "front_door") + [event for events in rounds for event in events]


@pytest.mark.parametrize("minutes", [3, 15, 45])
def test_a_neighbour_who_feeds_the_cat_each_day_raises_nothing_and_the_mode_holds(minutes):
    starts = [NOON + day * DAY for day in (1, 2, 3)]
    visits = [comes_in(start, minutes) + go_out(start + (minutes + 1) * MINUTE) for start in starts]
    monitor = Monitor(untrained(), "home")
    assert feed(monitor, ADMITTED, *visits, until=NOON + 6 * DAY) == []
    assert (monitor.situation().mode, monitor.situation().person) == ("hospital", "out")


def test_the_return_is_noticed_and_a_fall_just_after_it_is_reported():
    alerts = opened(untrained(), ADMITTED, comes_in(NOON + 3 * DAY, 2), until=NOON + 3 * DAY + 4 * HOUR)
    assert kinds(alerts)[:2] == ["back_home", "no_movement"]


def test_it_comes_back_after_a_shorter_mode():
    monitor = Monitor(untrained(), "home")
    feed(monitor, ADMITTED, (NOON + DAY, Mode(mode="guests", until=NOON + DAY + HOUR)), until=NOON + 2 * DAY)
    assert monitor.situation().mode == "hospital"
