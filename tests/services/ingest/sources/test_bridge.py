"""Ingest against a home's real Mosquitto."""

from dataclasses import replace

import pytest

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Availability
from hallwatch.training import train
from services.sites.changes import enrol
from services.store import journal, sites
from tests.house import running_house
from tests.mesh import until

SENSORS = {"Hall/motion": {"kind": "motion"}, "Front door": {"kind": "door"}}


@pytest.fixture
def house(tmp_path):
    with running_house(tmp_path / "house") as running:
        yield running


def watch(bench, address, **source):
    source = {"broker": address.url, "ca_file": address.ca_file, "preset": "zigbee2mqtt", **source}
    plan = Floorplan.model_validate({"sensors": SENSORS, "sources": [source]})
    enrol(bench.store, plan, train([], plan))


def readings(bench):
    with bench.store.reading() as connection:
        return [(event.sensor, event.state) for event in journal.events(connection, "home")]


def reports(bench):
    with bench.store.reading() as connection:
        controls = [control for _, control in journal.controls(connection, "home")]
    return [(it.part, it.ok) for it in controls if isinstance(it, Availability) and it.part != "agent"]


def connect(bench, house, **source):
    """Returns once the link has heard the retained states: a door that is shut, and a low battery."""
    house.zigbee("Front door", contact=True, retain=True)
    house.zigbee("Hall/motion", occupancy=True, battery=5, retain=True)
    watch(bench, house.address, **source)
    bench.until(lambda: reports(bench) == [("battery", False)], "the link")


@pytest.mark.parametrize(("protocol", "tls"), [("3.1.1", False), ("5", True)])
def test_changes_reach_the_journal_and_nothing_else_does(workbench, tmp_path, protocol, tls):
    with running_house(tmp_path / "house", tls=tls) as house:
        connect(workbench, house, protocol=protocol)
        house.zigbee("Hall/motion", occupancy=True, battery=4)
        house.say("zigbee2mqtt/Hall/motion", "{broken")
        house.say("zigbee2mqtt/Hall/motion", "x" * 1_000_000)
        house.zigbee("Front door", contact=False)
        assert workbench.until(lambda: readings(workbench)) == [("Front door", "ON")]
    assert workbench.services["ingest"].counts["source_refused"] == 2
    assert [alert.kind for alert in workbench.until(workbench.alerts)] == ["battery_low"]


def test_a_lost_broker_is_reported_and_the_first_change_on_its_return_counts(workbench, house):
    connect(workbench, house)
    house.stop()
    workbench.until(lambda: ("bridge", False) in reports(workbench))
    house.start()
    workbench.until(lambda: ("bridge", True) in reports(workbench))
    house.zigbee("Hall/motion", occupancy=True)
    house.zigbee("Front door", contact=False)
    assert workbench.until(lambda: readings(workbench)) == [("Front door", "ON")]


def test_the_first_movement_after_a_restart_counts_with_nothing_retained(workbench, house):
    house.start_zigbee2mqtt()
    watch(workbench, house.address)
    workbench.until(lambda: house.zigbee("Hall/motion", occupancy=False, battery=5) or reports(workbench))
    workbench.services["ingest"].close()
    workbench.restart("ingest")
    assert workbench.until(lambda: house.zigbee("Hall/motion", occupancy=True) or readings(workbench)) == [
        ("Hall/motion", "ON")
    ]


def test_what_changed_while_ingest_was_down_is_put_right(workbench, house):
    connect(workbench, house)
    house.zigbee("Front door", contact=False, retain=True)
    house.say("zigbee2mqtt/Hall/motion/availability", {"state": "offline"}, retain=True)
    workbench.until(lambda: ("device", False) in reports(workbench) and readings(workbench))
    workbench.services["ingest"].close()
    house.zigbee("Front door", contact=True, retain=True)
    house.say("zigbee2mqtt/Hall/motion/availability", {"state": "online"}, retain=True)
    workbench.restart("ingest")
    workbench.until(lambda: ("device", True) in reports(workbench) and len(readings(workbench)) > 1)
    assert reports(workbench) == [("battery", False), ("device", False), ("device", True)]
    assert readings(workbench) == [("Front door", "ON"), ("Front door", "OFF")]


@pytest.mark.parametrize("mistake", [{"password": "wrong"}, {"ca_file": None}, {"ca_file": "/no/such.pem"}])
def test_a_broker_that_cannot_be_used_is_reported_until_its_source_is_removed(workbench, tmp_path, mistake):
    with running_house(tmp_path / "house", tls=True) as house:
        watch(workbench, replace(house.address, **mistake))
        workbench.until(lambda: reports(workbench) == [("bridge", False)])
        with workbench.store.writing() as connection:
            sites.change(connection, "home", floorplan=Floorplan(sensors=SENSORS))
        workbench.services["ingest"].bus.publish("hallwatch/home/refresh", "")
        workbench.until(lambda: reports(workbench) == [("bridge", False), ("bridge", True)])
    assert workbench.services["ingest"].counts["source_failures"]


def test_an_sos_rings_while_an_agent_is_awaited_and_a_chatty_plug_stays_out_of_the_journal(workbench, house):
    source = {"broker": house.address.url, "preset": "zigbee2mqtt"}
    plan = Floorplan.model_validate({"sensors": {**SENSORS, "SOS": {}, "Kettle": {}}, "sources": [source]})
    house.zigbee("Front door", contact=True, retain=True)
    house.zigbee("Hall/motion", occupancy=False, battery=5, retain=True)
    enrol(workbench.store, plan, train([], plan))
    workbench.until(workbench.alerts, "the link")
    workbench.kill("agents")
    house.zigbee("Front door", contact=False)
    house.zigbee("Hall/motion", occupancy=True, battery=5)
    for watts in (0.1, 0.2, 0.3, 1990, 2004, 1998, 0.2, 0.1):
        house.zigbee("Kettle", state="ON", power=watts)
    house.zigbee("SOS", action="emergency")

    def rung():
        workbench.turn(0)  # With the clock stopped, no wait for an agent can run out.
        return [alert.kind for alert in workbench.alerts()][1:]

    assert until(rung) == ["sos"]
    assert readings(workbench)[2:] == [("Kettle", "ON"), ("Kettle", "OFF"), ("SOS", "ON")]


def test_an_alarm_that_is_on_while_a_new_site_is_trained_rings_once_it_is(workbench, house):
    source = {"broker": house.address.url, "preset": "zigbee2mqtt"}
    house.zigbee("Smoke alarm", smoke=True, retain=True)
    enrol(workbench.store, Floorplan.model_validate({"sensors": {**SENSORS, "Smoke alarm": {}}, "sources": [source]}))
    assert [alert.kind for alert in workbench.until(workbench.alerts)] == ["smoke"]


def test_a_button_is_heard_before_a_new_site_has_been_trained(workbench, house):
    workbench.kill("miner")
    house.zigbee("Hall/motion", occupancy=False, battery=5, retain=True)
    source = {"broker": house.address.url, "preset": "zigbee2mqtt"}
    site = enrol(workbench.store, Floorplan.model_validate({"sensors": {**SENSORS, "SOS": {}}, "sources": [source]}))
    workbench.until(lambda: reports(workbench), "the link")
    house.zigbee("SOS", action="emergency")
    workbench.until(lambda: "sos" in [alert.kind for alert in workbench.alerts()])
    assert site.trained is None
