"""How quickly the page and the alert list come, with a year stored and with 1,000 sites.

The gateway runs in a process of its own on SQLite, and takes in each site's status and situation all the while, as it
would from a mesh. "The page" is every API request that its first view makes, one after another on one connection.
"""

import argparse
import multiprocessing
import random
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from multiprocessing.connection import Connection as Pipe
from pathlib import Path

import httpx
import psutil

from hallwatch.alerts.situation import Situation
from hallwatch.engine import detect, verdicts
from hallwatch.events import Event
from hallwatch.messages.aadp import Step
from hallwatch.messages.activity_verdict import present
from hallwatch.messages.alert import Alert
from hallwatch.model import Model
from hallwatch.routines.summary import summarise_day
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from hallwatch.units import DAY
from services.bus import topics
from services.bus.local import LocalBroker
from services.bus.payloads import Health, SiteStatus
from services.bus.wire import Bus
from services.gateway.server import Gateway
from services.runtime.clock import SYSTEM_CLOCK, Schedule
from services.store import alerts, browsing, journal, observations, sites
from services.store.database import Store

TOKEN = "a-token-for-this-benchmark"
SITES = 1000
ALERTS_A_YEAR = {"busy": 3650, "usual": 100}
"""Ten a day at the one site, to be hard on it; about two a week at each of the thousand."""
UNRESOLVED_SHARE = 0.2
"""Of the sites, those whose latest alert is still open."""

REQUESTS = {
    "The page of a site, with Today": [
        "/api/session",
        *(f"/api/sites/{{site}}{it}" for it in ("", "/glance", "/today")),
    ],
    "The alert list, 50 alerts": ["/api/sites/{site}/alerts"],
    "The alert list, filtered to a kind that never came": ["/api/sites/{site}/alerts?kind=none"],
    "The triage list": ["/api/session", "/api/sites"],
    "A week's timeline": ["/api/sites/{site}/timeline"],
}


def store_alerts(store: Store, site: str, like: Sequence[Alert], count: int, *, last_open: bool) -> None:
    now = datetime.now(UTC)
    changes = [
        {"site": site, "id": f"a{n}", "time": now - timedelta(days=365 * n / count), "status": "resolved"}
        for n in range(count)
    ]
    changes[0]["status"] = "open" if last_open else "resolved"
    with store.writing() as connection:
        alerts.record(connection, (like[n % len(like)].model_copy(update=it) for n, it in enumerate(changes)))


def store_year(store: Store, site: str, events: Sequence[Event], model: Model) -> None:
    judged = verdicts(events, model)
    today = datetime.now(UTC).date()
    with store.writing() as connection:
        journal.append(connection, journal.rows(site, (Step(n, *event) for n, event in enumerate(events, 1)), {}))
        observations.add_verdicts(
            connection, [(site, it.seq, it.time, it.abnormal, present(it, site).model_dump_json()) for it in judged]
        )
        for day in (today - timedelta(back) for back in range(1, 366)):
            summary = summarise_day(day, events, model.floorplan, model.routines, (), model.detectors.habits)
            observations.add_summary(connection, site, summary)


def report(bus: Bus, store: Store, sensors: Sequence[str], stop: threading.Event) -> None:
    """Plays ingest and the monitor, at the pace of their own schedule."""
    with store.reading() as connection:
        listed = {site.id: site for site in browsing.listings(connection)}
    schedule = Schedule(SYSTEM_CLOCK, 1.0)
    while not stop.wait(0.05):
        now = time.time()
        bus.publish(topics.health("monitor"), Health(service="monitor", time=now, counts={}))
        for site in map(listed.__getitem__, schedule.due(listed)):
            fixed = {"live": True, "ready": True, "seq": 1, "received": 0, "finished": False, "away": (), "refused": {}}
            each = {"agents": dict.fromkeys(sensors, (site.model,)), "heard": dict.fromkeys(sensors, now)}
            bus.publish(
                topics.status(site.id), SiteStatus(run=site.run, version=site.model, clock=now, **fixed, **each)
            )
            bus.publish(topics.situation(site.id), Situation(last_movement=datetime.now(UTC), sensor=sensors[0]))


