import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.floorplan.file import parse_floorplan
from services.bus.wire import Message
from services.ingest.sources.changes import Change, ChangeFilter, Said, SourceState
from services.ingest.sources.presets import topics_by_broker, unheard
from tests.clock import FakeClock

ZIGBEE = "sensors: {hall/pir: , door: {kind: door}, sofa: {kind: presence}}\nsources: [{%s, preset: zigbee2mqtt}]"
STATESTREAM = "sensors: [binary_sensor.hall_motion]\nsources: [{%s, preset: homeassistant, base: ha/}]"
ESPHOME = "sensors: [hall]\nsources: [{%s, preset: esphome, sensors: {hall: node/pir}}]"
HALL, DOOR, BRIDGE = "zigbee2mqtt/hall/pir", "zigbee2mqtt/door", "zigbee2mqtt/bridge/state"
STILL, MOVING = {"occupancy": False}, {"occupancy": True}


def plan(text):
    return parse_floorplan(text % "broker: 'mqtt://127.0.0.1'")


class Ear:
    def __init__(self, text, since=None, **said):
        [sensors] = topics_by_broker(plan(text)).values()
        self.clock, self.known = FakeClock(), SourceState(said=said, told=said)
        self.edges = ChangeFilter("the broker", sensors, self.known, self.clock, since and self.clock.wall() + since)

    def __call__(self, topic, *payloads, retained=False):
        assert topic in self.edges.topics
        for payload in payloads:
            text = payload if isinstance(payload, str) else json.dumps(payload)
            self.edges.handle(Message(topic, text.encode(), retained))
        self.news = [news for news in self.edges.news() if self.known.keep(news) or not isinstance(news, Said)]
        return [news.state if isinstance(news, Change) else (news.part, news.ok) for news in self.news]

    @property
    def ago(self):
        return round(self.clock.wall() - self.news[-1].time)


def mapped(feed):
    return Ear("sensors: [s]\nsources: [{%s, sensors: {s: {topic: t, " + feed + "}}}]")


def test_only_a_change_is_movement():
    hear = Ear(ZIGBEE)
    assert hear(HALL, MOVING, {**MOVING, "battery": 80}) == []
    assert hear(HALL, STILL, STILL, MOVING, MOVING, {"battery": 79}, {"occupancy": None}, MOVING) == ["OFF", "ON"]


def test_a_retained_state_is_no_change():
    hear = Ear(ZIGBEE)
    assert hear(HALL, STILL) + hear(HALL, MOVING, retained=True) + hear(HALL, MOVING) == []


def test_contact_true_is_closed():
    assert Ear(ZIGBEE)(DOOR, {"contact": True}, {"contact": False}, {"contact": True}) == ["ON", "OFF"]


def test_a_presence_sensor_is_read_by_its_presence():
    assert Ear(ZIGBEE)("zigbee2mqtt/sofa", {"presence": False, **STILL}, {"presence": True, **STILL}) == ["ON"]


@pytest.mark.parametrize(("offline", "online"), [("offline", "online"), ({"state": "offline"}, {"state": "online"})])
@pytest.mark.parametrize(("topic", "part"), [(BRIDGE, "bridge"), (f"{HALL}/availability", "device")])
def test_what_is_sent_again_after_an_outage_is_no_movement_but_a_change_is(topic, part, offline, online):
    hear = Ear(ZIGBEE)
    hear(HALL, STILL, MOVING)
    assert hear(topic, offline, offline, online, online) == [(part, False), "OFF", (part, True)]
    assert hear(HALL, MOVING, STILL) == []
    hear(topic, offline, online)
    hear.clock.advance(60)
    assert hear(HALL, MOVING) == ["ON"]


def test_the_first_movement_after_a_restart_counts_though_the_last_value_was_never_a_reading():
    before = Ear(ZIGBEE)
    assert before(HALL, STILL) + before(DOOR, {"contact": True}) == []
    hear = Ear(ZIGBEE, **before.known.said)
    assert hear(HALL, MOVING) + hear(DOOR, {"contact": False}) == ["ON", "ON"]


def test_motion_that_was_held_at_a_restart_ends_when_it_was_last_heard():
    hear = Ear(ZIGBEE, since=-600, **{"hall/pir": "ON"})
    assert (hear(HALL, MOVING), hear.ago) == (["OFF"], 600)


