"""A care provider's deployment: live homes at about 200 times their real rate, with incidents, retraining and floods.

python -m benchmarks.many_homes [--homes 1000] [--seconds 600] [--models FOLDER] [--database URL | --postgres]
python -m benchmarks.many_homes --homes 10000 --distinct 200 --times-real 5 --no-floods --postgres

The broker, every service, the training process, the load and this harness all share the machine. One home in ten has a
planted incident: it is `away` until somebody walks in. An alert's delay runs from when
the reading that raised it was due to be sent until a subscriber has it.
"""

import argparse
import gc
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, nullcontext
from itertools import islice, pairwise
from pathlib import Path

import psutil
from sqlalchemy import func, select

from benchmarks import estate
from benchmarks.deployment import Deployment, core_shares, deployed, percentile, resident_mib
from benchmarks.estate_load import EMPTY_ONE_IN, Load
from hallwatch.messages.controls import ModelChange
from hallwatch.units import DAY
from services.bus import topics
from services.bus.payloads import Health
from services.store import alerts, journal, schema, sites
from tests.databases import postgres_server

REST_SECONDS = 20
"""Two rounds of ticks and heartbeats."""
PUPILS_AMONG_COPIES = 40
"""With `--distinct`, the homes that have a history. The miner retrains them in turn, and still never rests."""


