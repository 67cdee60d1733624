"""A sensor that breaks is named, and costs few care alerts first."""

from itertools import groupby

import pytest

from hallwatch.alerts.snapshot import load_memory
from hallwatch.events import ON, Event
from hallwatch.messages.controls import Availability, Feedback
from tests.hallwatch.detectors.cottage import (
    DOOR,
    HOLDING,
    RADARS,
    SLOW,
    TODAY,
    falls,
    fitted,
    gets_up,
    ordinary_days,
    stirs,
    today,
    wait,
)
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, feed, kinds, minutes_after


def without(home, sensor, days, seed):
    """The readings of ordinary days, in which that sensor dies on the first night."""
    readings = home.readings(ordinary_days(-1, days + 1, seed))
    return [event for event in readings if event.sensor != sensor or event.time < TODAY + HOUR / 2]


@fitted(SLOW, HOLDING, RADARS)
@pytest.mark.parametrize(("sensor", "days"), [("lounge", 1), (DOOR, 6)])
@pytest.mark.parametrize("seed", [3, 4])
def test_a_dead_sensor_is_named_after_at_most_two_care_alerts(home, sensor, days, seed):
    opened = [alert for alert in feed(home.monitor(), without(home, sensor, 7, seed)) if alert.revision == 0]
    (fault,) = (alert for alert in opened if alert.category == "system")
    assert (fault.kind, fault.sensor) == ("sensor_silent", sensor)
    assert fault.time.timestamp() < TODAY + days * DAY
    assert sum(alert.category == "care" and alert.time <= fault.time for alert in opened) <= 2


@fitted(SLOW, HOLDING)
@pytest.mark.parametrize("sensor", ["lounge", DOOR])
@pytest.mark.parametrize("room", ["hall", "bathroom"])
def test_a_fall_beside_a_sensor_that_is_known_to_be_dead_still_rings(home, sensor, room):
    fell, monitor = today(7 * 24 + 8), home.monitor()
    feed(monitor, without(home, sensor, 7, 3))
    assert monitor.situation().faulty == {sensor: "silent"}
    story = [(fell - 70 * MINUTE, "bedroom"), (fell - 60, "bedroom"), *falls(fell, room)[1:]]
    assert 0 < wait(feed(monitor, home.readings(story), until=fell + DAY)[-1:], fell) <= 12 * 60


@fitted(SLOW, HOLDING)
def test_two_falls_in_the_bathroom_blame_no_sensor(home):
    story = [
        move for hour in (8, 12) for move in (*falls(today(hour), "bathroom"), *gets_up(today(hour + 3.8), "bathroom"))
    ]
    assert kinds(home.changes(story, until=today(16))) == ["no_movement"] * 4


def dropout(night, hours):
    start = today(24 * night + 1)
    return [
        (time, Availability(part="device", name="bedroom", ok=time > start)) for time in (start, start + hours * HOUR)
    ]


@pytest.mark.parametrize("answered", [0.5, 5])
@pytest.mark.parametrize(("hours", "rings"), [(0.1, False), (3, False), (3.4, False), (5, True)])
def test_a_dropout_that_was_called_normal_rings_again_only_if_it_lasts_longer(answered, hours, rings):
    monitor = SLOW.monitor()
    first = feed(SLOW.monitor(), dropout(0, 3))[0]
    feed(monitor, dropout(0, 3), (today(1 + answered), Feedback(alert=first.id, action="normal")))
    assert ("sensor_unavailable" in kinds(feed(monitor, dropout(1, hours)))) == rings
    other = (today(60), Availability(part="device", name="kitchen", ok=False))
    assert "sensor_unavailable" in kinds(feed(monitor, other, until=today(60.1)))


def test_a_dropout_that_was_called_normal_at_once_does_not_ring_when_it_comes_again():
    monitor, down = SLOW.monitor(), Availability(part="device", name="bedroom", ok=False)
    (first,) = feed(monitor, (today(1), down), until=today(1) + 130)
    up = (today(1) + 140, down.model_copy(update={"ok": True}))
    feed(monitor, (today(1) + 135, Feedback(alert=first.id, action="normal")), up)
    assert not feed(monitor, (today(1.1), down), until=today(1.1) + 150)


@pytest.mark.parametrize(("every", "minutes"), [(2, 5), (12, 10), (100, 120)])
def test_a_sensor_chatters_after_so_many_triggers_or_so_long_without_a_pause(every, minutes):
    changes = feed(SLOW.monitor(), [Event(today(14) + every * n, "lounge", ON) for n in range(250)])
    (fault,) = (alert for alert in changes if alert.category == "system")
    assert fault.kind == "sensor_chattering"
    assert minutes - 0.1 <= minutes_after(today(14), fault) <= minutes + 2


def test_one_broken_sensor_takes_nothing_from_what_the_others_show():
    chatter = [Event(today(13) + 5 * n, "bedroom", ON) for n in range(1500)]
    cooking = HOLDING.readings(falls(today(14), "kitchen"), stirs(today(14), "kitchen", 20, 20 * MINUTE))
    changes = feed(HOLDING.monitor(limits={"max_still_minutes": 10}), cooking, chatter)
    assert minutes_after(today(14), changes[-1]) == pytest.approx(30, abs=0.5)


def test_a_sensor_is_doubted_only_after_a_good_part_of_the_silence_that_shows_it_dead():
    monitor, stages = SLOW.monitor(), []
    for number, event in enumerate(without(SLOW, "kitchen", 4, 3)):
        feed(monitor, [event])
        if number % 40 == 0:
            scene = load_memory(monitor.snapshot()).scene
            stages.append((scene.doubted, list(scene.faulty)))
    assert [stage for stage, _ in groupby(stages)] == [([], []), (["kitchen"], []), (["kitchen"], ["kitchen"])]