@pytest.mark.parametrize("before", [[], ["offline"]], ids=["with us", "by itself"])
@pytest.mark.parametrize(
    ("after", "said", "told"), [(2, [MOVING, MOVING], []), (2, [STILL, MOVING], ["ON"]), (60, [MOVING], ["ON"])]
)
def test_only_the_first_value_from_a_bridge_that_has_just_started_may_be_a_stale_cache(before, after, said, told):
    hear = Ear(ZIGBEE, **{"hall/pir": "OFF"})
    hear(BRIDGE, *before, "online")
    hear.clock.advance(after)
    assert hear(HALL, *said) == told


@pytest.mark.parametrize(("ago", "told"), [(0, ["ON"]), (20, [])])
def test_last_seen_tells_a_cache_from_a_movement(ago, told):
    hear = Ear(ZIGBEE, **{"hall/pir": "OFF"})
    hear(BRIDGE, "online")
    assert hear(HALL, {**MOVING, "last_seen": hear.clock.wall() - ago}) == told


@pytest.mark.parametrize("spell", [lambda at: int(at * 1000), lambda at: datetime.fromtimestamp(at, UTC).isoformat()])
def test_last_seen_says_when_it_happened(spell):
    hear = Ear(ZIGBEE)
    assert (hear(HALL, STILL, {**MOVING, "last_seen": spell(hear.clock.wall() - 7200)}), hear.ago) == (["ON"], 7200)


def test_a_lost_bridge_names_the_sensors_behind_it_and_no_others():
    shed = "preset: zigbee2mqtt, base: shed, sensors: [gate]"
    hear = Ear("sensors: [hall, gate]\nsources: [&a {%s, preset: zigbee2mqtt}, {<<: *a, " + shed + "}]")
    hear("zigbee2mqtt/hall", STILL)
    hear("shed/bridge/state", "offline")
    assert hear.known.lost() == set(hear.news[0].sensors) == {"gate"}
    hear.edges.connection(False)
    hear("shed/bridge/state")
    assert hear.known.lost() == {"hall", "gate"}


def test_a_repeated_online_loses_no_movement():
    hear = Ear(ZIGBEE)
    assert hear(HALL, STILL) + hear(BRIDGE, "online") + hear(HALL, MOVING) == ["ON"]


def test_a_cached_state_does_not_revive_a_device_but_a_change_does():
    hear = Ear(ZIGBEE)
    hear(f"{HALL}/availability", "offline", retained=True)
    assert hear(HALL, STILL, STILL) == []
    assert hear(HALL, MOVING) == [("device", True), "ON"]


def test_held_motion_ends_when_the_sensor_is_lost_and_not_when_it_returns():
    hear = Ear(ZIGBEE)
    hear(HALL, STILL, MOVING)
    assert hear(f"{HALL}/availability", "offline") == [("device", False), "OFF"]
    assert hear(f"{HALL}/availability", "online") + hear(HALL, STILL) == [("device", True)]


def test_a_door_that_was_shut_unheard_does_not_stay_open():
    assert Ear(ZIGBEE, door="ON")(DOOR, {"contact": True}, {"contact": True}, retained=True) == ["OFF"]


def test_an_open_door_stays_open_through_an_outage_even_with_no_stated_kind():
    hear = Ear("sensors: [door]\nsources: [{%s, preset: zigbee2mqtt}]", door="ON")
    assert hear(BRIDGE, "offline", "online") + hear(DOOR, {"contact": False}) == [("bridge", False), ("bridge", True)]


def test_a_wandering_battery_level_is_low_once():
    hear = Ear(ZIGBEE)
    assert hear(HALL, *({"battery": level} for level in (50, 16, 14, 19, 12, None, 30, 9))) == [("battery", False)]
    assert hear(HALL, {"battery": 100}, {"battery": 100, "battery_low": True}) == [
        ("battery", True),
        ("battery", False),
    ]


def test_a_device_that_leaves_the_list_is_unavailable():
    hear, roll = Ear(ZIGBEE), "zigbee2mqtt/bridge/devices"
    assert hear(roll, [{"friendly_name": "door"}], retained=True) == []
    assert hear(roll, [{"friendly_name": "renamed"}]) == [("device", False)]
    assert hear(f"{DOOR}/availability", "online") == []
    assert hear(roll, [{"friendly_name": "door"}]) == [("device", True)]


