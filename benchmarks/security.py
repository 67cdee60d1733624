"""Tables 2 and 3 of Dahmen et al. (2017), rebuilt on real homes.

docs/evidence/activity-aware-security.md has the protocols.

python -m benchmarks.security --data FOLDER [--only windows entries doors budget]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple, get_args
from zoneinfo import ZoneInfo

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.entries import cross_validate_entries, try_back_door
from benchmarks.trial import run_trial
from hallwatch.activity.features import WINDOW_EVENTS
from hallwatch.activity.isolation import FeatureSet, feature_vector, fit_isolation, recognised_windows
from hallwatch.activity.learning import learn_activities
from hallwatch.activity.model import ActivityModel
from hallwatch.detectors.erratic import Erratic
from hallwatch.detectors.outlier import Outlier
from hallwatch.detectors.search import Search
from hallwatch.evaluation.home import Home
from hallwatch.evaluation.planting import plant
from hallwatch.evaluation.split import between, longest_stretch, split_after
from hallwatch.events import Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.reading import read_log
from hallwatch.simulation.markov import ANOMALIES_PER_WEEK, plant_anomalies, simulate_like
from hallwatch.training import train

DAY = 86_400
SHARES = (0.001, 0.002, 0.003, 0.004, 0.005)
"""The paper's thresholds: the share of clean windows that score higher."""

Features = Callable[[list[float], int], list[float]]
FEATURES: dict[str, Features] = {
    "f.standard, times unbounded": lambda standard, _: standard,
    **{f"f.{name}": lambda s, a, name=name: feature_vector(name, s, a) for name in get_args(FeatureSet)},
}


class Experiment(NamedTuple):
    """The forest grows on `fitting`, thresholds come from `calibration`, and only then is `test` scored."""

    fitting: Sequence[Event]
    calibration: Sequence[Event]
    test: Sequence[Event]
    anomalies: list[range]


class Rates(NamedTuple):
    caught: list[float]
    """For each of `SHARES`: the anomalies with a flagged window."""
    false: list[float]
    """For each of `SHARES`: the flagged windows among those that hold no planted reading."""
    auc: float


def load_flat(data: Path) -> tuple[list[Event], Floorplan, int]:
    """The log, a floorplan inferred from its first 70%, and where that part ends."""
    log = read_log(data / "casas-flat")
    cut = int(0.7 * len(log.events))
    return log.events, infer_floorplan(log.events[:cut], contacts=log.contacts), cut


