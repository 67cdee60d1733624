"""What `hallwatch up` costs with one quiet site, and whether its memory grows over a simulated year.

python -m benchmarks.idle
"""

import tempfile
import time
from contextlib import closing
from pathlib import Path
from threading import Event

import psutil

from benchmarks.deployment import core_shares, resident_mib, running
from benchmarks.homes import data_option
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from services.deploy.data_folder import operator_bus
from services.deploy.settings import Settings
from services.runtime.replay import Replay

SETTLE_SECONDS = 10
IDLE_SECONDS = 60


def rest(label: str, family: list[psutil.Process]) -> None:
    time.sleep(SETTLE_SECONDS)
    share = sum(core_shares(family, lambda: time.sleep(IDLE_SECONDS)))
    print(f"{label}: {share:.2%} of a core, {resident_mib(family):.0f} MiB", flush=True)


def main() -> None:
    data_option(__doc__)
    plan = example_floorplan("flat")
    year = simulate(plan, days=365, seed=5)
    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "data"), Path(scratch, "model")
        train(simulate(plan, days=21, seed=4), plan).save(model)
        with running(data, model) as up:
            family = [up, *up.children(recursive=True)]
            rest("Idle, broker included", family)

            print("\n| Months replayed | Resident, MiB |\n|---|---|")
            marks = [1, 3, 6, 9, 12]
            with closing(operator_bus(Settings(data=data))) as bus:
                for taken in Replay(bus, plan.site, year).stream(Event()):
                    if marks and taken >= len(year) * marks[0] / 12:
                        print(f"| {marks.pop(0)} | {resident_mib(family):.0f} |", flush=True)
            size = sum(file.stat().st_size for file in data.glob("*.db*"))
            print(f"\nStored: {size / 2**20:.0f} MiB for {len(year):,} events")
            rest("Idle again, with the year's site beside the first", family)


if __name__ == "__main__":
    main()
