"""Fits the tables of hallwatch/detectors/hazard/priors.py to the tuning homes.

python -m benchmarks.priors --data FOLDER
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.conditions import plant_under
from benchmarks.real_homes import find_homes, load_home
from hallwatch.detectors.hazard.fit import Ended, Spread, fit_curves
from hallwatch.detectors.hazard.history import Spells, spells_of
from hallwatch.detectors.hazard.model import Curve
from hallwatch.detectors.history import History
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectorySettings

SPREAD = Spread(level=0.15, by_length=0.2, by_hour=0.15, start=0.7)
SWEEPS = 10


def spells_in(path: Path, cat: bool) -> Spells:
    real = load_home(path)
    split = plant_under(real.home, real.split, seeds=(), cat=cat).split
    events = [*split.history, *split.test]
    plan = infer_floorplan(events).model_copy(update={"pets": cat})
    return spells_of(History(events, *learn_trajectories(events, plan, TrajectorySettings())))


def common(ended: Iterable[Ended]) -> list[Ended]:
    """Without the traits that are particular to one home."""
    return [
        one._replace(spell=one.spell._replace(traits=tuple(pair for pair in one.spell.traits if ":" not in pair[0])))
        for one in ended
    ]


def fit(alone: Sequence[Ended], with_cat: Sequence[Ended]) -> dict[str, Curve]:
    """What a pet changes is fitted afterwards, so that it costs homes without one nothing."""
    curves = fit_curves(common(alone), {}, SPREAD, SWEEPS)
    return curves | fit_curves(common(with_cat), curves, SPREAD, SWEEPS, fixed=curves.keys())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds tihm and tihm-short")
    paths = find_homes(parser.parse_args().data, ["tuning"]).values()
    alone, with_cat = ([spells_in(path, cat) for path in paths] for cat in (False, True))
    for name in ("silences", "stays"):
        print(f"\n{name}")
        curves = fit(*([one for home in homes for one in getattr(home, name)] for homes in (alone, with_cat)))
        for trait, curve in sorted(curves.items()):
            print(f"{trait:24}|{' '.join(f'{round(point * 100):3}' for point in curve)}")


if __name__ == "__main__":
    main()