def synthetic_weeks(later: Sequence[Event], plan: Floorplan, count: int) -> Iterator[Experiment]:
    """As in the paper, one real day makes the week: here every second whole day of `later`."""
    for number in range(count):
        start = (later[0].time // DAY + 1 + 2 * number) * DAY
        day = between(later, start, start + DAY)
        fitting, calibration, test = (simulate_like(day, plan, days=7, seed=3 * number + n) for n in range(3))
        yield Experiment(fitting, calibration, *plant_anomalies(test, plan, count=ANOMALIES_PER_WEEK, seed=number))


def held_out_days(events: Sequence[Event], plan: Floorplan, cut: int) -> Experiment:
    middle, weeks = len(events) // 2, (events[-1].time - events[cut].time) / (7 * DAY)
    planted = plant_anomalies(events[cut:], plan, count=round(ANOMALIES_PER_WEEK * weeks), seed=0)
    return Experiment(events[:middle], events[middle:cut], *planted)


def measure(experiment: Experiment, model: ActivityModel, plan: Floorplan, names: Sequence[str]) -> dict[str, Rates]:
    parts = [[window[1:] for window in recognised_windows(part, model, plan)] for part in experiment[:3]]
    touched = [slice(span.start, span.stop + WINDOW_EVENTS - 1) for span in experiment.anomalies]
    untouched = np.ones(len(parts[2]), bool)
    for windows in touched:
        untouched[windows] = False
    rates = {}
    for name in names:
        fitting, calibration, test = (np.array([FEATURES[name](*w) for w in part], np.float32) for part in parts)
        fitted = fit_isolation(fitting)
        limits = np.quantile(-fitted.score_samples(calibration), [1 - share for share in SHARES])
        scores = -fitted.score_samples(test)
        peaks, clean = np.array([scores[windows].max() for windows in touched]), scores[untouched]
        whole = scores[[span.stop - 1 for span in experiment.anomalies]]
        auc = roc_auc_score([1] * len(whole) + [0] * len(clean), [*whole, *clean])
        rates[name] = Rates([(peaks > x).mean() for x in limits], [(clean > x).mean() for x in limits], auc)
    return rates


def mean_rates(runs: Sequence[Rates]) -> Rates:
    return Rates(*(np.mean(column, axis=0).tolist() for column in zip(*runs, strict=True)))


def print_windows(data: Path) -> None:
    events, plan, cut = load_flat(data)
    model = learn_activities(events[:cut], plan)
    print("| Data | Features | TPR, FPR at 0.1% | at 0.5% | Mean of 0.1% to 0.5% | AUC |\n|---|---|---|---|---|---|")
    experiments = {
        "5 synthetic weeks": synthetic_weeks(events[cut:], plan, 5),
        "Real held-out days": [held_out_days(events, plan, cut)],
    }
    for title, several in experiments.items():
        runs = [measure(experiment, model, plan, list(FEATURES)) for experiment in several]
        for name in FEATURES:
            caught, false, auc = mean_rates([run[name] for run in runs])
            pairs = ((caught[0], false[0]), (caught[-1], false[-1]), (fmean(caught), fmean(false)))
            print(f"| {title} | {name} | {' | '.join(f'{a:.2f}, {b:.4f}' for a, b in pairs)} | {auc:.3f} |", flush=True)


def print_entries(data: Path) -> None:
    events, plan, _ = load_flat(data)
    result = cross_validate_entries(events, plan)
    print("| Entry | Alerts | Median seconds to the alert |\n|---|---|---|")
    print(f"| Real, labelled | {result.false_entries} of {result.entries} | |")
    print(f"| Any other real use of the door | {result.false_elsewhere} | |")
    for name, delays in result.delays.items():
        print(f"| {name} | {len(delays)} of {result.entries} | {f'{median(delays):.0f}' if delays else ''} |")


def print_doors(data: Path) -> None:
    print(
        "| Home | Entries learned from | By the back door | Back door caught | Search caught | False alerts | Weeks |"
    )
    print("|---|---|---|---|---|---|---|")
    for file in sorted((data / "tihm").glob("*.csv*")):
        r = try_back_door(read_log(file).events)
        caught = f"{r.doors_caught} of {r.planted} | {r.searches_caught} of {r.planted}"
        print(f"| {file.name[:5]} | {r.entries} | {r.by_back_door} | {caught} | {r.false} | {r.weeks:.1f} |")


def print_budget(data: Path) -> None:
    """The isolation forest as a detector, against the default ones that look for the same incidents."""
    rivals = {"outlier": [Outlier], "search and erratic_movement": [Search, Erratic]}
    print("| Homes | Detectors | Ransack caught | Scramble caught | False alerts | Weeks |\n|---|---|---|---|---|---|")
    for title, paths in (("casas-flat", [data / "casas-flat"]), ("tihm", sorted((data / "tihm").glob("*.csv*")))):
        totals = {name: np.zeros(6) for name in rivals}
        for log in map(read_log, paths):
            stretch = longest_stretch(log.events, ZoneInfo("UTC"))
            split = split_after(stretch, 21, ZoneInfo("UTC"))
            home = Home(stretch, infer_floorplan(stretch, contacts=log.contacts))
            plantings = [plant(home, split, kind) for kind in ("ransack", "scramble")]
            for name, kinds in rivals.items():
                budget, names = sum(kind.share for kind in kinds), [kind.name for kind in kinds]
                model = train(
                    split.history, contacts=log.contacts, alerts_per_week=budget, detectors=names, alerts_only=True
                )
                score = run_trial(model, budget, split, plantings).score
                totals[name] += [
                    *(n for k in score.kinds for n in (k.caught, k.planted)),
                    score.false_alerts,
                    split.weeks,
                ]
        for name, total in totals.items():
            print("| {} | {} | {:.0f} of {:.0f} | {:.0f} of {:.0f} | {:.0f} | {:.1f} |".format(title, name, *total))


def main() -> None:
    tables = {"windows": print_windows, "entries": print_entries, "doors": print_doors, "budget": print_budget}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    options = parser.parse_args()
    for name in options.only:
        tables[name](options.data)
        print()


if __name__ == "__main__":
    main()
