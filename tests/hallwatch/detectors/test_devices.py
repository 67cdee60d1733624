"""Alarms, temperatures and things left on, in a home that has learned nothing."""

import pytest

from hallwatch import Event, Floorplan, detect, train
from hallwatch.alerts.monitor import Monitor
from hallwatch.evaluation.replay import rings
from hallwatch.messages.controls import Clock, Feedback, Mode
from hallwatch.refitting import refit
from hallwatch.trajectory.tracker import Tracker
from hallwatch.units import DAY, HOUR, MINUTE

NOON = 1_735_732_800.0
ALARMS = {
    "SOS button": "sos",
    "bathroom fall": "fall",
    "kitchen smoke": "smoke",
    "CO alarm": "carbon_monoxide",
    "gas detector": "gas",
    "bathroom leak": "leak",
}
LOUNGE, BEDROOM, COOKER, TAP = "lounge temperature", "bedroom temperature", "cooker power", "bathroom tap"
SENSORS = ["lounge", "kitchen", "bathroom", *ALARMS, LOUNGE, BEDROOM, COOKER, TAP]


class Home:
    """The monitor is restarted from its snapshot before every step. Only the devices' detectors run."""

    def __init__(self, mode="home", **limits):
        self.model = train([], Floorplan(sensors=SENSORS, limits=limits), detectors=[])
        self.tracker, self.monitor = Tracker(self.model.floorplan, "", {}), Monitor(self.model, "home")
        self.now, self.changes = NOON, []
        self.tell(Mode(mode=mode))

    def _take(self, steps):
        self.monitor = Monitor(self.model, "home", self.monitor.snapshot())
        self.changes += [alert for step in steps for alert in self.monitor.handle(step)]

    def tell(self, control):
        self._take(self.tracker.note(self.now, control))

    def hear(self, sensor, state="ON", then=0.0):
        self._take(self.tracker.handle(Event(self.now, sensor, str(state))))
        if then:
            self.now += then
            self.tell(Clock())

    def rung(self):
        return [(a.kind, a.severity, (a.time.timestamp() - NOON) / MINUTE) for a in self.changes if not a.revision]

    def statuses(self):
        return list({alert.id: alert.status for alert in self.changes}.values())


@pytest.mark.parametrize("mode", ["home", "away", "hospital", "guests", "snooze"])
@pytest.mark.parametrize(("sensor", "kind"), ALARMS.items())
def test_an_alarm_rings_at_once_in_every_mode_and_only_a_person_ends_it(sensor, kind, mode):
    home = Home(mode)
    home.hear(sensor)
    assert home.rung() == [(kind, "high" if kind == "leak" else "critical", 0)]
    home.hear(sensor, "OFF", then=HOUR)
    home.hear("lounge", then=10)
    home.hear("kitchen", then=DAY)
    home.tell(Mode(mode="away"))
    home.tell(Feedback(alert=home.changes[0].id, action="acknowledge"))
    assert home.statuses() == ["acknowledged"]
    home.tell(Feedback(alert=home.changes[0].id, action="resolve"))
    assert home.statuses() == ["resolved"]


def test_frantic_presses_are_one_alert_and_a_later_press_rings_again():
    home = Home()
    for _ in range(4):
        home.hear("SOS button", "emergency", then=3)
    home.hear("lounge", then=20 * MINUTE)
    home.hear("SOS button", "emergency")
    assert home.statuses() == ["open", "open"]


@pytest.mark.parametrize("action", ["resolve", "normal"])
def test_a_press_just_after_the_alert_was_closed_rings_again(action):
    home = Home()
    home.hear("SOS button", then=20)
    home.tell(Feedback(alert=home.changes[0].id, action=action))
    home.hear("SOS button")
    assert home.statuses() == ["resolved", "open"]


@pytest.mark.parametrize("learned_as", ["other", "motion"])
def test_a_stored_model_hears_an_alarm_without_training_again(learned_as):
    stored = train([], Floorplan(sensors={"lounge": {}, "kitchen": {}, "knop": {"kind": learned_as}}))
    model = refit(stored, Floorplan(sensors={"lounge": {}, "kitchen": {}, "knop": {"kind": "sos"}}))
    assert [alert.kind for alert in detect([Event(NOON, "knop", "ON")], model)] == ["sos"]
    assert "knop" not in model.floorplan.movement_sensors()