def test_statestream():
    hear, topic = Ear(STATESTREAM), "ha/binary_sensor/hall_motion/state"
    assert hear(topic, "off", "on", "on", "off") == ["ON", "OFF"]
    assert hear(topic, "unavailable", "on", "off", "unknown", "on") == [
        ("device", False),
        ("device", True),
        "ON",
        "OFF",
        "ON",
    ]
    assert hear("ha/sensor/hall_battery/state", "8", "unavailable") == [("battery", False)]
    assert hear("ha/binary_sensor/hall_battery/state", "off") == []
    assert hear("homeassistant/status", "offline") + hear(topic, "off", retained=True) == [("bridge", False), "OFF"]
    assert hear(topic, "on") == [("bridge", True), "ON"]


def test_esphome():
    hear, topic = Ear(ESPHOME), "node/binary_sensor/pir/state"
    assert hear(topic, "OFF", "ON", "OFF") == ["ON", "OFF"]
    assert hear("node/status", "offline", "online") + hear(topic, "OFF") == [("device", False), ("device", True)]


@pytest.mark.parametrize(
    ("feed", "off", "on"),
    [
        ("", "closed", "open"),
        ("path: a.0.b", {"a": [{"b": 0}]}, {"a": [{"b": 1}]}),
        ("path: $.motion, on_value: false", {"motion": True}, {"motion": False}),
        ("on_value: 255", "0", "255"),
        ("off_value: idle", "IDLE", "alarm"),
        ("path: contact", {"contact": True}, {"contact": False}),
    ],
)
def test_a_general_mapping(feed, off, on):
    assert mapped(feed)("t", off, on, on, off) == ["ON", "OFF"]


def test_a_momentary_sensor_moves_with_each_message_that_is_not_retained():
    hear, code = mapped("path: code, on_value: A1, off_value: A0, momentary: true"), {"code": "A1"}
    assert hear("t", code, retained=True) == []
    assert hear("t", code, {"code": "B7"}, code) == ["ON", "ON"]


@pytest.mark.parametrize(
    "payload",
    [b"{", b"\xff\xfe", b"[" * 5000, b'{"occupancy": "maybe"}', b'{"occupancy": {}}', b"true", b" " * 70_000],
    ids=range(7),
)
def test_a_bad_payload_is_refused_and_changes_nothing(payload):
    hear = Ear(ZIGBEE)
    hear(HALL, STILL)
    with pytest.raises(InputError):
        hear.edges.handle(Message(HALL, payload))
    assert hear(HALL, MOVING) == ["ON"]


FIELDS = st.sampled_from(["occupancy", "contact", "battery", "battery_low", "state", "friendly_name"])
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=3),
    max_leaves=6,
)


@given(DOCUMENTS)
def test_no_payload_crashes_it_or_is_movement_by_being_repeated(document):
    edges = Ear(ZIGBEE).edges
    for topic in edges.topics * 2:
        with suppress(InputError):
            edges.handle(Message(topic, json.dumps(document).encode()))
    assert not [news for news in edges.news() if isinstance(news, Change)]


def test_a_preset_leaves_alone_what_another_source_lists():
    text = """
        sensors: [a, b, c#]
        sources:
          - &first {%s, preset: zigbee2mqtt}
          - {<<: *first, preset: esphome, sensors: {b: n/b, typo: n/c}}
    """
    [taps] = topics_by_broker(plan(text)).values()
    assert [tap.topic for tap in taps] == ["zigbee2mqtt/a", "n/binary_sensor/b/state"]
    assert unheard(plan(text)) == ["typo"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("broker: 'mqtt://me:se#cret@host'", "%23"),
        ("broker: 'http://host'", "looks like mqtt://"),
        ("broker: 'mqtt://host', ca_file: ca.pem", "not be encrypted"),
        ("broker: 'mqtt://host', sensors: [a]", "needs a `topic`"),
        ("broker: 'mqtt://host', sensors: {a: {topic: a/+}}", "no . or #"),
    ],
)
def test_a_mistake_in_a_source_is_named_without_its_password(source, cause):
    with pytest.raises(InputError, match=f"line 2.*{cause}") as refusal:
        parse_floorplan(f"sensors: [a]\nsources: [{{{source}}}]")
    assert "cret" not in str(refusal.value)
