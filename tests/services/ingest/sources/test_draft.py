import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.floorplan.file import parse_floorplan
from hallwatch.floorplan.sources import Source
from services.bus.wire import Message
from services.ingest.sources.draft import interpret, write_draft
from services.ingest.sources.presets import topics_by_broker
from services.ingest.sources.survey import Survey
from tests.house import DEVICES, device

LIST = "zigbee2mqtt/bridge/devices"


def draft_text(heard):
    survey = Survey()
    for topic, payload in heard.items():
        survey.hear(Message(topic, (payload if isinstance(payload, str) else json.dumps(payload)).encode()))
    return write_draft(interpret(survey.found()), Source(broker="mqtt://me:it's@127.0.0.1"), "Europe/London")


def draft(heard):
    return parse_floorplan(draft_text(heard))


def topics(plan):
    return {tap.name: tap.topic for taps in topics_by_broker(plan).values() for tap in taps}


def test_zigbee2mqtts_list_gives_kinds_rooms_and_the_outer_door():
    plan = draft({LIST: DEVICES, "zigbee2mqtt/a group": {"occupancy": True}})
    assert {name: (sensor.kind, sensor.room) for name, sensor in plan.sensors.items()} == {
        "Front door": ("door", "front door"),
        "Hall/motion": ("motion", "hall"),
        "Bathroom motion": ("motion", "bathroom"),
        "Bedroom motion": ("motion", "bedroom"),
        "Kitchen motion": ("motion", "kitchen"),
        "Living room": ("presence", "living room"),
        "Kettle plug": ("appliance", None),
    }
    assert plan.outer_doors == ("Front door",)
    assert topics(plan)["Hall/motion"] == "zigbee2mqtt/Hall/motion"


@pytest.mark.parametrize(
    ("listed", "kind"),
    [
        (device("0x00158d0001", "occupancy"), None),
        (device("0x00158d0001", "occupancy", description="mmWave occupancy sensor"), "presence"),
        (device("0x00158d0001", "contact"), "contact"),
        (device("Fridge door", "contact"), "contact"),
        (device("Night light", "occupancy", "state"), "motion"),
    ],
)
def test_only_what_is_sure_is_stated(listed, kind):
    plan = draft({LIST: [listed]})
    assert [(sensor.kind, sensor.room) for sensor in plan.sensors.values()] == [(kind, None)]
    assert plan.outer_doors is None


def test_outer_doors_are_left_to_be_learned_while_one_door_is_in_doubt():
    assert draft({LIST: [*DEVICES, device("Kitchen door", "contact")]}).outer_doors is None


def test_what_may_see_strangers_is_left_out_and_can_be_put_back():
    text = draft_text({LIST: [*DEVICES, device("Garden", "occupancy"), device("Old", "occupancy", disabled=True)]})
    assert len(parse_floorplan(text).sensors) == 7
    assert topics(parse_floorplan(text.replace("# Garden", "Garden")))["Garden"] == "zigbee2mqtt/Garden"


def test_without_a_list_sensors_are_known_by_their_messages():
    heard = {"z/bridge/state": "online", "z/hall": {"occupancy": False}, "z/lamp": {"state": "ON"}}
    heard |= {"zigbee2mqtt/door": {"contact": True}, "elsewhere/x": {"contact": True}}
    assert topics(draft(heard)) == {"hall": "z/hall", "door": "zigbee2mqtt/door"}


def test_each_sensor_is_taken_once_under_the_name_that_home_assistants_history_has():
    heard = {
        LIST: [device("Küche/PIR", "occupancy")],
        "homeassistant/binary_sensor/0x01/occupancy/config": {
            "state_topic": "zigbee2mqtt/Küche/PIR",
            "default_entity_id": "binary_sensor.küche/pir_occupancy",
        },
        "ha/binary_sensor/kuche_pir_occupancy/state": "off",
        "bed-node/binary_sensor/mat/state": "ON",
        "homeassistant/binary_sensor/bed-node/mat/config": {
            "stat_t": "bed-node/binary_sensor/mat/state",
            "name": "Mat",
            "dev_cla": "occupancy",
            "dev": {"name": "Bed node"},
        },
        "ha/binary_sensor/bed_node_mat/state": "on",
        "hall-node/binary_sensor/pir/state": "OFF",
        "ha/binary_sensor/lumi_1/state": "unavailable",
        "ha/binary_sensor/lumi_1/device_class": '"motion"',
        "ha/binary_sensor/back_door/state": "off",
        "ha/binary_sensor/hall_smoke/state": "off",
        "ha/binary_sensor/door_battery/state": "off",
        "ha/binary_sensor/workday/state": "on",
    }
    assert topics(draft(heard)) == {
        "binary_sensor.kuche_pir_occupancy": "zigbee2mqtt/Küche/PIR",
        "binary_sensor.bed_node_mat": "bed-node/binary_sensor/mat/state",
        "hall-node/pir": "hall-node/binary_sensor/pir/state",
        "binary_sensor.lumi_1": "ha/binary_sensor/lumi_1/state",
        "binary_sensor.back_door": "ha/binary_sensor/back_door/state",
        "binary_sensor.hall_smoke": "ha/binary_sensor/hall_smoke/state",
    }


def test_the_examples_in_the_comments_work():
    text = draft_text({LIST: DEVICES})
    for start in ("name:", "notify:", "rooms:", "pets:", "  "):
        text = text.replace(f"\n# {start}", f"\n{start}")
    plan = parse_floorplan(text)
    assert plan.name and plan.pets and plan.notify.contacts and plan.rooms["bathroom"].max_stay_minutes


@given(st.text("ab1 :{}[],'\"\\&*!|>%@-~<é/", min_size=1, max_size=12) | st.sampled_from(["null", "on", "010", "<<"]))
def test_any_name_stays_the_text_that_it_was(name):
    assert topics(draft({LIST: [device(name, "occupancy")]})) == {name: f"zigbee2mqtt/{name}"}
