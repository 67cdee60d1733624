"""The CPU time of `hallwatch events`, with start-up and output, as the log grows."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from hallwatch.events import OFF, ON, Event
from hallwatch.logs.writing import write_events


def cpu_seconds(log: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "services.cli", "events", log], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    print("| Rows | CPU seconds |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        for rows in (100_000, 1_000_000):
            with log.open("w") as stream:
                events = (Event(1.7e9 + 3.25 * n, f"M{n // 2 % 30}", OFF if n % 2 else ON) for n in range(rows))
                write_events(events, stream)
            print(f"| {rows:,} | {cpu_seconds(log):.2f} |")


if __name__ == "__main__":
    main()
