"""A private Mosquitto with two sites, and ways to see what gets through it."""

import subprocess
from contextlib import closing, contextmanager
from dataclasses import replace

from broker.private import PrivateBroker
from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from services.bus.mqtt import MqttBus
from services.store import accounts, sites
from services.store.database import Store
from tests.mesh import need_mosquitto, until

ODD = "Hall #2/$a+: é"


class Host:
    def __init__(self, data, **options):
        self.data = data
        self.store = Store(data / "hallwatch.db").migrate()
        self.add_sites("home", "other")
        self.broker = PrivateBroker(data, self.store, **options)

    def add_sites(self, *names):
        with self.store.writing() as connection:
            for name in names:
                sites.add(connection, name, Floorplan(site=name, sensors=["hall", "bed", ODD]))

    def add_account(self, name, role, *allowed):
        with self.store.writing() as connection:
            token = accounts.add(connection, name, role, allowed, None)
        return replace(self.broker.viewer("home"), username=name, password=token)


@contextmanager
def hosted(data, **options):
    need_mosquitto()
    host = Host(data, **options)
    with closing(host.store):
        host.broker.start()
        try:
            yield host
        finally:
            host.broker.stop()


def refusal(address):
    """Why the login fails; empty if it succeeds."""
    try:
        MqttBus(address).connect().close()
    except InputError as error:
        return str(error)
    return ""


def send(bus, topic, payload="x", **options):
    """Publish, and say whether the broker took it."""
    bus.failure = ""
    bus.publish(topic, payload, qos=1, **options)
    until(lambda: bus.receive(0.02) is not None and not bus.unconfirmed, "the broker's answer")
    return not bus.failure


def writable(address, candidates, payload="x"):
    with closing(MqttBus(address).connect()) as bus:
        return {topic for topic in candidates if send(bus, topic, payload)}


def retained(address):
    """The retained topics that a login can see. They all come before the answer to a later subscription."""
    heard = []
    with closing(MqttBus(address).connect()) as bus:
        for filters in (("#", "$SYS/#"), ("last",)):
            bus.subscribe(*filters)
            until(lambda: heard.extend(bus.receive(0.02)) or bus.ready, "the subscription")
    return {message.topic for message in heard}


def make_certificate(folder, name="IP:127.0.0.1"):
    """The command that docs/guides/securing.md gives."""
    folder.mkdir(parents=True, exist_ok=True)
    cert, key = folder / "cert.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 825 -subj /CN=hallwatch"
    command = [*request.split(), "-addext", f"subjectAltName={name}", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key
