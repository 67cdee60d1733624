"""Pattern mining at confidence 1, against the `prefixspan` package, on the same sequences in the same run.

python -m benchmarks.mining_speed [--data FOLDER]
"""

import argparse
import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import TypeVar

from prefixspan import PrefixSpan

from hallwatch.events import ON, Event
from hallwatch.logs.reading import read_log
from hallwatch.routines.mining import Bounds, mine_patterns
from hallwatch.routines.preprocessing import Moment, flatten
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate

LIFTED = Bounds(length=1000, patterns=10**7, work=10**10)
"""The peer has no bounds, so ours must not cut anything."""

WALK_LENGTH = 20
REPEATS = 3

Result = TypeVar("Result")


def walks(events: Sequence[Event]) -> list[list[str]]:
    """The moves from sensor to sensor, in consecutive pieces."""
    moves = [sensor for sensor, _ in groupby(event.sensor for event in events if event.state == ON)]
    return [moves[at : at + WALK_LENGTH] for at in range(0, len(moves), WALK_LENGTH)]


def inputs(data: Path | None) -> Iterator[tuple[str, list[list[str]], float]]:
    for days in (2, 14, 140):
        yield f"simulated flat, {days} days", walks(simulate(example_floorplan("flat"), days=days, seed=1)), 0.3
    if data:
        flat = walks(read_log(data / "casas-flat").events)
        for share in (0.5, 0.2, 0.1):
            yield "casas-flat", flat, share
        first = sorted((data / "tihm").iterdir())[0]
        yield f"tihm {first.name.split('.')[0]}", walks(read_log(first).events), 0.5


def quickest(work: Callable[[], Result]) -> tuple[float, Result]:
    """The least CPU time of several runs."""
    times = []
    for _ in range(REPEATS):
        gc.collect()
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def compare(name: str, sequences: list[list[str]], share: float) -> str:
    least = ceil(share * len(sequences))
    database = [[Moment((item,)) for item in sequence] for sequence in sequences]
    ours, mined = quickest(lambda: mine_patterns(database, least / len(database), LIFTED))
    theirs, expected = quickest(lambda: PrefixSpan(sequences).frequent(least))
    if {flatten(pattern): support for pattern, support in mined.patterns} != {tuple(p): s for s, p in expected}:
        sys.exit(f"{name}: the patterns or their supports differ")
    times = f"{theirs * 1000:,.0f} | {ours * 1000:,.1f} | {theirs / ours:.1f}×"
    return f"| {name} | {len(sequences):,} | {share} | {len(expected):,} | {times} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of real homes' logs")
    options = parser.parse_args()
    print("| Input | Sequences | Support | Patterns, the same in both | prefixspan, ms | Hallwatch, ms | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for case in inputs(options.data):
        print(compare(*case), flush=True)


if __name__ == "__main__":
    main()
