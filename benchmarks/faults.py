"""Replays a log through a process per service and per sensor, under a seeded schedule of faults, and checks the result.

python -m benchmarks.faults [--faults 200] [--seed 1]

It must run as root, to mount the small disk that it fills. Each fault strikes while a part of the log is in flight.
Then the same faults strike a live site, one after another, from a fall until the phone rings.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from typing import Any

from sqlalchemy import select

from benchmarks.deployment import Deployment, deployed
from benchmarks.sabotage import Saboteur
from hallwatch import engine
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.activity_verdict import present
from hallwatch.model import Model
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.runtime.replay import Replay
from services.sites.changes import enrol
from services.store import alerts, journal, schema

FAULTS_PER_WEEK = 40
LATE_SECONDS = 10
"""How long the subscriber is given to hear of alerts that were sent while it was reconnecting."""
STILL_MINUTES = 1.5
PATIENCE_SECONDS = 300
"""From when an alert is due until a contact must have it."""


class GatedReplay(Replay):
    """Goes no further than event number `gate`."""

    gate = 0

    def _reached(self) -> float | None:
        return self.events[self.gate].time if self.gate < len(self.events) else None

    def is_through(self) -> bool:
        return bool(self.status and self.status.received >= self.gate and self._judged >= self.status.seq)


@contextmanager
def small_disk() -> Iterator[Path]:
    if os.getuid():
        sys.exit("This mounts a small disk in order to fill it, so run it as root.")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


def weeks_with_incidents(count: int, seed: int) -> tuple[Model, list[Event]]:
    plan = example_floorplan("flat")
    past = simulate(plan, days=14, seed=seed)
    starts = (past[0].time // 86_400 * 86_400 + (14 + 7 * week) * 86_400 for week in range(count))
    weeks = (simulate(plan, days=7, seed=seed + n, start=at, incidents=True) for n, at in enumerate(starts, 1))
    return train(past, plan), sorted((event for week in weeks for event in week), key=lambda event: event.time)


def torment(
    mesh: Deployment, model: Model, events: list[Event], count: int, seed: int
) -> tuple[Counter[str], set[str]]:
    """Returns the faults that were injected, and the ids of the alerts that a subscriber heard."""
    site, random = enrol(mesh.store, None, model, live=False), Random(seed)
    mesh.broker.sync()
    replay, phone, heard = GatedReplay(mesh.bus(), site.id, events, run=site.run), mesh.bus(), set()
    phone.subscribe(topics.alerts(site.id, topics.ANY), qos=1)
    feeding = replay.stream(threading.Event())

    def wait(seconds: float) -> None:
        end = time.monotonic() + seconds
        while True:
            next(feeding, None)
            saboteur.eavesdrop()
            heard.update(json.loads(message.payload)["id"] for message in phone.receive(0.001))
            if time.monotonic() >= end:
                return

    saboteur = Saboteur(mesh, site.id, model.floorplan.movement_sensors(), random, wait)
    names = list(saboteur.faults)
    schedule = [name for _ in range(count // len(names) + 1) for name in random.sample(names, len(names))][:count]
    for number, name in enumerate([*schedule, None], 1):
        while not replay.is_through():
            wait(0)
        replay.gate = len(events) * number // (count + 1)
        if name:
            print(f"{number}/{count} {name}", file=sys.stderr, flush=True)
            replay.gate -= random.randrange(1, len(events) // (count + 1) // 2)
            wait(random.uniform(0, 0.03))
            replay.gate = len(events) * number // (count + 1)
            saboteur.faults[name]()
    for _ in feeding:
        pass
    wait(LATE_SECONDS)
    saboteur.close()
    return Counter(schedule), heard


def run(count: int, seed: int) -> tuple[Counter[str], dict[str, tuple[int, bool]]]:
    """The faults, and for each thing checked how many there should be and whether they are exactly those."""
    model, events = weeks_with_incidents(count // FAULTS_PER_WEEK + 1, seed)
    expected = engine.detect(events, model)
    judged = [present(verdict, "home").model_dump_json() for verdict in engine.verdicts(events, model)]
    with small_disk() as data, deployed(data, ("ingest", "monitor", "miner", "gateway")) as mesh:
        faults, heard = torment(mesh, model, events, count, seed)
        with mesh.store.reading() as connection:
            stored = list(connection.scalars(select(schema.verdicts.c.body).order_by(schema.verdicts.c.seq)))
            return faults, {
                "Events in the journal": (len(events), journal.events(connection, "home") == events),
                "Alerts stored": (len(expected), alerts.openings(connection, "home") == expected),
                "Verdicts stored": (len(judged), stored == judged),
                "Alerts that a subscriber heard": (len(expected), heard == {alert.id for alert in expected}),
                "Processes running": (len(mesh.processes), all(p.poll() is None for p in mesh.processes.values())),
            }


@contextmanager
def phone() -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """A webhook's URL on this machine, and the notices that reach it."""
    notices = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", notices
        server.shutdown()


