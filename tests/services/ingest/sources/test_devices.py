"""Each sort of device, from what its system says of it, through the drafted floorplan, to a reading.

The Zigbee devices have the fields and words of their definitions in zigbee-herdsman-converters.
"""

import json

import pytest

from hallwatch.floorplan.file import parse_floorplan
from hallwatch.floorplan.sources import Source
from services.bus.wire import Message
from services.ingest.sources.changes import Change, ChangeFilter, Said, SourceState
from services.ingest.sources.draft import interpret, write_draft
from services.ingest.sources.presets import topics_by_broker
from services.ingest.sources.survey import Survey
from tests.clock import FakeClock
from tests.house import device

LIST = "zigbee2mqtt/bridge/devices"
NOON = 1_735_732_800.0  # 2025-01-01 12:00 UTC


def enum(field, *values):
    return {"type": "enum", "property": field, "access": 1, "values": values}


def number(field, unit):
    return {"type": "numeric", "property": field, "access": 1, "unit": unit}


def message(topic, payload, retained=False):
    return Message(topic, (payload if isinstance(payload, str) else json.dumps(payload)).encode(), retained)


class Drafted:
    def __init__(self, heard):
        survey = Survey()
        for topic, payload in {"zigbee2mqtt/Hall": {"occupancy": False}, **heard}.items():
            survey.hear(message(topic, payload))
        entries = interpret(survey.found())
        self.left_out = {entry.name: entry.doubt for entry in entries if entry.doubt}
        self.plan = parse_floorplan(write_draft(entries, Source(broker="mqtt://127.0.0.1"), "UTC"))
        self.kinds = {name: sensor.kind for name, sensor in self.plan.sensors.items() if name != "Hall"}
        [sensors] = topics_by_broker(self.plan).values()
        self._changes = ChangeFilter("the broker", sensors, SourceState(), FakeClock(NOON))

    def hear(self, topic, *payloads, retained=False):
        assert topic in self._changes.topics
        for payload in payloads:
            self._changes.handle(message(topic, payload, retained))
        self.news = [news for news in self._changes.news() if not isinstance(news, Said)]
        return [news.state for news in self.news if isinstance(news, Change)]


def zigbee(*devices):
    return Drafted({LIST: [device("Hall", "occupancy"), *devices]})


FALL_POSTURES = enum("status", "unoccupied", "occupied", "sitting", "on_the_bed", "low_posture", "falling")
FOB = enum("action", "disarm", "arm_all_zones", "emergency")


@pytest.mark.parametrize(
    ("name", "exposed", "description", "kind", "calm", "active"),
    [
        ("0x01", enum("action", "emergency"), "SOS button", "sos", "", "emergency"),
        ("0x01", enum("action", "single", "double", "hold"), "SOS Button", "sos", "", "hold"),
        ("0x01", "sos", "SOS button", "sos", False, True),
        ("0x01", FOB, "Smart remote controller", "sos", "disarm", "emergency"),
        ("Pendant", enum("action", "on", "off"), "Switch", "sos", "", "off"),
        ("OK button", enum("action", "single", "release"), "Wireless button", "ok_button", "release", "single"),
        ("0x01", enum("fall_down_status", "none", "maybe_fall", "fall"), "", "fall", "maybe_fall", "fall"),
        ("0x01", enum("fall_status", "normal", "fall_warning", "fall_alarm"), "", "fall", "normal", "fall_alarm"),
        ("0x01", FALL_POSTURES, "Fall Detection Sensor", "fall", "sitting", "falling"),
        ("0x01", "smoke", "", "smoke", False, True),
        ("0x01", "carbon_monoxide", "", "carbon_monoxide", False, True),
        ("0x01", "gas", "", "gas", False, True),
        ("0x01", "water_leak", "", "leak", False, True),
        ("Bed mat", "contact", "Door sensor", "bed", False, True),
        ("Armchair pad", "water_leak", "Leak sensor", "chair", False, True),
        ("Toilet flush", "water_leak", "Leak sensor", "flush", False, True),
        ("0x01", enum("presence_state", "none", "presence", "move"), "", "presence", "none", "presence"),
        ("0x01", "occupancy_1", "Presence Gen4 Zigbee", "presence", False, True),
    ],
)
@pytest.mark.parametrize("output", ["json", "attribute"])
def test_a_zigbee_device_is_found_and_heard(name, exposed, description, kind, calm, active, output):
    home = zigbee(device(name, exposed, "battery", description=description))
    assert home.kinds == {name: kind}
    field, topic = exposed if isinstance(exposed, str) else exposed["property"], f"zigbee2mqtt/{name}"
    if output == "json":
        assert home.hear(topic, {field: calm}, {"battery": 90}, {field: active}) == ["ON"]
    else:
        assert home.hear(f"{topic}/{field}", calm, active) == ["ON"]


