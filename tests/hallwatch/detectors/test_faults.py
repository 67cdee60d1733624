import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.engine import detect
from hallwatch.events import ON, Event
from tests.hallwatch.detectors.homes import DAY, HOUR, NOON, feed, fidget, kinds, life, opened, trained, walk

WEEK = life(7, seed=2)
MIDNIGHT = WEEK[0].time // DAY * DAY + DAY


@pytest.mark.parametrize("sensor", ["bathroom", "kitchen", "hall"])
def test_a_dead_sensor_is_a_system_alert_and_nothing_else(sensor):
    alerts = detect([event for event in WEEK if event.sensor != sensor or event.time < MIDNIGHT], trained())
    assert [(alert.kind, alert.sensor) for alert in alerts] == [("sensor_silent", sensor)]


@pytest.mark.parametrize("sensor", ["sofa", "bed"])
def test_once_a_dead_sensor_is_known_resting_under_it_raises_nothing(sensor):
    """Until then, resting there can't be told from lying on the floor."""
    alerts = detect([event for event in WEEK if event.sensor != sensor or event.time < MIDNIGHT], trained())
    assert (alerts[-1].kind, alerts[-1].sensor) == ("sensor_silent", sensor)
    assert len(alerts[:-1]) <= 2
    assert alerts[-1].time.timestamp() < WEEK[-1].time - DAY


def test_a_silent_sensor_that_fires_again_is_believed_again():
    monitor = Monitor(trained(), "home")
    changes = feed(monitor, [e for e in WEEK if e.sensor != "bathroom" or not 0 < e.time - MIDNIGHT < 4.5 * DAY])
    assert [(alert.kind, alert.status) for alert in changes] == [("sensor_silent", s) for s in ("open", "resolved")]
    assert not monitor.situation().faulty


def test_a_sensor_stuck_on_is_a_system_alert_and_nothing_else():
    events = [event for event in WEEK if event.sensor != "bathroom" or event.time < MIDNIGHT]
    assert kinds(opened(trained(), events, [Event(MIDNIGHT + 10 * HOUR, "bathroom", ON)])) == ["sensor_stuck"]


def test_a_sensor_stuck_on_does_not_hide_a_collapse():
    alerts = opened(trained(), [Event(NOON, "sofa", ON)], walk(NOON + 60, "hall", "kitchen"), until=NOON + 2 * HOUR)
    assert kinds(alerts) == ["no_movement"]


@pytest.mark.parametrize("hour", [2, 9, 18])
@pytest.mark.parametrize("every", [3, 10])
def test_a_chattering_sensor_is_a_system_alert_and_nothing_else(hour, every):
    noise = fidget(MIDNIGHT + hour * HOUR, "bathroom", 5 * HOUR, every=every)
    changes = feed(Monitor(trained(), "home"), [event for event in WEEK if event.time < MIDNIGHT + 2 * DAY], noise)
    assert [(alert.kind, alert.status) for alert in changes] == [("sensor_chattering", s) for s in ("open", "resolved")]


def test_a_chattering_sensor_does_not_hide_a_collapse():
    noise = fidget(NOON - 60, "sofa", 5 * HOUR, every=8)
    fault, care = opened(trained(), walk(NOON, "hall", "kitchen"), noise)
    assert (fault.kind, care.kind, care.sensor) == ("sensor_chattering", "no_movement", "kitchen")
    assert care.evidence["degraded"] is True


def test_somebody_who_keeps_moving_in_the_bathroom_is_never_written_off_as_a_fault():
    changes = feed(Monitor(trained(), "home"), walk(NOON, "hall"), fidget(NOON + 5, "bathroom", 3 * HOUR, every=60))
    assert changes[0].kind == "overstay"
    assert all(alert.status == "open" for alert in changes)