def run_live(seed: int) -> tuple[Counter[str], dict[str, tuple[int, bool]]]:
    """As `run`, for a live site whose resident walks to the bathroom and falls."""
    walk, random, struck = ["bedroom", "hall", "kitchen", "hall", "bathroom"], Random(seed), Counter[str]()
    limits = {"max_still_minutes": STILL_MINUTES, "max_still_minutes_at_night": STILL_MINUTES}
    services = "ingest", "monitor", "miner", "gateway", "notifier"
    with phone() as (url, notices), small_disk() as data, deployed(data, services) as mesh:
        plan = Floorplan.model_validate({"sensors": sorted(set(walk)), "limits": limits, "notify": [{"webhook": url}]})
        enrol(mesh.store, plan, train([], plan))
        mesh.broker.sync()

        def wait(seconds: float) -> None:
            saboteur.eavesdrop()
            time.sleep(seconds)

        def rung() -> set[str]:
            return {told["alert"]["id"] for told in notices if told["alert"] and told["alert"]["category"] == "care"}

        saboteur = Saboteur(mesh, "home", plan.movement_sensors(), random, wait)
        mesh.wait_for(["home"], lambda status: status.ready)
        with closing(MqttBus(mesh.broker.device("home")).connect()) as device:
            for sensor in walk:
                device.publish(topics.readings("home", sensor), "ON", qos=1)
        mesh.wait_for(["home"], lambda status: "bathroom" in status.heard)
        deadline = time.monotonic() + STILL_MINUTES * 60 + PATIENCE_SECONDS
        while not rung() and time.monotonic() < deadline:
            name = min(random.sample(list(saboteur.faults), len(saboteur.faults)), key=struck.__getitem__)
            print(f"live: {name}", file=sys.stderr, flush=True)
            saboteur.faults[name]()
            struck[name] += 1
            wait(random.uniform(1, 4))
        in_time = time.monotonic() < deadline
        saboteur.close()
        with mesh.store.reading() as connection:
            events = journal.events(connection, "home")
            falls = [alert for alert in alerts.openings(connection, "home") if alert.category == "care"]
        waits = [round(alert.time.timestamp() - events[-1].time) for alert in falls]
        return struck, {
            "Live readings in the journal": (len(walk), [event.sensor for event in events] == walk),
            "Alerts of the fall, dated at the limit": (1, waits == [STILL_MINUTES * 60]),
            "Alerts that reached the phone in time": (1, in_time and rung() == {alert.id for alert in falls}),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    (faults, checks), (live_faults, live_checks) = run(options.faults, options.seed), run_live(options.seed)
    faults, checks = faults + live_faults, checks | live_checks
    print(
        "| Fault | Times |\n|---|---|", *(f"| {name} | {times} |" for name, times in sorted(faults.items())), sep="\n"
    )
    print("\n| Afterwards | Expected | Exactly those |\n|---|---|---|")
    print(*(f"| {name} | {count:,} | {'yes' if same else 'NO'} |" for name, (count, same) in checks.items()), sep="\n")
    sys.exit(not all(same for _, same in checks.values()))


if __name__ == "__main__":
    main()