def test_each_press_counts_from_the_very_first_but_a_retained_one_does_not():
    home, press = zigbee(device("SOS", enum("action", "emergency"))), {"action": "emergency"}
    assert home.hear("zigbee2mqtt/SOS", press, retained=True) == []
    assert home.hear("zigbee2mqtt/SOS", press, {"battery": 80}, press) == ["ON", "ON"]


@pytest.mark.parametrize("retained", [False, True])
def test_an_alarm_or_a_cold_room_counts_however_it_is_first_heard_and_only_once(retained):
    home = zigbee(device("Alarm", "smoke"), device("Lounge", number("temperature", "°C")))
    assert home.hear("zigbee2mqtt/Alarm", {"smoke": True}, {"smoke": True}, retained=retained) == ["ON"]
    assert home.hear("zigbee2mqtt/Lounge", {"temperature": 8}, {"temperature": 8}, retained=retained) == ["8"]


def test_a_radar_is_one_witness_with_one_battery():
    fields = "presence", enum("motion_state", "none", "large", "small", "static"), "occupancy_2", "battery"
    home = zigbee(device("Den", *fields, number("temperature", "°C")))
    assert home.kinds == {
        "Den": "presence",
        "Den motion state": "motion",
        "Den occupancy 2": "presence",
        "Den temperature": "temperature",
    }
    assert {home.plan.witness(name) for name in home.plan.movement_sensors()} == {"Hall", "Den"}
    home.hear("zigbee2mqtt/Den", *({"presence": True, "motion_state": word} for word in ("static", "small", "large")))
    assert home.news == [Change("Den motion state", "ON", NOON)]
    home.hear("zigbee2mqtt/Den", {"battery": 3})
    assert len(home.news) == 1


def test_a_plug_is_heard_by_its_power_and_not_its_relay():
    fields = "state", number("power", "W"), number("temperature", "°C")
    home = zigbee(device("Kettle", *fields), device("Hob", *fields))
    assert home.kinds == {"Kettle": "appliance", "Hob": "cooker"}
    reports = ({"state": "ON", "power": watts} for watts in (0, 1, 1900))
    assert home.hear("zigbee2mqtt/Kettle", *reports) == ["1", "1900"]


@pytest.mark.parametrize(
    ("listed", "reason"),
    [
        (device("Patio", "occupancy", description="Hue motion outdoor sensor"), "not in the home"),
        (device("By the bins", "occupancy", description="Outdoor motion sensor"), "not in the home"),
        (device("Car door", "contact"), "travels"),
        (device("Keys", "presence", description="Arrival sensor"), "travels"),
        (device("Key fob", "presence"), "travels"),
        (device("Lounge", "occupancy", {"type": "climate", "features": []}), "thermostat"),
        (device("Lounge", "occupancy", description="Radiator valve"), "setting"),
        (device("Fridge plug", "state", number("power", "W")), "only a hand"),
        (device("Freezer", number("temperature", "°C")), "air of a room"),
        (device("Dimmer", enum("action", "on", "off")), "ok_button"),
        (device("Lamp", "state"), "senses nothing"),
        (device("Old", "occupancy", disabled=True), "disabled"),
        ({"friendly_name": "0x02", "definition": None}, "does not support"),
    ],
)
def test_what_is_left_out_is_listed_with_its_reason(listed, reason):
    home = zigbee(listed)
    assert home.kinds == {} and reason in home.left_out[listed["friendly_name"]]


