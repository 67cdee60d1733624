"""Whole commands, start-up included: `detect` beside river, `train` at two sizes, and `--help`.

python -m benchmarks.command_speed [--data FOLDER]
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

from benchmarks.deployment import timed
from benchmarks.homes import data_option, homes, repeated
from hallwatch.events import Event
from hallwatch.logs.writing import write_events
from hallwatch.units import DAY

HALLWATCH = Path(sys.executable).with_name("hallwatch")


def seconds(*command: object, repeats: int = 1) -> float:
    return timed(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True), repeats)


def unlabelled(events: Sequence[Event], file: Path) -> Path:
    with file.open("w", newline="") as stream:
        write_events([event._replace(activity="") for event in events], stream, UTC)
    return file


def main() -> None:
    data = data_option(__doc__)
    detecting, training = [], []
    with tempfile.TemporaryDirectory() as scratch:
        log, model = Path(scratch, "log.csv"), Path(scratch, "model")
        for number, home in enumerate(homes(data)):
            seconds(HALLWATCH, "train", unlabelled(home.first(21), log), "-o", model)
            for events in (home.events, home.first(1))[: 1 if number else 2]:
                unlabelled(events, log)
                ours = seconds(HALLWATCH, "detect", log, "--model", model, "--json", repeats=3)
                theirs = seconds(sys.executable, "-m", "benchmarks.river_peer", log, repeats=2)
                rates = f"{len(events) / theirs:,.0f} | {len(events) / ours:,.0f} | {theirs / ours:.1f}×"
                detecting.append(f"| {home.name} | {len(events):,} | {rates} |")
            for times in (1, 10)[: 1 if number else 2]:
                events = repeated(home.events, times)
                taken = seconds(HALLWATCH, "train", unlabelled(events, log), "-o", model)
                days = (events[-1].time - events[0].time) / DAY
                training.append(
                    f"| {home.name}{f' × {times}' * (times > 1)} | {days:.0f} | {len(events):,} | {taken:.1f} |"
                )
    print("| `detect` on | Events | river, events/s | Hallwatch, events/s | Ratio |\n|---|---|---|---|---|")
    print(*detecting, sep="\n")
    print("\n| `train` on | Days | Events | Seconds |\n|---|---|---|---|")
    print(*training, sep="\n")
    print(f"\n`hallwatch --help`: {seconds(HALLWATCH, '--help', repeats=5):.3f} s")


if __name__ == "__main__":
    main()
