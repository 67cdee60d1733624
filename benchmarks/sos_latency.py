"""From an SOS press on the home's broker to the carer's webhook, in each mode.

python -m benchmarks.sos_latency [--homes 10]

Each service is a process of its own. A press is a Zigbee2MQTT message. It is passed on by ingest's link, journalled,
judged, stored as an alert, put in the outbox and posted. Each press is of another button, so each is a new alert.
"""

import argparse
import json
import queue
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path

from benchmarks.deployment import SERVICES, deployed
from benchmarks.live_latency import row
from broker.mosquitto import find_mosquitto
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Mode
from hallwatch.training import train
from hallwatch.units import HOUR
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.store import commands, sites

MODES = ("home", "away", "guests", "snooze")
BUTTONS = [f"sos {number}" for number in range(20)]
GAP_SECONDS = 0.05


@contextmanager
def homes_broker(folder: Path) -> Iterator[Address]:
    """With Mosquitto's defaults, as a home has it."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    (folder / "home.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([str(find_mosquitto()), "-c", folder / "home.conf"], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
            yield Address("127.0.0.1", port)
        finally:
            process.terminate()


@contextmanager
def webhook(arrivals: "queue.SimpleQueue[float]") -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            arrivals.put(time.perf_counter())
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def floorplan(site: str, broker: Address, carer: str) -> Floorplan:
    return Floorplan.model_validate(
        {
            "site": site,
            "sensors": ["hall", "temperature", *BUTTONS],
            "sources": [{"broker": broker.url, "preset": "zigbee2mqtt", "base": site}],
            "notify": {"contacts": [{"webhook": carer, "kinds": "sos"}]},
        }
    )


def delays(folder: Path, homes: int) -> dict[str, list[float]]:
    arrivals: queue.SimpleQueue[float] = queue.SimpleQueue()
    modes = {f"{mode}-{number}": mode for mode in MODES for number in range(homes)}
    found: dict[str, list[float]] = {mode: [] for mode in MODES}
    with (
        homes_broker(folder) as broker,
        webhook(arrivals) as carer,
        deployed(folder, (*SERVICES, "notifier")) as mesh,
        closing(MqttBus(broker).connect()) as zigbee,
    ):
        for site, mode in modes.items():
            zigbee.publish(f"{site}/temperature", json.dumps({"temperature": 20}), retain=True)
            zigbee.receive(0)
            plan = floorplan(site, broker, carer)
            with mesh.store.writing() as connection:
                sites.add(connection, site, plan, model=train([], plan))
                commands.submit(connection, site, Mode(mode=mode, until=time.time() + HOUR))
        mesh.wait_for(modes, lambda status: status.ready and status.seq >= 3 and "temperature" in status.heard)
        for button, site in product(BUTTONS, modes):
            zigbee.receive(GAP_SECONDS)
            pressed = time.perf_counter()
            zigbee.publish(f"{site}/{button}", json.dumps({"action": "emergency", "battery": 100}))
            zigbee.receive(0)
            found[modes[site]].append(arrivals.get(timeout=30) - pressed)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=10, help="in each mode")
    with tempfile.TemporaryDirectory() as folder:
        found = delays(Path(folder), parser.parse_args().homes)
    print("| SOS press to webhook | Presses | Median, ms | p99, ms |\n|---|---|---|---|")
    print(*(row(mode, seconds) for mode, seconds in found.items()), sep="\n")


if __name__ == "__main__":
    main()