def serve(file: Path, sensors: Sequence[str], pipe: Pipe) -> None:
    store, broker, stop = Store(file), LocalBroker(), threading.Event()
    gateway = Gateway(store, broker.connect, token=TOKEN, host="127.0.0.1", port=0).bind()
    threading.Thread(target=report, args=(broker.connect(), store, sensors, stop), daemon=True).start()
    pipe.send(gateway.url)
    gateway.run(stop)


@contextmanager
def signed_in(file: Path, sensors: Sequence[str]) -> Iterator[httpx.Client]:
    """A browser's session, once every site has been reported on."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve, args=(file, sensors, theirs))
    process.start()
    try:
        with httpx.Client(base_url=ours.recv(), trust_env=False, timeout=60) as client:
            client.post("/api/session", json={"password": TOKEN}).raise_for_status()
            while 'hallwatch_site_watched{site="' not in (text := client.get("/metrics").text) or _unwatched(text):
                time.sleep(0.5)
            yield client
    finally:
        process.terminate()
        process.join()


def _unwatched(metrics: str) -> bool:
    return any(line.startswith("hallwatch_site_watched") and line.endswith(" 0.0") for line in metrics.splitlines())


def _gateway_cpu() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def measure(client: httpx.Client, stored: str, names: Sequence[str], rounds: int, skip: str = "") -> None:
    pick = random.Random(1).choice
    for label, paths in REQUESTS.items():
        if label == skip:
            continue
        took, spent = [], _gateway_cpu()
        for _ in range(rounds):
            site, start = pick(names), time.perf_counter()
            for path in paths:
                client.get(path.format(site=site)).raise_for_status()
            took.append(1000 * (time.perf_counter() - start))
        took.sort()
        figures = took[rounds // 2], took[int(rounds * 0.99)], 1000 * (_gateway_cpu() - spent) / rounds
        print(f"| {stored} | {label} |", *(f"{figure:.0f} ms |" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="Not used: the homes are simulated.")
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--one-site", action="store_true", help=f"Leave out the {SITES:,} more sites.")
    options = parser.parse_args()
    rounds = options.rounds
    plan = example_floorplan("flat")
    events = simulate(plan, days=365, seed=1, start=time.time() - 365 * DAY, incidents=True)
    model = train([event for event in events if event.time < events[0].time + 21 * DAY], plan)
    like = detect([event for event in events if event.time > events[-1].time - 7 * DAY], model)
    names = [f"flat-{number}" for number in range(SITES)]
    print("| Stored | Request | Median | p99 | Mean CPU |\n|---|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder, closing(Store(file := Path(folder, "db")).migrate()) as store:
        with store.writing() as connection:
            sites.add(connection, "home", plan, model=model)
        store_year(store, "home", events, model)
        store_alerts(store, "home", like, ALERTS_A_YEAR["busy"], last_open=True)
        with signed_in(file, list(plan.sensors)) as client:
            measure(client, f"One site: {len(events):,} readings, {ALERTS_A_YEAR['busy']:,} alerts", ["home"], rounds)
        if options.one_site:
            return
        for number, site in enumerate(names):
            with store.writing() as connection:
                sites.add(connection, site, plan, model=model)
            store_alerts(store, site, like, ALERTS_A_YEAR["usual"], last_open=number < UNRESOLVED_SHARE * SITES)
        with signed_in(file, list(plan.sensors)) as client:
            stored = f"{SITES:,} more sites: {SITES * ALERTS_A_YEAR['usual']:,} alerts"
            measure(client, stored, names, rounds, skip="A week's timeline")


if __name__ == "__main__":
    main()
