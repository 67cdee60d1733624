from contextlib import closing

from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.notifier.transports import unusable
from tests.mesh import Listener
from tests.services.notifier.rig import floorplan, moment
from tests.services.notifier.servers import free_port


def test_a_camera_goes_on_when_a_security_alert_opens_and_off_once_when_it_ends(rig, household):
    rule = {"categories": "security", "topic": "camera/set"}
    rules = [{**rule, "payload": "ON"}, {**rule, "payload": "OFF", "when": "ends"}]
    rig.add(sources=[{"broker": household, "preset": "zigbee2mqtt"}], responses=rules)
    with closing(MqttBus(Address.parse(household))) as bus:
        camera = Listener(bus, "camera/#")
        rig.open(id="care")
        alert = rig.open(category="security", kind="intrusion")
        for change in ({"status": "acknowledged"}, {"status": "resolved"}, {"evidence": {"feedback": "normal"}}):
            rig.settle()
            alert = rig.revise(alert, **change)
        rig.settle()
        rig.until(lambda: len(camera.poll()) > 1)
    assert [(message.payload, message.qos) for message in camera.messages] == [(b"ON", 1), (b"OFF", 1)]
    assert len(rig.rows()) == 2
    assert not rig.rows("care")


def test_a_command_goes_out_under_the_sites_own_topic_on_the_mesh(rig):
    rig.add(responses=[{"command": "hall/light", "payload": "ON", "severity": "high"}])
    heard = Listener(rig.bus, "hallwatch/+/commands/#")
    rig.open(id="mild", severity="medium")
    rig.open()
    rig.settle()
    assert [message[:2] for message in heard.poll()] == [("hallwatch/home/commands/hall/light", b"ON")]


def test_an_alert_that_ended_unseen_sounds_no_siren(rig, web):
    rig.add(responses=[{"webhook": web.url("/on")}, {"webhook": web.url("/off"), "when": "ends"}])
    rig.revise(rig.open(id="old"), status="resolved", updated=moment(10**6))
    rig.revise(rig.open(), status="resolved")
    rig.settle()
    assert [(request.path, request.json["alert"]["id"]) for request in web.requests] == [("/off", "a1")]


def test_what_was_switched_on_is_switched_off_however_late(rig, web):
    rig.add(responses=[{"webhook": web.url("/on")}, {"webhook": web.url("/off"), "when": "ends"}])
    alert = rig.open()
    rig.settle()
    rig.revise(alert, status="resolved", updated=moment(10**6))
    rig.settle()
    assert [request.path for request in web.requests] == ["/on", "/off"]


def test_off_waits_for_a_slow_on_to_the_same_device(rig, web):
    web.stuck.add("/on")
    rules = [{"webhook": web.url("/on")}, {"webhook": web.url("/off"), "when": "ends"}]
    rig.add(responses=[*rules, {"command": "lamp", "when": "ends"}])
    alert = rig.open()
    rig.until(lambda: web.at("/on"))
    rig.revise(alert, status="resolved")
    rig.until(lambda: rig.rows()[-1].state == "sent")
    assert [row.state for row in rig.rows()] == ["pending", "pending", "sent"]
    assert not web.at("/off")


def test_a_drill_sets_off_only_a_rule_that_names_it(rig, web):
    rig.add(responses=[{"webhook": web.url("/siren")}, {"webhook": web.url("/lamp"), "kinds": ["drill"]}])
    rig.open(category="system", kind="drill")
    rig.settle()
    assert [request.path for request in web.requests] == ["/lamp"]


def test_a_broker_that_is_away_or_was_never_named_is_a_cause_without_a_password(rig):
    rig.add(responses=[{"topic": "a", "broker": f"mqtt://me:hunter2@127.0.0.1:{free_port()}"}, {"topic": "b"}])
    rig.open()
    rig.until(lambda: rig.rows() and all(row.note for row in rig.rows()))
    away, unnamed = (row.note for row in rig.rows())
    assert "Connection refused" in away
    assert "hunter2" not in away
    assert "needs a `broker`" in unnamed


def test_the_authority_of_a_source_is_trusted_for_its_server_and_a_missing_one_is_named(tmp_path):
    source = {"broker": "mqtts://a:b@hub.example", "ca_file": str(tmp_path / "ca.pem"), "preset": "zigbee2mqtt"}
    brokers = None, "mqtts://other:login@hub.example:8883", "mqtts://elsewhere.example"
    plan = floorplan(sources=[source], responses=[{"topic": "a", "broker": broker} for broker in brokers])
    cause = f"cannot read {source['ca_file']}: No such file or directory"
    assert unusable(plan) == {"response 1": cause, "response 2": cause}
