"""Recognition on the MIT homes, scripted errors, and nights against labels.

docs/evidence/routine-mining.md has the protocol.

python -m benchmarks.routines --data FOLDER [--only recognition confidence errors nights] [--chart FILE.svg]
"""

import argparse
from pathlib import Path

from benchmarks import routines_errors, routines_mit, routines_nights

PARTS = ("recognition", "confidence", "errors", "nights")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of real homes' logs")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--chart", type=Path, help="where to draw accuracy and time against confidence")
    options = parser.parse_args()
    parts = {
        "recognition": lambda: routines_mit.recognition_table(options.data),
        "confidence": lambda: routines_mit.confidence_table(options.data, options.chart),
        "errors": lambda: routines_errors.table(options.data),
        "nights": lambda: routines_nights.table(options.data),
    }
    for name in options.only:
        for line in parts[name]():
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
