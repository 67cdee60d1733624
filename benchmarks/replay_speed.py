"""A full-speed replay through Mosquitto with a process per sensor, beside a bare lock-step relay of the same events.

python -m benchmarks.replay_speed [--data FOLDER]
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.bare_relay import relays
from benchmarks.homes import Home, data_option, homes
from hallwatch import engine
from hallwatch.events import Event
from hallwatch.training import train
from services.deploy.local_mesh import Mesh
from services.deploy.settings import Settings
from services.runtime.replay import Replay
from services.sites.changes import enrol
from services.store import alerts

RELAY_EVENTS = 10_000
"""The relay keeps no state, so its rate on this many is its rate on all."""


def relay_rate(events: list[Event]) -> float:
    """Each event goes to its sensor's process, which answers before the next is sent."""
    numbers = {name: number for number, name in enumerate(sorted({event.sensor for event in events}))}
    sample = events[:RELAY_EVENTS]
    with relays(len(numbers)) as send:
        start = time.perf_counter()
        for event in sample:
            send([numbers[event.sensor]])
        return len(sample) / (time.perf_counter() - start)


def compare(home: Home) -> str:
    past = home.first(21)
    model, events = train([event._replace(activity="") for event in past]), home.events[len(past) :]
    with (
        tempfile.TemporaryDirectory() as folder,
        Mesh(Settings(data=Path(folder), http_port=0, mqtt_port=0), "processes") as mesh,
    ):
        site = enrol(mesh.store, None, model, live=False)
        mesh.start()
        with closing(mesh.connect()) as bus:
            replay, start = Replay(bus, site.id, events, run=site.run), None
            for _ in replay.stream(mesh.stop):
                if start is None and replay.status and replay.status.ready:
                    start = time.perf_counter()
            ours = len(events) / (time.perf_counter() - start)
        with mesh.store.reading() as connection:
            if alerts.openings(connection, site.id) != engine.detect(events, model):
                sys.exit(f"{home.name}: the mesh's alerts are not those of detect")
    theirs = relay_rate(events)
    rates = f"{theirs:,.0f} | {ours:,.0f} | {ours / theirs:.1f}×"
    return f"| {home.name} | {len(model.trajectory.tables)} | {len(events):,} | {rates} |"


def main() -> None:
    data = data_option(__doc__)
    print("| Replay of | Agents | Events | Bare relay, events/s | Hallwatch, events/s | Ratio |")
    print("|---|---|---|---|---|---|")
    for home in homes(data):
        print(compare(home), flush=True)


if __name__ == "__main__":
    main()
