"""Fits the tables of hallwatch/detectors/hazard/priors.py to the tuning homes.

python -m benchmarks.built_in_curves --data FOLDER
"""

import argparse
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks.real_homes import TUNING_HOMES
from hallwatch.detectors.hazard.fit import Ended, fit_curves
from hallwatch.detectors.hazard.model import LENGTH_KNOTS
from hallwatch.detectors.history import History
from hallwatch.detectors.no_movement import NoMovement, is_ordinary
from hallwatch.detectors.overstay import Overstay
from hallwatch.evaluation.split import longest_stretch
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.logs.reading import read_log
from hallwatch.trajectory.model import TrajectoryModel, TrajectorySettings

SPREAD = (0.1, 0.15, 0.15)
SWEEPS = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tihm")
    folder = parser.parse_args().data / "tihm"
    ended: dict[str, list[Ended]] = {NoMovement.name: [], Overstay.name: []}
    for home in TUNING_HOMES:
        events = longest_stretch(read_log(next(folder.glob(f"{home}.csv*"))).events, ZoneInfo("UTC"))
        history = History(events, infer_floorplan(events), TrajectoryModel(settings=TrajectorySettings(), tables={}))
        for name, samples in history.rehearse((kind, kind.learned_type()) for kind in (NoMovement, Overstay)).items():
            for time, _, seconds, (spell,) in samples:
                if is_ordinary(spell, seconds):
                    common = tuple(trait for trait in spell.traits if ":" not in trait)
                    ended[name].append(Ended(time, spell._replace(traits=common), seconds))
    for name, spells in ended.items():
        print(f"\n{name} | by length | by hour\n--- | --- | ---")
        for trait, curve in sorted(fit_curves(spells, {}, SPREAD, SWEEPS).items()):
            points = [f"{round(point * 100):4}" for point in curve]
            print(f"{trait:15} |{''.join(points[:LENGTH_KNOTS])} |{''.join(points[LENGTH_KNOTS:])}")


if __name__ == "__main__":
    main()
