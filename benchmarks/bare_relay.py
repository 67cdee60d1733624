"""The peer of the mesh: processes that pass a message along at QoS 1, through Mosquitto, and do nothing else.

A message is the list of relays still to visit. The last one sends it back to the driver.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from broker.mosquitto import find_mosquitto

DRIVER = "driver"


def _client(port: int, name: str, heard: Callable[[Client, MQTTMessage], None]) -> Client:
    client, subscribed = Client(CallbackAPIVersion.VERSION2), []
    client.on_socket_open = lambda _c, _u, link: link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.on_message = lambda client, _, message: heard(client, message)
    client.on_subscribe = lambda *_: subscribed.append(True)
    while True:
        try:
            client.connect("127.0.0.1", port)
            break
        except ConnectionRefusedError:
            time.sleep(0.05)
    client.subscribe(f"relay/{name}", 1)
    while not subscribed:
        client.loop(0.1)
    return client


def _pass_on(client: Client, message: MQTTMessage) -> None:
    to, *rest = json.loads(message.payload)
    client.publish(f"relay/{to}", json.dumps(rest), 1)


@contextmanager
def relays(count: int) -> Iterator[Callable[[Sequence[int]], None]]:
    """Yields a function that sends one message through those relays in turn, and returns when it is back."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        config = Path(folder, "mosquitto.conf")
        config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\nlog_dest none\n")
        processes = [subprocess.Popen([str(find_mosquitto()), "-c", config])]
        try:
            for number in range(count):
                processes.append(
                    subprocess.Popen([sys.executable, "-m", __name__, str(port), str(number)], stdout=subprocess.PIPE)
                )
            for process in processes[1:]:
                process.stdout.readline()
            back = []
            driver = _client(port, DRIVER, lambda *_: back.append(True))

            def send(route: Sequence[int]) -> None:
                driver.publish(f"relay/{route[0]}", json.dumps([*route[1:], DRIVER]), 1)
                while not back:
                    driver.loop(1)
                back.clear()

            yield send
        finally:
            for process in processes:
                process.kill()
                process.communicate()


if __name__ == "__main__":
    relay = _client(int(sys.argv[1]), sys.argv[2], _pass_on)
    print("ready", flush=True)
    relay.loop_forever()
