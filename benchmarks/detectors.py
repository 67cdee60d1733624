"""The CPU time of learning the detectors' limits, and of the monitor alone.

python -m benchmarks.detectors --data FOLDER
"""

import argparse
from pathlib import Path
from time import process_time

from hallwatch.alerts.monitor import Monitor
from hallwatch.detectors.learning import learn_detectors
from hallwatch.logs.reading import read_log
from hallwatch.training import train
from hallwatch.trajectory.walk import walk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds casas-flat and tihm")
    data = parser.parse_args().data
    print("| Home | Days | Readings | Learning | Limits as JSON | Monitor |\n|---|---|---|---|---|---|")
    for path in (data / "casas-flat", min((data / "tihm").glob("*.csv*"))):
        log = read_log(path)
        model = train(log.events, contacts=log.contacts, alerts_only=True)
        judged = list(walk(log.events, model.floorplan, model.trajectory))
        start = process_time()
        size = len(learn_detectors(log.events, model.floorplan, model.trajectory).model_dump_json())
        learned = process_time()
        monitor = Monitor(model, "home")
        for step, verdict in judged:
            monitor.handle(step, verdict)
        times = f"{learned - start:.1f} s | {size / 1000:.0f} kB | {process_time() - learned:.1f} s"
        print(f"| {path.stem} | {model.days:.0f} | {len(log.events):,} | {times} |")


if __name__ == "__main__":
    main()
