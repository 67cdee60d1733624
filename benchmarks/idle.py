"""What `hallwatch up` costs with one quiet site, and whether its memory grows over a simulated year.

python -m benchmarks.idle
"""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event

import psutil

from benchmarks.deployment import resident_mib
from benchmarks.homes import data_option
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from services.bus.replay import Replay
from services.cli.running import note, operator_bus
from services.cli.settings import Settings

SETTLE_SECONDS = 10
IDLE_SECONDS = 60


@contextmanager
def running(data: Path, model: Path) -> Iterator[psutil.Process]:
    arguments = "--model", model, "--data", data, "--http-port", "0", "--mqtt-port", "0"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "services.cli", "up", *arguments], **quiet)
    try:
        while not note(data).exists():
            if process.poll() is not None:
                sys.exit("`hallwatch up` did not start")
            time.sleep(0.1)
        yield psutil.Process(process.pid)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait()


def main() -> None:
    data_option(__doc__)
    plan = example_floorplan("flat")
    year = simulate(plan, days=365, seed=5)
    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "data"), Path(scratch, "model")
        train(simulate(plan, days=21, seed=4), plan).save(model)
        with running(data, model) as up:
            time.sleep(SETTLE_SECONDS)
            family = [up, *up.children(recursive=True)]
            before = sum(sum(member.cpu_times()[:2]) for member in family)
            time.sleep(IDLE_SECONDS)
            share = (sum(sum(member.cpu_times()[:2]) for member in family) - before) / IDLE_SECONDS
            print(f"Idle, broker included: {share:.2%} of a core, {resident_mib(family):.0f} MiB\n")

            print("| Months replayed | Resident, MiB |\n|---|---|")
            marks = [1, 3, 6, 9, 12]
            with closing(operator_bus(Settings(data=data))) as bus:
                for taken in Replay(bus, plan.site, year).stream(Event()):
                    if marks and taken >= len(year) * marks[0] / 12:
                        print(f"| {marks.pop(0)} | {resident_mib(family):.0f} |", flush=True)
            size = sum(file.stat().st_size for file in data.glob("*.db*"))
            print(f"\nStored: {size / 2**20:.0f} MiB for {len(year):,} events")


if __name__ == "__main__":
    main()
