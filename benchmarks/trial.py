"""False alerts and planted incidents caught, in real homes. docs/evidence/accuracy.md has the protocol.

python -m benchmarks.trial --data FOLDER [--homes tihm casas-flat 0cda9] [--train-days 10] [--show false missed]
"""

import argparse
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.real_homes import TUNING_HOMES, find_homes, load_home
from hallwatch.detectors.catalogue import DEFAULT, DETECTORS
from hallwatch.evaluation.baselines import run_baselines
from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.planting import Planted, plant
from hallwatch.evaluation.replay import Replay, play
from hallwatch.evaluation.scoring import KindScore, Score, tally
from hallwatch.evaluation.split import Split
from hallwatch.evaluation.trial import Trial, incident_futures, judge_trial
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model
from hallwatch.training import train


class Tested(NamedTuple):
    days: float
    system_per_week: float
    trial: Trial
    baselines: list[Score]


def run_trial(model: Model, setting: float, split: Split, plantings: Sequence[Planted]) -> Trial:
    """`setting` is the alerts a week that the model was trained for."""
    return judge_trial(play(Replay(model), split, incident_futures(plantings)), setting, split, plantings)


def try_home(path: Path, options: argparse.Namespace) -> Tested | None:
    """None if the home's longest unbroken stretch leaves less than two days to test on."""
    if (real := load_home(path, options.train_days)) is None:
        return None
    home, split, contacts = real
    names = None if split.history else Floorplan(sensors=list(home.plan.sensors))
    dial = options.alerts_per_week
    chosen = {kind.name for kind in DEFAULT}.union(options.add).difference(options.without)
    model = train(split.history, names, contacts=contacts, alerts_per_week=dial, detectors=chosen, alerts_only=True)
    seeds = range(options.seed, options.seed + options.rounds)
    plantings = [plant(home, split, kind, seed) for kind in options.kinds for seed in seeds]
    trial = run_trial(model, dial, split, plantings)
    baselines = run_baselines(split, model.floorplan, plantings, [dial]) if options.baselines else []
    system = sum(alert.category == "system" for alert in trial.alerts)
    return Tested(7 * split.weeks, system / split.weeks, trial, baselines)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def caught(kinds: Sequence[str], scores: Sequence[Score], times: Sequence[KindScore]) -> list[str]:
    """The mean over `scores` of the share caught, overall and for each kind, with the median minutes in `times`."""
    minutes = {kind.kind: f" ({kind.median_minutes:.0f})" for kind in times if kind.median_minutes is not None}
    cells = [f"{fmean(score.mean_caught for score in scores):.2f}"]
    for name in kinds:
        shares = [kind.share for score in scores for kind in score.kinds if kind.kind == name]
        cells.append(f"{fmean(shares):.2f}{minutes.get(name, '')}" if shares else "")
    return cells


def report(name: str, homes: Sequence[Tested], kinds: Sequence[str]) -> None:
    """One home's rows, or the mean of several. Median times pool all their incidents."""
    scores = [home.trial.score for home in homes]
    false = f"{fmean(score.false_per_week for score in scores):.2f} ({sum(score.false_alerts for score in scores)})"
    times = tally([outcome for home in homes for outcome in home.trial.outcomes])
    days, system = sum(home.days for home in homes), fmean(home.system_per_week for home in homes)
    row(name, f"{days:.0f}", false, f"{system:.2f}", *caught(kinds, scores, times))
    for alike in zip(*(home.baselines for home in homes), strict=True):
        false = f"{fmean(score.false_per_week for score in alike):.2f}"
        row(f"{name}: {alike[0].method}", "", false, "", *caught(kinds, alike, alike[0].kinds * (len(homes) == 1)))


def show(name: str, trial: Trial, what: Sequence[str]) -> None:
    for alert in trial.alerts:
        if ("system" if alert.category == "system" else "false") in what:
            print(f"{name} {alert.time:%Y-%m-%d %H:%M} {alert.category} {alert.kind} [{alert.sensor}]: {alert.reason}")
    for outcome in trial.outcomes:
        if ("missed" if outcome.minutes is None else "caught") in what:
            end = "missed" if outcome.minutes is None else f"{outcome.caught_by} after {outcome.minutes:.0f} min"
            start = datetime.fromtimestamp(outcome.start, UTC)
            print(f"{name} {start:%Y-%m-%d %H:%M:%S} planted {outcome.kind} [{outcome.sensor}]: {end}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds casas-flat and tihm")
    parser.add_argument("--homes", nargs="+", default=["casas-flat", "tihm"], help=find_homes.__doc__)
    parser.add_argument("--train-days", type=int, default=21, help="0: no history, only the sensors' names")
    parser.add_argument("--alerts-per-week", type=float, default=1.0)
    parser.add_argument("--kinds", nargs="*", choices=list(KINDS), default=list(KINDS), help="none: only false alerts")
    parser.add_argument("--show", nargs="+", action="extend", choices=["false", "system", "missed", "caught"])
    parser.add_argument("--without", nargs="+", choices=list(DETECTORS), default=[], help="detectors to switch off")
    parser.add_argument("--add", nargs="+", choices=list(DETECTORS), default=[], help="detectors to switch on")
    parser.add_argument("--baselines", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=1, help="plant with this many seeds, and pool them")
    options = parser.parse_args()

    print("Share caught, with the median minutes to the alert in brackets.\n")
    row("Home", "Test days", "False a week (all)", "System a week", "Mean caught", *options.kinds)
    row(*["---"] * (5 + len(options.kinds)))
    results = {}
    for name, path in find_homes(options.data, options.homes).items():
        if tested := try_home(path, options):
            results[name] = tested
            report(name, [tested], options.kinds)
        else:
            print(f"{name}: too short, left out", file=sys.stderr)
    if tihm := [tested for name, tested in results.items() if name.startswith("tihm/")]:
        report(f"tihm, mean of {len(tihm)}", tihm, options.kinds)
    tuning = [tested for name, tested in results.items() if name.removeprefix("tihm/") in TUNING_HOMES]
    if 0 < len(tuning) < len(tihm):
        report(f"the {len(tuning)} tuning homes", tuning, options.kinds)
        report(f"the other {len(tihm) - len(tuning)}", [one for one in tihm if one not in tuning], options.kinds)
    if options.show:
        print()
        for name, tested in results.items():
            show(name, tested.trial, options.show)


if __name__ == "__main__":
    main()
