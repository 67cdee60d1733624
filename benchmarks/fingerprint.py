"""A digest of everything that Hallwatch works out, to show that a change of the code changes no result.

python -m benchmarks.fingerprint [--data FOLDER] [--only NAME ...] > before.txt, then again afterwards, and compare.
"""

import argparse
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from hallwatch import Event, Floorplan, read_log, train, verdicts
from hallwatch.engine import alert_changes
from hallwatch.evaluation.backtest import backtest
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate

TRAIN_SHARE = 0.5


def digest(items: Iterable[object]) -> str:
    lines = [str(item) for item in items]
    return f"{len(lines):6} {sha256(repr(lines).encode()).hexdigest()[:16]}"


def homes(data: Path | None, only: list[str]) -> Iterator[tuple[str, list[Event], Floorplan | None, Iterable[str]]]:
    for name in ("flat", "office"):
        if not only or name in only:
            plan = example_floorplan(name)
            yield name, simulate(plan, days=16, seed=3, incidents=True), plan, ()
    for path in [data / "casas-flat", data / "casas-absence", *sorted((data / "tihm").iterdir())] if data else ():
        if not only or path.stem in only:
            log = read_log(path)
            yield path.stem, log.events, None, log.contacts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of real homes' logs")
    parser.add_argument("--only", nargs="+", default=[], help="flat, office, or the names of real homes")
    options = parser.parse_args()
    for name, events, plan, contacts in homes(options.data, options.only):
        cut = int(TRAIN_SHARE * len(events))
        model = train(events[:cut], plan, contacts=contacts)
        results = {
            "events": map(tuple, events),
            "model": [model.model_dump_json()],
            "revisions": (alert.model_dump_json() for alert in alert_changes(events[cut:], model)),
            "verdicts": verdicts(events[cut:], model),
        }
        if name in ("flat", "0cda9"):
            trial = backtest(events, plan, contacts=contacts, quick=True)
            results["planted"] = (outcome.model_dump_json() for outcome in trial.outcomes)
        for what, items in results.items():
            print(f"{name:14} {what:10} {digest(items)}", flush=True)


if __name__ == "__main__":
    main()
