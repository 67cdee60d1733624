"""What brokers other than our own ask of a client."""

import socket
import ssl
import subprocess
from contextlib import closing, suppress

import pytest

from broker.mosquitto import find_mosquitto
from hallwatch.errors import InputError
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from tests.mesh import need_mosquitto, until
from tests.services.notifier.servers import free_port, serving


class SlowBroker:
    """One connection to a broker that states a Receive Maximum, and acknowledges only when told to."""

    def __init__(self, listening, bus, limit):
        self._bus, self._buffer, self.held = bus, b"", []
        until(lambda: bus.receive(0.01) == [] and bus._client.socket())
        self.link = listening.accept()[0]
        self.link.sendall(bytes([0x20, 6, 0, 0, 3, 0x21, 0, limit]))
        self.link.setblocking(False)

    def take(self):
        """The payloads that are unacknowledged once the client has had its say. No packet here is over 127 bytes."""
        for _ in range(5):
            self._bus.receive(0.01)
            with suppress(BlockingIOError):
                self._buffer += self.link.recv(65536)
        while self._buffer:
            end = 2 + self._buffer[1]
            packet, self._buffer = self._buffer[:end], self._buffer[end:]
            if packet[0] >> 4 == 3:
                self.held.append((packet[5:7], int(packet[8:])))
        return [payload for _, payload in self.held]

    def acknowledge(self):
        self.link.sendall(b"".join(b"\x40\x02" + number for number, _ in self.held))
        self.held = []


def test_a_brokers_receive_maximum_is_kept_also_when_it_comes_back_lower():
    with (
        socket.create_server(("127.0.0.1", 0)) as listening,
        closing(MqttBus(Address(*listening.getsockname()))) as bus,
    ):
        for number in range(25):
            bus.publish("t", str(number), qos=1)
        broker = SlowBroker(listening, bus, 10)
        assert broker.take() == list(range(10))
        broker.acknowledge()
        assert broker.take() == list(range(10, 20))
        broker.link.close()
        until(lambda: bus.receive(0.01) == [] and not bus.ready)
        broker = SlowBroker(listening, bus, 4)
        for first in range(10, 25, 4):
            assert broker.take() == list(range(first, min(first + 4, 25)))
            broker.acknowledge()
        assert (broker.take(), bus.unconfirmed) == ([], 0)
        broker.link.close()


@pytest.fixture
def strict_python(monkeypatch):
    """The default from Python 3.13 on."""
    usual = ssl.create_default_context

    def strict(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)


def test_an_authority_made_as_mosquittos_manual_says_is_trusted_and_no_other(tmp_path, strict_python):
    need_mosquitto()
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for command in (
        f"req -new -x509 -extensions v3_ca {key} -subj /CN=home -keyout ca.key -out ca.crt",
        f"req -new -x509 -extensions v3_ca {key} -subj /CN=other -keyout other.key -out other.crt",
        f"req -new {key} -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    port, config = free_port(), tmp_path / "tls.conf"
    files = f"certfile {tmp_path}/server.crt\nkeyfile {tmp_path}/server.key"
    config.write_text(f"user {tmp_path.owner()}\nlistener {port} 127.0.0.1\nallow_anonymous true\n{files}\n")
    with serving([find_mosquitto(), "-c", config], port):
        with closing(MqttBus(Address.parse(f"mqtts://localhost:{port}", f"{tmp_path}/ca.crt")).connect()) as bus:
            assert bus.ready
        for host, authority in (("localhost", "other"), ("127.0.0.1", "ca")):
            with pytest.raises(InputError, match="CERTIFICATE_VERIFY_FAILED"):
                MqttBus(Address.parse(f"mqtts://{host}:{port}", f"{tmp_path}/{authority}.crt")).connect()
