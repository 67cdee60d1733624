"""A care provider's deployment: live homes at about 200 times their real rate, with incidents, retraining and floods.

python -m benchmarks.many_homes [--homes 1000] [--seconds 600] [--models FOLDER] [--database URL]

The broker, every service, the training process, the load and this harness all share the machine. Each home gets one
reading a second and one planted incident: it is set to `away` and somebody walks in. An alert's delay runs from when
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
from itertools import islice, pairwise
from pathlib import Path

import psutil
from sqlalchemy import select

from benchmarks import estate
from benchmarks.deployment import SERVICES, Deployment, core_shares, deployed, percentile, resident_mib
from benchmarks.estate_load import Load
from hallwatch.messages.controls import ModelChange
from services.store import alerts, journal, schema, sites

REST_SECONDS = 20
"""Two rounds of ticks and heartbeats."""


def enrol_all(mesh: Deployment, count: int, folder: Path) -> list[str]:
    for number, model in enumerate(estate.models(count, folder)):
        with mesh.store.writing() as connection:
            sites.add(connection, estate.name(number), estate.PLAN, model=model)
            journal.set_history(connection, estate.name(number), estate.readings(number, estate.LEARNING_DAYS + 0.5))
    return [estate.name(number) for number in range(count)]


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
        "Planted incidents alerted": f"{len(caught):,} of {len(load.sent):,}",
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
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, deployed(Path(scratch), (), options.database) as mesh:
        names = enrol_all(mesh, options.homes + 1, options.models or Path(scratch, "models"))
        load = Load(mesh, names[:-1], flooder=names[-1], seconds=options.seconds, random=random.Random(1))
        for service in (*SERVICES, "notifier", "gateway"):
            mesh.serve(service)
        start = time.monotonic()
        mesh.wait_for(names, lambda status: status.ready and all(status.agents.values()) and status.seq > 0)
        print(f"every home was being watched after {time.monotonic() - start:.0f} s", file=sys.stderr)
        gc.freeze()
        family = dict(zip(("broker", *mesh.processes), mesh.parents(), strict=True))
        at_rest = core_shares(list(family.values()), lambda: time.sleep(REST_SECONDS))
        sizes: list[float] = []
        samples = (resident_mib(psutil.Process().children(recursive=True)) for _ in islice(load.run(), 0, None, 10))
        used = core_shares(list(family.values()), lambda: sizes.extend(samples))
        figures = {
            "Homes, seconds": f"{options.homes:,}, {options.seconds}",
            **audit(mesh, load),
            "Peak resident memory, all processes": f"{max(sizes):,.0f} MiB",
            "Memory at the end": ", ".join(f"{name} {resident_mib([p]):.0f}" for name, p in family.items()) + " MiB",
            "Share of a core": _listed(family, used),
            "The same, before any reading": _listed(family, at_rest),
        }
    print("| Many homes | |\n|---|---|", *(f"| {name} | {value} |" for name, value in figures.items()), sep="\n")


if __name__ == "__main__":
    main()
