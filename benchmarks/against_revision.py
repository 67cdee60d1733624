"""`evaluate` and a night's training, beside those of an earlier git revision in the same run.

python -m benchmarks.against_revision --revision REV [--data FOLDER]

Both run as whole commands, on the packages that are installed now.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.command_speed import unlabelled
from benchmarks.deployment import timed
from hallwatch import read_log, simulate
from hallwatch.events import within
from miner_service.training import WINDOW_DAYS

ROOT = Path(__file__).parents[1]


def run(checkout: Path, arguments: list[object]) -> tuple[float, float]:
    """Seconds by the wall, and of CPU. The folder that a command starts in comes first on its path."""
    command = [sys.executable, "-m", "services.cli", *map(str, arguments)]
    before = sum(os.times()[2:4])
    wall = timed(lambda: subprocess.run(command, cwd=checkout, check=True, capture_output=True))
    return wall, sum(os.times()[2:4]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--revision", required=True, help="the commit to compare with")
    parser.add_argument("--data", type=Path, help="the folder of real homes' logs")
    parser.add_argument("--days", type=int, nargs="*", default=[28, 280], help="the lengths of log to evaluate")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, work = Path(scratch), {}
        archive = subprocess.run(["git", "archive", options.revision], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", "hallwatch", "services"], cwd=folder, check=True)
        for days in options.days:
            log = unlabelled(simulate(days=days, seed=11), folder / f"{days}.csv")
            work[f"`evaluate` on {days} days"] = ["evaluate", log]
        if options.data:
            events = read_log(home := sorted((options.data / "tihm").iterdir())[-1]).events
            latest = within(events, events[-1].time - WINDOW_DAYS * 86_400, events[-1].time)
            work[f"`train` on tihm {home.stem}"] = [
                "train",
                unlabelled(latest, folder / "slow.csv"),
                "-o",
                folder / "m",
            ]
        print(f"| Work | {options.revision}, s | Now, s | Ratio | In CPU time |\n|---|---|---|---|---|")
        for name, arguments in work.items():
            (then, then_cpu), (now, now_cpu) = run(folder, arguments), run(ROOT, arguments)
            print(f"| {name} | {then:.1f} | {now:.1f} | {then / now:.1f}× | {then_cpu / now_cpu:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