def test_an_sos_neither_delays_a_collapse_alert_nor_ends_it():
    model = train([], Floorplan(sensors=SENSORS))
    walk = [Event(NOON, "lounge", "ON"), Event(NOON + 9, "kitchen", "ON")]
    presses = [Event(NOON + minutes * MINUTE, "SOS button", "ON") for minutes in range(10, 400, 30)]
    alone, pressing = (detect(events, model, until=NOON + 8 * HOUR) for events in (walk, walk + presses))
    assert [alert.time for alert in pressing if alert.kind != "sos"] == [alert.time for alert in alone] != []


@pytest.mark.parametrize(
    ("lounge", "bedroom", "rung"),
    [
        (20, 14, []),
        (68, 66, []),
        (15, 14, [("too_cold", "medium", 180)]),
        (20, 8, [("too_cold", "high", 30)]),
        (8, 8, [("too_cold", "high", 30)]),
        (50, 52, [("too_cold", "high", 30)]),
        (34, 25, [("too_hot", "high", 30)]),
    ],
)
@pytest.mark.parametrize("mode", ["home", "snooze"])
def test_a_home_that_is_too_cold_or_hot_rings_once_until_it_recovers(lounge, bedroom, rung, mode):
    home = Home(mode)
    home.hear(LOUNGE, lounge)
    home.hear(BEDROOM, bedroom, then=8 * HOUR)
    assert home.rung() == rung
    for sensor in (LOUNGE, BEDROOM):
        home.hear(sensor, 68 if lounge > 45 else 20)
    assert home.statuses() == ["resolved"] * len(rung)


def test_an_aired_room_rings_nobody_and_one_that_hovers_at_the_limit_rings_once():
    home = Home()
    home.hear(LOUNGE, 11, then=15 * MINUTE)
    home.hear(LOUNGE, 19, then=HOUR)
    assert home.rung() == []
    for celsius in (32.3, 31.6) * 4:
        home.hear(LOUNGE, celsius, then=HOUR)
    assert home.statuses() == ["open"]


def test_an_empty_home_may_be_cold_until_somebody_is_back():
    home = Home("away")
    home.hear(LOUNGE, 9, then=DAY)
    assert home.rung() == []
    home.tell(Mode(mode="home"))
    assert home.rung() == [("too_cold", "high", DAY / MINUTE)]


def test_the_floorplans_own_limits_replace_the_guidance():
    home = Home(min_celsius=18, max_water_minutes=5)
    home.hear(LOUNGE, 17)
    home.hear(TAP, 6.5, then=HOUR)
    assert home.rung() == [("tap_left_on", "high", 5), ("too_cold", "high", 30)]


def test_an_oven_left_to_its_thermostat_rings_and_the_alert_ends_when_it_is_off():
    home = Home("guests")
    for _ in range(20):
        home.hear(COOKER, 2400, then=50)
        home.hear(COOKER, 35, then=5 * MINUTE)
    [(kind, _, minutes)] = home.rung()
    assert kind == "cooker_left_on" and 60 <= minutes < 66 and home.statuses() == ["open"]
    home.hear("lounge", then=HOUR)
    assert home.statuses() == ["resolved"]


def test_a_roast_that_is_looked_after_rings_only_after_hours():
    home = Home()
    home.hear(COOKER, 2400)
    for _ in range(8):
        home.hear("kitchen", then=30 * MINUTE)
    assert home.rung() == [("cooker_left_on", "high", 180)]


@pytest.mark.parametrize(("mode", "minutes"), [("home", 25), ("away", 10)])
def test_a_shower_is_fine_and_a_tap_left_running_is_not(mode, minutes):
    home = Home(mode)
    home.hear(TAP, 9, then=8 * MINUTE)
    home.hear(TAP, 0, then=2 * MINUTE)
    home.hear(TAP, 2, then=HOUR)
    assert home.rung() == [("tap_left_on", "high", 10 + minutes)]


@pytest.mark.parametrize("mode", ["home", "away", "snooze"])
@pytest.mark.parametrize(("action", "statuses"), [("acknowledge", ["open"]), ("resolve", ["resolved"])])
def test_an_alarm_that_is_only_acknowledged_rings_again_in_every_mode(mode, action, statuses):
    home = Home(mode)
    home.hear("SOS button")
    home.tell(Feedback(alert=home.changes[0].id, action=action))
    home.hear("lounge", then=35 * MINUTE)
    assert [alert.status for alert in home.changes if alert.kind == "sos"][-1:] == statuses


def test_a_devices_alert_shows_no_route_and_is_no_false_alert():
    rooms = [Event(NOON + 20 * n, room, "ON") for n, room in enumerate(["lounge", "kitchen", "bathroom"] * 5)]
    [alert] = detect([*rooms, Event(NOON + 300, "kitchen smoke", "ON")], Home().model)
    assert alert.evidence.keys() == {"since", "last_movement"}
    assert not rings(alert)
