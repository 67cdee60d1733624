"""A home's own Mosquitto, with a login, and what Zigbee2MQTT says on it."""

import json
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from broker.logins import Login
from broker.mosquitto import find_mosquitto
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from tests.broker.hosting import make_certificate, refusal, send
from tests.mesh import need_mosquitto, until

LOGIN = Login("hallwatch", "p@ss/w#rd: 'é\"")


def device(name, *fields, description="", **more):
    """An entry of `bridge/devices`."""
    exposes = [
        {"type": "binary", "name": field, "property": field, "access": 1} if isinstance(field, str) else field
        for field in fields
    ]
    return {"friendly_name": name, "definition": {"description": description, "exposes": exposes}, **more}


DEVICES = [
    {"friendly_name": "Coordinator", "type": "Coordinator", "definition": None},
    device("Front door", "contact", "battery", description="Door and window sensor"),
    device("Hall/motion", "occupancy", "battery", description="Motion sensor"),
    device("Bathroom motion", "occupancy", "battery", description="Motion sensor"),
    device("Bedroom motion", "occupancy", "battery", description="Motion sensor"),
    device("Kitchen motion", "occupancy", "battery", description="Motion sensor"),
    device("Living room", "presence", description="Presence sensor"),
    device("Kettle plug", "state", "power", description="Smart plug"),
]


def _granting(folder, topics):
    """Settings under which any wider subscription is refused. An `acl_file` would accept it, and send nothing."""
    plugin = next(Path(find_mosquitto()).resolve().parents[1].glob("lib*/**/mosquitto_dynamic_security.so"))
    _, _, iterations, salt, password = LOGIN.hashed().split("$")
    acls = [{"acltype": kind, "topic": topics, "allow": True} for kind in ("subscribePattern", "publishClientSend")]
    client = {"username": LOGIN.username, "password": password, "salt": salt, "iterations": int(iterations)}
    security = {
        "defaultACLAccess": {"publishClientReceive": True, "subscribe": False},
        "clients": [{**client, "roles": [{"rolename": "reader"}]}],
        "roles": [{"rolename": "reader", "acls": acls}],
    }
    (folder / "security.json").write_text(json.dumps(security))
    return f"plugin {plugin}\nplugin_opt_config_file {folder / 'security.json'}"


class House:
    def __init__(self, folder, tls, granted=None, more=""):
        folder.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        (folder / "passwords").write_text(f"{LOGIN.username}:{LOGIN.hashed()}\n")
        lines = ["user root", f"password_file {folder / 'passwords'}", f"listener {port} 127.0.0.1"]
        if granted:
            lines[1] = _granting(folder, granted)
        cert = None
        if tls:
            cert, key = make_certificate(folder)
            lines += f"certfile {cert}", f"keyfile {key}"
        self._config = folder / "mosquitto.conf"
        self._config.write_text("\n".join([*lines, more]))
        self.address = Address("127.0.0.1", port, *LOGIN, tls, cert and str(cert))

    def start(self):
        self._process = subprocess.Popen([find_mosquitto(), "-c", self._config], stderr=subprocess.DEVNULL)
        until(lambda: not refusal(self.address), "the home's broker")
        self._bus = MqttBus(self.address).connect()

    def stop(self):
        self._bus.close()
        self._process.terminate()
        self._process.wait()

    def say(self, topic, payload, retain=False):
        until(lambda: self._bus.receive(0) is not None and self._bus.ready, "the connection")
        assert send(self._bus, topic, payload if isinstance(payload, str) else json.dumps(payload), retain=retain)

    def zigbee(self, name, retain=False, **state):
        self.say(f"zigbee2mqtt/{name}", {"battery": 90, "linkquality": 120, **state}, retain)

    def start_zigbee2mqtt(self):
        self.say("zigbee2mqtt/bridge/state", {"state": "online"}, retain=True)
        self.say("zigbee2mqtt/bridge/devices", DEVICES, retain=True)


@contextmanager
def running_house(folder, *, tls=False, granted=None):
    need_mosquitto()
    house = House(folder, tls, granted)
    house.start()
    try:
        yield house
    finally:
        house.stop()