def statestream(**entities):
    heard = {}
    for name, (domain, state, attributes) in entities.items():
        heard[f"homeassistant/{domain}/{name}/state"] = state
        heard |= {f"homeassistant/{domain}/{name}/{key}": json.dumps(value) for key, value in attributes.items()}
    return Drafted(heard)


def test_home_assistants_entities_are_known_by_their_classes():
    home = statestream(
        a=("binary_sensor", "off", {"device_class": "smoke"}),
        b=("binary_sensor", "off", {"device_class": "moisture"}),
        bed_mat=("binary_sensor", "on", {"device_class": "door"}),
        bathroom_fall=("binary_sensor", "off", {"device_class": "safety"}),
        lounge=("sensor", "20.5", {"device_class": "temperature"}),
        kettle=("sensor", "0", {"device_class": "power", "unit_of_measurement": "kW"}),
        mains=("sensor", "0", {"device_class": "volume_flow_rate"}),
        gas=("sensor", "5120", {"device_class": "gas"}),
        co=("sensor", "2", {"device_class": "carbon_monoxide"}),
        pump=("binary_sensor", "on", {"device_class": "running"}),
    )
    assert {name.partition(".")[2]: kind for name, kind in home.kinds.items()} == {
        **{"a": "smoke", "b": "leak", "bed_mat": "bed", "bathroom_fall": "fall"},
        **{"lounge": "temperature", "kettle": "appliance", "mains": "water"},
    }
    assert set(home.left_out) == {"sensor.gas", "sensor.co", "binary_sensor.pump"}
    assert home.plan.sensors["sensor.kettle"].on_above == 0.025
    assert home.hear("homeassistant/binary_sensor/bed_mat/state", "on", "off") == ["ON"]


def test_home_assistants_button_is_pressed_when_its_time_changes():
    topic, old, new = "homeassistant/event/sos/state", "2024-12-01T09:00:00.000+00:00", "2025-01-01T11:59:59.900+00:00"
    home = statestream(sos=("event", old, {"device_class": "button"}))
    assert home.hear(topic, old, "unavailable", old) == []
    assert home.hear(topic, new, new) == ["ON"]
    assert statestream(sos=("event", "unknown", {})).hear(topic, new) == ["ON"]


def test_an_esphome_node_gives_its_radar_its_meter_and_its_button():
    home = Drafted(
        {
            "den/status": "online",
            **{f"den/binary_sensor/{name}/state": "OFF" for name in ("presence", "moving_target", "still_target")},
            "den/sensor/temperature/state": "19.5",
            "den/sensor/wifi_signal/state": "-60",
            "plug/status": "online",
            "plug/sensor/kettle_power/state": "0.0",
            "homeassistant/event/den/sos/config": {"stat_t": "den/event/sos/state"},
        }
    )
    assert home.kinds == {
        **{"den/presence": "presence", "den/moving_target": "motion", "den/still_target": "presence"},
        **{"den/temperature": "temperature", "plug/kettle_power": "appliance", "den/sos": "sos"},
    }
    assert list(home.left_out) == ["den/wifi_signal"]
    assert home.hear("den/event/sos/state", {"event_type": "press"}) == ["ON"]
    assert home.hear("plug/sensor/kettle_power/state", "0.0", "2010.5") == ["2010.5"]


def test_a_button_that_leaves_sos_set_is_heard_again_but_not_for_a_battery_report():
    home, topic = zigbee(device("Pendant", "sos", description="SOS button")), "zigbee2mqtt/Pendant"
    assert home.hear(topic, {"sos": False, "battery": 90}, {"sos": True, "battery": 90, "linkquality": 80}) == ["ON"]
    assert home.hear(topic, {"sos": True, "battery": 89, "linkquality": 80}) == []
    assert home.hear(topic, {"sos": True, "battery": 89}, retained=True) == []
    assert home.hear(topic, {"sos": True, "battery": 89, "linkquality": 72}) == ["ON"]
