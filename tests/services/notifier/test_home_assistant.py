import json
from contextlib import closing

import pytest

from hallwatch.alerts.situation import Situation
from hallwatch.messages.controls import Feedback
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.payloads import CurrentActivity
from tests.mesh import Listener, until
from tests.services.notifier.rig import moment

CONFIG = "homeassistant/device/hallwatch_home/config"


class Hub(Listener):
    """Home Assistant's side of the broker."""

    def __init__(self, rig, bus):
        super().__init__(bus, "#")
        self.rig = rig

    def heard(self, topic):
        return [message.payload for message in self.poll() if message.topic == topic]

    def component(self, name):
        return json.loads(self.rig.until(lambda: self.heard(CONFIG))[0])["components"][name]

    def shows(self, **wanted):
        topic = self.component("status")["state_topic"]
        self.rig.until(lambda: self.heard(topic) and wanted.items() <= json.loads(self.heard(topic)[-1]).items())
        return json.loads(self.heard(topic)[-1])


@pytest.fixture
def hub(rig, household):
    rig.add(sources=[{"broker": household, "preset": "zigbee2mqtt"}], notify={"home_assistant": True})
    with closing(MqttBus(Address.parse(household))) as bus:
        yield Hub(rig, bus)


def test_the_device_follows_the_home_and_its_button_acknowledges(rig, hub):
    rig.bus.publish(topics.situation("home"), Situation(last_movement=moment(), room="hall", person="home"))
    rig.bus.publish(topics.activity("home"), CurrentActivity(activity="Cook", since=""))
    hub.shows(status="ok", whereabouts="home", last_place="hall", activity="Cook", mode="home")
    alert = rig.open()
    rig.bus.publish(topics.alerts("home", alert.kind), alert)
    assert hub.shows(status="alert")["details"]["reason"] == alert.reason
    entity = hub.component("alert")
    [event] = map(json.loads, rig.until(lambda: hub.heard(entity["state_topic"])))
    assert (event["event_type"], event["kind"]) == ("care", "overstay")
    assert "care" in entity["event_types"]
    button = hub.component("acknowledge")
    hub.bus.publish(button["command_topic"], button["payload_press"])
    assert rig.until(rig.controls) == [Feedback(alert="a1", action="acknowledge", by="Home Assistant")]
    rig.bus.publish(topics.alerts("home", alert.kind), rig.revise(alert, status="acknowledged"))
    hub.shows(status="acknowledged")


def test_a_mode_expires_and_an_old_or_unknown_one_is_ignored(rig, hub):
    hub.bus.publish("hallwatch-ha/home/mode/set", "away", qos=1, retain=True)
    until(lambda: hub.heard("hallwatch-ha/home/mode/set"))
    hub.shows(status="ok")
    for mode in ("party", "snooze"):
        hub.bus.publish(hub.component("mode")["command_topic"], mode)
    [control] = rig.until(rig.controls)
    assert control.mode == "snooze"
    assert control.until == pytest.approx(rig.clock.wall() + 3600, abs=120)


def test_a_stay_in_hospital_can_be_chosen_and_lasts_a_fortnight(rig, hub):
    hub.shows(status="ok")
    assert "hospital" in hub.component("mode")["options"]
    hub.bus.publish(hub.component("mode")["command_topic"], "hospital")
    [control] = rig.until(rig.controls)
    assert (control.mode, round((control.until - rig.clock.wall()) / 86_400)) == ("hospital", 14)


def test_the_device_is_announced_again_when_home_assistant_starts(rig, hub):
    hub.shows(status="ok")
    hub.bus.publish("homeassistant/status", "online")
    rig.until(lambda: len(hub.heard(CONFIG)) == len(hub.heard("hallwatch-ha/home/state")) == 2)


def test_the_device_shows_blindness_goes_unavailable_with_us_and_leaves_with_its_section(rig, hub):
    rig.silent.add(topics.status("home"))
    hub.shows(status="blind")
    rig.restart()
    rig.until(lambda: b"offline" in hub.heard("hallwatch-ha/home/availability"))
    rig.until(lambda: len(hub.heard(CONFIG)) == 2)
    rig.edit()
    rig.until(lambda: hub.heard(CONFIG)[-1] == b"")


def test_the_last_word_of_a_notifier_that_was_replaced_does_not_leave_the_device_unavailable(rig, hub):
    availability = "hallwatch-ha/home/availability"
    rig.until(lambda: hub.heard(availability))
    hub.bus.publish(availability, "offline", qos=1, retain=True)
    rig.until(lambda: hub.heard(availability)[-2:] == [b"offline", b"online"])
