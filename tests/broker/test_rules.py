"""Every login against every kind of topic, on the real Mosquitto. The topics are spelt out apart from the rules."""

from contextlib import closing
from dataclasses import replace

import pytest

from services.bus.mqtt import MqttBus
from services.bus.topics import topic_id
from services.deploy import wiring
from services.deploy.settings import Settings
from tests.broker.hosting import ODD, hosted, refusal, retained, send, writable
from tests.mesh import until

SITES = ("home", "home-replay", "other")
SENSORS = ("hall", "bed", topic_id(ODD))
SERVICES = ("ingest", "monitor", "miner", "agents", "notifier", "gateway", "operator")


def at(*patterns, sites=SITES):
    """`S` stands for each sensor in turn."""
    return {
        f"hallwatch/{site}/{pattern.replace('S', sensor)}"
        for site in sites
        for pattern in patterns
        for sensor in SENSORS
    }


def health(*names):
    return {f"hallwatch/_mesh/health/{name}{worker}" for name in names for worker in ("", "-2")}


ALERTS, READINGS, TABLES, ORDERS = at("alerts/overstay"), at("readings/S"), at("tables/S/v1"), at("orders/S")
RELAYED = at("agents/S/verdicts", "agents/S/handovers/hall", "agents/S/handovers/bed")
VIEWS = ALERTS | at("verdicts", "situation", "activity", "summary")
REQUESTS = at("replay", "rehearse", "refresh")
WRITES = {
    "ingest": ORDERS | RELAYED | READINGS | at("steps", "status", "refresh"),
    "agents": RELAYED | at("agents/S/heartbeat"),
    "monitor": VIEWS | at("progress"),
    "miner": TABLES | at("refresh"),
    "notifier": at("refresh", "commands/hall/light"),
    "gateway": READINGS | REQUESTS,
    "operator": REQUESTS,
}
OURS = set().union(*WRITES.values()) | health(*SERVICES)
EVERYTHING = OURS | at("agents/S/health") | {"zigbee2mqtt/hall/set", "hallwatch/home/readings/hall/more"}


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """A broker with a message retained on every topic that a service may write."""
    with hosted(tmp_path_factory.mktemp("data")) as host:
        for name in SERVICES:
            with closing(MqttBus(host.broker.service(name)).connect()) as bus:
                assert all(send(bus, topic, retain=True) for topic in WRITES[name] | health(name))
        yield host


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_writes_only_its_own_topics(busy, name):
    assert writable(busy.broker.service(name), EVERYTHING) == WRITES[name] | health(name)


@pytest.mark.parametrize(
    ("name", "reads"),
    [
        ("ingest", READINGS | REQUESTS | at("progress", "agents/S/heartbeat")),
        ("agents", ORDERS | TABLES | RELAYED - at("agents/S/verdicts")),
        ("monitor", at("steps", "refresh", "agents/S/verdicts")),
        ("miner", at("refresh")),
        ("notifier", VIEWS | at("status", "refresh") | health(*SERVICES)),
        ("gateway", VIEWS | at("steps", "status", "progress", "refresh") | health(*SERVICES)),
        ("operator", OURS),
    ],
)
def test_a_service_reads_only_what_it_needs(busy, name, reads):
    assert retained(busy.broker.service(name)) == reads | health(name)


@pytest.mark.parametrize("sensor", ["hall", ODD])
def test_an_agent_writes_only_its_own_topics(busy, sensor):
    own = (f"agents/{topic_id(sensor)}/{end}" for end in ("verdicts", "heartbeat", "health", "handovers/bed"))
    expected = at(*own, f"agents/{topic_id(sensor)}/handovers/hall", sites=SITES[:2])
    assert writable(busy.broker.agent("home", sensor), EVERYTHING) == expected


def test_an_agent_reads_only_what_is_addressed_to_it(busy):
    expected = at("orders/hall", "tables/hall/v1", "agents/S/handovers/hall", sites=SITES[:2])
    assert retained(busy.broker.agent("home", "hall")) == expected


def test_a_device_writes_its_own_sites_readings_and_reads_only_its_commands(busy):
    assert writable(busy.broker.device("home"), EVERYTHING) == at("readings/S", sites=["home"])
    assert retained(busy.broker.device("home")) == at("commands/hall/light", sites=SITES[:2])


def test_a_viewer_reads_its_own_sites_alerts_and_writes_nothing(busy):
    assert retained(busy.broker.viewer("home")) == at("alerts/overstay", sites=SITES[:2])
    assert writable(busy.broker.viewer("home"), EVERYTHING) == set()


def test_an_account_reads_the_alerts_of_its_own_sites_and_writes_nothing(busy):
    carer, admin = busy.add_account("carer", "carer", "other"), busy.add_account("chief", "admin")
    assert retained(carer) == at("alerts/overstay", sites=["other"])
    assert retained(admin) == ALERTS
    assert retained(busy.add_account("new", "carer")) == set()
    assert writable(carer, EVERYTHING) == writable(admin, EVERYTHING) == set()


def test_nobody_gets_in_without_their_own_password(busy):
    hall, bed = busy.broker.agent("home", "hall"), busy.broker.agent("home", "bed")
    assert not refusal(hall)
    for username, password in ((None, None), (hall.username, None), (hall.username, ""), (hall.username, bed.password)):
        assert "Not authorized" in refusal(replace(hall, username=username, password=password))


def test_a_clients_choice_of_id_does_not_cost_ingest_its_queue(host):
    settings, topic = Settings(data=host.data), "hallwatch/home/readings/hall"

    def ingest():
        bus = wiring.connect("ingest", host.broker.service("ingest"), settings)
        bus.subscribe(topic, qos=1)
        return closing(bus.connect())

    with ingest():
        pass
    device = host.broker.device("home")
    assert writable(device, [topic])
    for name in ("ingest", "hallwatch-ingest", "ingest@_mesh"):
        MqttBus(device, name).connect().close()
    wiring.connect("ingest", device, settings).connect().close()
    with ingest() as bus:
        assert [message.topic for message in until(lambda: bus.receive(0.02))] == [topic]


def test_a_large_table_passes_and_an_oversized_packet_does_not(host):
    topic = "hallwatch/home/tables/hall/v1"
    with closing(MqttBus(host.broker.service("miner")).connect()) as bus:
        assert send(bus, topic, "x" * 2_000_000, retain=True)
        bus.publish(topic + "0", "x" * 5_000_000, retain=True)
        until(lambda: bus.receive(0.02) is not None and bus.connections == 2, "the sender to be cut off")
    assert retained(host.broker.service("agents")) == {topic}
