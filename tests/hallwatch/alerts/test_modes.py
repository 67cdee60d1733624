from hallwatch.alerts.monitor import Monitor
from hallwatch.messages.controls import Mode
from tests.hallwatch.detectors.homes import (
    DAY,
    HOUR,
    NOON,
    feed,
    kinds,
    minutes_after,
    opened,
    trained,
    untrained,
    walk,
)

COLLAPSE = walk(NOON, "hall", "kitchen")
AWAY = (NOON + 60, Mode(mode="away", until=NOON + 3 * DAY))
PACING = walk(NOON + 60, *["hall", "living_room"] * 75, every=6)


def test_while_away_silence_and_a_stray_trigger_are_fine():
    assert not opened(trained(), COLLAPSE, AWAY, walk(NOON + DAY, "sofa", "sofa"), until=NOON + 3 * DAY)


def test_while_away_a_second_sensor_is_one_intrusion():
    (alert,) = opened(trained(), COLLAPSE, AWAY, walk(NOON + DAY, *["sofa", "living_room", "hall", "bed"] * 20))
    assert (alert.kind, alert.category, alert.time.timestamp()) == ("intrusion", "security", NOON + DAY + 5)


def test_with_pets_an_intrusion_takes_a_hand():
    model = untrained(pets=True)
    assert not opened(model, AWAY, walk(NOON + DAY, "sofa", "living_room"))
    assert kinds(opened(model, AWAY, walk(NOON + DAY, "front_door", "entrance"))) == ["intrusion"]


def test_away_expires_and_nobody_coming_back_is_then_noticed():
    monitor = Monitor(trained(), "home")
    assert not feed(monitor, COLLAPSE, AWAY, until=NOON + 3 * DAY + HOUR)
    assert monitor.situation().mode == "home"
    assert kinds(monitor.advance(NOON + 5 * DAY)) == ["long_absence"]


def test_setting_away_resolves_an_alert_about_silence():
    changes = feed(Monitor(trained(), "home"), COLLAPSE, (NOON + 3 * HOUR, Mode(mode="away")))
    assert [alert.status for alert in changes] == ["open", "resolved"]


def test_guests_explain_a_bustle_but_not_a_collapse():
    guests = (NOON - 1, Mode(mode="guests", until=NOON + DAY))
    assert kinds(opened(trained(), PACING)) == ["pacing"]
    assert not opened(trained(), guests, PACING)
    assert kinds(opened(trained(), guests, COLLAPSE, until=NOON + 3 * HOUR)) == ["no_movement"]


def test_a_silence_that_outlasts_a_snooze_rings_when_it_ends():
    (alert,) = opened(trained(), COLLAPSE, (NOON + 60, Mode(mode="snooze", until=NOON + 4 * HOUR)), until=NOON + DAY)
    assert (alert.kind, minutes_after(NOON, alert)) == ("no_movement", 240)
