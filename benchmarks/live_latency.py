"""From a reading's publication to its alert's arrival, on a live mesh, beside a bare relay with as many hops.

python -m benchmarks.live_latency

Each of many small sites is set to `away`. Then one sensor fires, and a second: that reading is an intrusion. It goes
to ingest, is committed, judged by an agent and by the monitor, and the alert is committed and published.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.bare_relay import relays
from benchmarks.deployment import deployed, percentile, timed
from benchmarks.homes import data_option
from hallwatch.messages.controls import Mode
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from services.bus import topics
from services.store import commands, sites

SITES = 100
ROUNDS = 4
GAP_SECONDS = 0.02
RELAYS = 3
"""In place of ingest, an agent and the monitor."""


def after_a_gap(work: Callable[[], object]) -> float:
    time.sleep(GAP_SECONDS)
    return timed(work)


def mesh_delays(folder: Path) -> list[float]:
    plan = example_floorplan("flat")
    model, delays = train(simulate(plan, days=21, seed=3), plan), []
    with deployed(folder) as mesh, closing(mesh.bus("gateway")) as device, closing(mesh.bus()) as phone:
        phone.subscribe(topics.alerts(topics.ANY, "intrusion"), qos=1)

        def intrude(site: str) -> None:
            device.publish(topics.readings(site, "hall"), "ON", qos=1)
            while not any(topics.split(message.topic)[0] == site for message in phone.receive(5)):
                pass

        for number in range(ROUNDS):
            names = [f"flat-{number}-{index}" for index in range(SITES)]
            with mesh.store.writing() as connection:
                for earlier in sites.live_ids(connection):
                    sites.remove(connection, earlier)
                for name in names:
                    sites.add(connection, name, plan, model=model)
                    commands.submit(connection, name, Mode(mode="away", until=time.time() + 3600))
            mesh.wait_for(names, lambda status: status.ready and status.seq >= 2)
            for name in names:
                device.publish(topics.readings(name, "bathroom"), "ON", qos=1)
                device.publish(topics.readings(name, "bathroom"), "OFF", qos=1)
                device.receive(GAP_SECONDS)
            mesh.wait_for(names, lambda status: status.seq >= 4)
            phone.receive(0)
            for name in names:
                delays.append(after_a_gap(lambda name=name: intrude(name)))
                device.receive(0)
    return delays


def row(name: str, delays: Sequence[float]) -> str:
    return f"| {name} | {len(delays)} | {percentile(delays, 0.5) * 1000:.1f} | {percentile(delays, 0.99) * 1000:.1f} |"


def main() -> None:
    data_option(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        ours = mesh_delays(Path(folder))
    with relays(RELAYS) as send:
        bare = [after_a_gap(lambda: send(range(RELAYS))) for _ in ours]
    print("| Reading to alert | Alerts | Median, ms | p99, ms |\n|---|---|---|---|")
    print(row("Bare relay, four hops", bare), row(f"Hallwatch, {SITES} sites, two commits", ours), sep="\n")


if __name__ == "__main__":
    main()