def enrol_all(mesh: Deployment, count: int, distinct: int, pupils: int, folder: Path) -> list[str]:
    """A copy of a model differs by one number, so that it has a version of its own and no service shares it."""
    for first, model in enumerate(estate.models(distinct, folder)):
        with mesh.store.writing() as connection:
            for number in range(first, count, distinct):
                copy = model.model_copy(update={"events": model.events + number // distinct})
                sites.add(connection, estate.name(number), estate.PLAN, model=copy)
            if first < pupils:
                journal.add_history(connection, estate.name(first), estate.readings(first, estate.LEARNING_DAYS + 0.5))
    return [estate.name(number) for number in range(count)]


def start_services(mesh: Deployment, names: list[str]) -> None:
    """The agents get their tables first. On an empty broker that takes longer than ingest would wait for them."""
    for service in ("agents", "miner"):
        mesh.serve(service)
    waiting = set(names)
    with closing(mesh.bus()) as bus:
        bus.subscribe(topics.heartbeat(topics.ANY, topics.PACKED))
        while waiting:
            if any(process.poll() is not None for process in mesh.processes.values()):
                sys.exit(f"a service has ended; its log is in {mesh.data}")
            waiting.difference_update(topics.split(message.topic)[0] for message in bus.receive(1))
    for service in ("monitor", "ingest", "notifier", "gateway"):
        mesh.serve(service)
    mesh.wait_for(names, lambda status: status.ready and all(status.agents.values()) and status.seq > 0, seconds=900)
    with closing(mesh.bus()) as bus:
        bus.subscribe(topics.health("monitor"))
        while not any(_has_caught_up(message.payload, len(names)) for message in bus.receive(1)):
            pass


def _has_caught_up(report: bytes, homes: int) -> bool:
    health = Health.model_validate_json(report)
    return not health.behind and health.counts.get("steps", 0) >= homes


def database_processes(mesh: Deployment) -> list[psutil.Process]:
    with mesh.store.reading() as connection:
        server = psutil.Process(connection.scalar(select(func.pg_backend_pid()))).parent()
    return [server, *server.children()]


def memory_mib(database: list[psutil.Process]) -> float:
    """PostgreSQL's processes share their buffers, which are counted once."""
    shared = sum(process.memory_full_info().pss for process in database if process.is_running())
    return resident_mib(psutil.Process().children(recursive=True)) + shared / 2**20


def audit(mesh: Deployment, load: Load) -> dict[str, object]:
    """Compare what was sent and heard with what was stored."""
    delays: dict[str, list[float]] = defaultdict(list)
    changes: list[float] = []
    lost = doubled = unheard = degraded = 0
    caught = set()
    with mesh.store.reading() as connection:
        for site, sent in load.sent.items():
            rows = connection.execute(select(*schema.journal.c["time", "receipt"]).where(schema.journal.c.site == site))
            taken = [
                (round(at, 6), int(receipt.split("|")[2])) for at, receipt in rows if receipt and "mid" not in receipt
            ]
            lost += len(sent) - len({number for _, number in taken})
            doubled += len(taken) - len({number for _, number in taken})
            changes += (at for at, control in journal.controls(connection, site) if isinstance(control, ModelChange))
            causes = dict(taken)
            for alert in alerts.openings(connection, site):
                heard, cause = load.heard.get((site, alert.id)), causes.get(round(alert.time.timestamp(), 6))
                unheard += heard is None
                degraded += alert.kind == "agent_down"
                caught |= {site} if alert.kind == "intrusion" else set()
                if heard and cause is not None:
                    floods = (name for name, (began, ended) in load.floods.items() if began <= sent[cause] <= ended)
                    delays[next(floods, "")].append(heard - sent[cause])
    start, end = load.span
    changes = sorted(at for at in changes if start < at < end)
    pause = max(later - earlier for earlier, later in pairwise([start, *changes, end]))
    return {
        "Readings sent": f"{sum(map(len, load.sent.values())):,}",
        "Readings lost, and stored twice": f"{lost}, {doubled}",
        "Planted incidents alerted": f"{len(caught):,} of {len(load.break_ins):,}",
        "Alerts stored but not heard": unheard,
        "Agents taken for dead": degraded,
        "Models retrained and taken into use meanwhile": f"{len(changes):,}, never more than {pause:.0f} s apart",
        "Reading to alert": _spread([delay for some in delays.values() for delay in some]),
        "The same, outside the floods": _spread(delays[""]),
        **{f"The same, while another site {name}": _spread(delays[name]) for name in load.floods},
    }


def _spread(delays: list[float]) -> str:
    median, tail, worst = (percentile(delays or [0.0], share) * 1000 for share in (0.5, 0.99, 1))
    return f"median {median:.0f} ms, p99 {tail:.0f} ms, worst {worst:.0f} ms, of {len(delays):,} alerts"


def _listed(names: Iterable[str], shares: list[float]) -> str:
    each = ", ".join(f"{name} {share:.1%}" for name, share in zip(names, shares, strict=True))
    return f"{sum(shares):.0%}: {each}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--models", type=Path, help="keep the trained models here, for the next run")
    parser.add_argument("--database", help="the URL of an empty PostgreSQL database, in place of SQLite")
    parser.add_argument("--postgres", action="store_true", help="start PostgreSQL, and count its memory too")
    parser.add_argument("--distinct", type=int, help="train only this many models, and copy them")
    parser.add_argument("--times-real", type=float, default=200, help="the rate of readings; at most one a second")
    parser.add_argument("--no-floods", action="store_true")
    options = parser.parse_args()
    sending = 1 - 0.5 / EMPTY_ONE_IN  # The others make up for the empty homes, which are silent for half the run.
    every = max(1, int(sending * DAY / estate.READINGS_PER_DAY / options.times_real))
    distinct = min(options.distinct or options.homes, options.homes)
    pupils = min(distinct, PUPILS_AMONG_COPIES) if options.distinct else distinct
    with (
        tempfile.TemporaryDirectory() as scratch,
        postgres_server() if options.postgres else nullcontext(options.database) as url,
        deployed(Path(scratch), (), url) as mesh,
    ):
        start = time.monotonic()
        names = enrol_all(mesh, options.homes + 1, distinct, pupils, options.models or Path(scratch, "models"))
        flooder = None if options.no_floods else names[-1]
        load = Load(
            mesh,
            names[:-1],
            flooder=flooder,
            seconds=options.seconds,
            every=every,
            pupils=pupils,
            random=random.Random(1),
        )
        print(f"the homes were added after {time.monotonic() - start:.0f} s", file=sys.stderr)
        mesh.broker.sync()
        start_services(mesh, names)
        print(f"every home was being watched after {time.monotonic() - start:.0f} s", file=sys.stderr)
        database = database_processes(mesh) if options.postgres else []
        gc.freeze()
        family = dict(zip(("broker", *mesh.processes), mesh.parents(), strict=True))
        at_rest = core_shares(list(family.values()), lambda: time.sleep(REST_SECONDS))
        sizes: list[float] = []
        samples = (memory_mib(database) for _ in islice(load.run(), 0, None, 10))
        used = core_shares(list(family.values()), lambda: sizes.extend(samples))
        figures = {
            "Homes, seconds": f"{options.homes:,}, {options.seconds}",
            "Seconds between a home's readings": every,
            **audit(mesh, load),
            "Peak resident memory, all processes": f"{max(sizes):,.0f} MiB",
            "Memory at the end": ", ".join(f"{name} {resident_mib([p]):.0f}" for name, p in family.items()) + " MiB",
            "Share of a core": _listed(family, used),
            "The same, before any reading": _listed(family, at_rest),
        }
    print("| Many homes | |\n|---|---|", *(f"| {name} | {value} |" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
