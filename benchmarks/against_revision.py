"""`evaluate` and a night's training, beside those of an earlier git revision in the same run.

python -m benchmarks.against_revision --revision REV [--data FOLDER]

All run as whole processes, on the packages that are installed now. A night is what the miner's training process does
for one site: it starts, reads the site from the store, trains it and stores the model.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.command_speed import unlabelled
from benchmarks.deployment import timed
from hallwatch import Event, read_log, simulate
from hallwatch.events import within
from hallwatch.units import DAY, WEEK
from miner_service.training import WINDOW_DAYS

ROOT = Path(__file__).parents[1]
NIGHT = """
import os, sys
os.environ["OMP_NUM_THREADS"] = "1"
from services.store.database import Store
try:
    from miner_service.training import train_site
except ImportError:
    from miner_service.lessons import teach as train_site
train_site(Store(sys.argv[1]), "home")
"""
"""The second import is release 0.1.0's."""

Seconds = tuple[float, float]
"""By the wall, and of CPU."""


def python(checkout: Path, *arguments: object) -> Seconds:
    """The folder that a process starts in comes first on its path."""
    before, whole = sum(os.times()[2:4]), [sys.executable, *map(str, arguments)]
    wall = timed(lambda: subprocess.run(whole, cwd=checkout, check=True, capture_output=True))
    return wall, sum(os.times()[2:4]) - before


def command(checkout: Path, *, arguments: list[object]) -> Seconds:
    return python(checkout, "-m", "services.cli", *arguments)


def night(checkout: Path, *, events: list[Event]) -> Seconds:
    """The site has a model of all but the last day."""
    with tempfile.TemporaryDirectory() as scratch:
        model, log = Path(scratch, "model"), Path(scratch, "log.csv")
        command(checkout, arguments=["train", unlabelled(within(events, 0, events[-1].time - DAY), log), "-o", model])
        history, database = ("--history", unlabelled(events, log)), Path(scratch, "hallwatch.db")
        database.touch()
        command(checkout, arguments=["site", "add", "--model", model, *history, "--data", scratch])
        return python(checkout, "-c", NIGHT, database)


def work(folder: Path, data: Path | None, lengths: list[int]) -> Iterator[tuple[str, Callable[[Path], Seconds]]]:
    for days in lengths:
        log = unlabelled(simulate(days=days, seed=11), folder / "log.csv")
        yield f"`evaluate` on {days} days", partial(command, arguments=["evaluate", log])
    if data:
        events = read_log(home := sorted((data / "tihm").iterdir())[-1]).events
        last = events[-1].time
        events = within(events, last - WINDOW_DAYS * DAY, last)
        log = unlabelled(events, folder / "log.csv")
        yield f"`train` on tihm {home.stem}", partial(command, arguments=["train", log, "-o", folder / "model"])
        for name, day in (("six nights a week", 1), ("the seventh, with activities and routines", 0)):
            shift = (day - last % WEEK // DAY) * DAY
            moved = [event._replace(time=event.time + shift) for event in events]
            yield f"The miner, {name}", partial(night, events=moved)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--revision", required=True, help="the commit to compare with")
    parser.add_argument("--data", type=Path, help="the folder of real homes' logs")
    parser.add_argument("--days", type=int, nargs="*", default=[28, 280], help="the lengths of log to evaluate")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        archive = subprocess.run(["git", "archive", options.revision], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
        for checkout in (folder, ROOT):
            python(checkout, "-m", "compileall", "-q", "hallwatch", "services", "miner_service")
        print(f"| Work | {options.revision}, s | Now, s | Ratio | In CPU time |\n|---|---|---|---|---|")
        for name, run in work(folder, options.data, options.days):
            (then, then_cpu), (now, now_cpu) = run(folder), run(ROOT)
            print(f"| {name} | {then:.1f} | {now:.1f} | {then / now:.1f}× | {then_cpu / now_cpu:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
