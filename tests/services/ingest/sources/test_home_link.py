"""A home that dials us: its messages' times on a clock that the test moves, and then two real Mosquittos."""

import json
import re
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import pytest

from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Availability
from hallwatch.training import train
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.ingest.service import IngestService
from services.ingest.sources import home_link
from services.runtime.health import MeshHealth
from services.sites import changes, linking
from services.store import journal
from tests.broker.hosting import hosted, make_certificate, refusal, retained, writable
from tests.house import House
from tests.mesh import until

PLAN = Floorplan.model_validate(
    {
        "sensors": {"Hall/motion": {"kind": "motion"}, "Bed room": {"kind": "motion"}, "SOS": {}},
        "sources": [{"broker": "link", "preset": "zigbee2mqtt"}],
    }
)


def readings(bench):
    with bench.store.reading() as connection:
        return [(event.sensor, event.state, event.time) for event in journal.events(connection, "home")]


def link_reports(bench):
    with bench.store.reading() as connection:
        controls = [control for _, control in journal.controls(connection, "home")]
    return [it.ok for it in controls if isinstance(it, Availability) and it.part == "bridge"]


def is_up(bench):
    return link_reports(bench)[-1:] == [True]


class Bridge:
    """Sends what Mosquitto's does, in its order."""

    def __init__(self, bench):
        self.bench, self.bus, self.uptime, self.queue, self.up = bench, bench.bus(), 5000, [], True
        changes.enrol(bench.store, PLAN, train([], PLAN))
        bench.until(lambda: bench.services["ingest"]._sources.homes)
        self.wait(30)
        for sensor in ("Hall/motion", "Bed room"):
            self.say(sensor, occupancy=False)

    def send(self, topic, payload):
        self.queue.append((topics.link("home") + topic, payload))
        while self.up and self.queue:
            self.bus.publish(*self.queue.pop(0), qos=1)

    def say(self, sensor, **state):
        self.send(f"zigbee2mqtt/{sensor}", json.dumps(state))
        self.bench.turn(0)
        return self.bench.clock.wall()

    def wait(self, seconds):
        for _ in range(seconds // 10):
            self.bench.turn(10)
            self.uptime += 10
            self.send(topics.LINK_BEAT, f"{self.uptime} seconds")
            self.bench.turn(0)

    def reconnect(self):
        self.up = True
        self.queue.insert(0, (topics.link("home") + topics.LINK_STATE, "1"))
        self.wait(10)


@pytest.fixture
def bridge(workbench):
    return Bridge(workbench)


def test_a_link_that_goes_silent_is_not_watched_in_under_a_minute_and_rings_within_two(workbench, bridge):
    listener, health = workbench.bus(), MeshHealth(workbench.clock, connected=True)
    listener.subscribe(topics.status("home"))

    def cut_off():
        for message in listener.receive(0):
            health.hear(message)
        return health.status["home"].cut_off

    bridge.wait(300)
    assert is_up(workbench) and not cut_off() and workbench.alerts() == []
    bridge.up = False
    bridge.wait(50)
    assert cut_off()
    bridge.wait(60)
    assert [alert.kind for alert in workbench.alerts()] == ["bridge_down"]


def test_a_link_that_has_never_been_heard_is_down(workbench):
    changes.enrol(workbench.store, PLAN, train([], PLAN))
    workbench.pass_minutes(2)
    assert [alert.kind for alert in workbench.alerts()] == ["bridge_down"]


@pytest.mark.parametrize("meanwhile", ["nothing", "ingest restarts", "the home restarts"])
def test_what_was_queued_counts_at_its_own_time_and_what_follows_counts_now(workbench, bridge, meanwhile):
    bridge.up = False
    bridge.wait(300)
    undated = bridge.say("Hall/motion", occupancy=True)
    bridge.wait(120)
    dated = workbench.clock.wall() - 4
    bridge.say("Bed room", occupancy=True, last_seen=dated * 1000)
    bridge.say("SOS", action="emergency")
    if meanwhile == "ingest restarts":
        workbench.restart("ingest")
    elif meanwhile == "the home restarts":
        workbench.pass_minutes(5)
        bridge.uptime = 0
    bridge.wait(600)
    bridge.reconnect()
    times = {sensor: at for sensor, state, at in readings(workbench) if state == "ON"}
    assert undated - 11 <= times["Hall/motion"] <= undated
    assert times["Bed room"] == pytest.approx(dated, abs=0.01)
    bridge.wait(20)
    assert is_up(workbench) and "sos" in [alert.kind for alert in workbench.alerts()]
    bridge.say("Hall/motion", occupancy=False)
    now = bridge.say("Hall/motion", occupancy=True)
    assert readings(workbench)[-1] == ("Hall/motion", "ON", pytest.approx(now, abs=1))


def test_a_long_queue_is_no_flood(workbench, bridge):
    bridge.up = False
    bridge.wait(60)
    for number in range(1200):
        bridge.send("zigbee2mqtt/Hall/motion", json.dumps({"occupancy": number % 2 == 0}))
    bridge.wait(60)
    bridge.reconnect()
    workbench.until(lambda: len(readings(workbench)) == 1200)


class Line:
    """The home's internet connection. While it is cut, a caller hears nothing."""

    def __init__(self, to):
        self.to, self.up, self._ends = to, threading.Event(), []
        self.up.set()
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while near := self._server.accept()[0]:
                self.up.wait()
                far = socket.create_connection(("127.0.0.1", self.to))
                self._ends += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def cut(self):
        self.up.clear()
        while self._ends:
            with suppress(OSError), self._ends.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()


@pytest.fixture
def host(tmp_path):
    cert, key = make_certificate(tmp_path / "tls")
    with hosted(tmp_path / "data", tls_cert=cert, tls_key=key) as running:
        running.cert = str(cert)
        changes.edit(running.store, "home", lambda _: PLAN)
        yield running


def login(host, configuration):
    host.broker.sync()
    name, password = re.findall(r"^remote_(?:username|password) (.*)", configuration, re.M)
    return replace(host.broker.device("home"), username=name, password=password, ca_file=host.cert)


def test_the_login_reaches_only_its_own_link_until_it_is_renewed(host):
    first = linking.configuration(host.store, "home", "example.org:8883")
    assert linking.configuration(host.store, "home", "example.org:8883") == first
    old, own = login(host, first), "hallwatch/home/link/zigbee2mqtt/x"
    others = ["hallwatch/other/link/zigbee2mqtt/x", topics.readings("other", "hall"), topics.status("home")]
    assert writable(old, [own, *others]) == {own}
    with closing(MqttBus(host.broker.service("ingest")).connect()) as ingest:
        ingest.publish(topics.status("other"), "{}", qos=1, retain=True)
    assert retained(old) == set()
    new = login(host, linking.configuration(host.store, "home", "example.org:8883", renew=True))
    assert refusal(old) and not refusal(new)


@pytest.mark.parametrize(
    "given", [("home", "example.org"), ("home", "a:1\nx"), ("home", "a:1", "/a\nx"), ("other", "a:1")]
)
def test_no_configuration_is_given_for_a_bad_address_or_a_site_without_a_link(host, given):
    with pytest.raises(InputError):
        linking.configuration(host.store, *given)


def test_a_real_bridge_dials_out_and_what_it_queued_at_qos_0_keeps_its_time(host, tmp_path, monkeypatch):
    monkeypatch.setattr(linking, "BEAT_SECONDS", 1)  # Ten times as quick as life.
    monkeypatch.setattr(home_link, "SILENT_SECONDS", 4)
    monkeypatch.setattr("services.ingest.site_ingest.LATE_SECONDS", 4)
    changes.enrol(host.store, None, train([], PLAN))
    with ExitStack() as undo:
        line = undo.enter_context(closing(Line(host.broker.port)))
        text = linking.configuration(host.store, "home", f"127.0.0.1:{line.port}", host.cert)
        host.broker.sync()
        bus = undo.enter_context(closing(MqttBus(host.broker.service("ingest"), "ingest", durable=True)))
        ingest = IngestService(bus, host.store, host.store.clock)
        until(lambda: ingest.turn(0.02) or link_reports(host))  # A link that was never down is not reported up.
        house = House(tmp_path / "house", tls=False, more=text)
        house.start()
        undo.callback(house.stop)
        zigbee2mqtt = undo.enter_context(closing(MqttBus(house.address).connect()))

        def wait_for(condition):
            return until(lambda: ingest.turn(0.02) or zigbee2mqtt.receive(0) or condition())

        def say(sensor, **state):
            zigbee2mqtt.publish(f"zigbee2mqtt/{sensor}", json.dumps(state), qos=0, retain=True)
            return time.time()

        wait_for(lambda: is_up(host))
        say("Bed room", occupancy=False)
        say("Hall/motion", occupancy=False)
        say("Hall/motion", occupancy=True)
        say("Hall/motion", occupancy=False)
        wait_for(lambda: len(readings(host)) == 2)

        line.cut()
        wait_for(lambda: not is_up(host))
        dated = round(time.time(), 3)
        say("Bed room", occupancy=True, last_seen=dated * 1000)
        undated = [say("Hall/motion", occupancy=number % 2 == 0) for number in range(100)][-1]
        wait_for(lambda: time.time() > undated + 8)
        assert len(readings(host)) == 2 and not is_up(host)

        line.up.set()
        wait_for(lambda: is_up(host))
        queued = readings(host)[2:]
        assert [at for sensor, _, at in queued if sensor == "Bed room"] == [pytest.approx(dated, abs=0.01)]
        assert [undated - 4 < at < undated + 1.5 for sensor, _, at in queued if sensor != "Bed room"] == [True] * 100

        now = say("Hall/motion", occupancy=True)
        assert wait_for(lambda: readings(host)[103:])[0][2] == pytest.approx(now, abs=3)
        assert not ingest.counts["failures"]
