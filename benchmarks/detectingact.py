"""Sections 5.1 and 5.2 of the DetectingAct paper, rebuilt; and with --data, what is flagged in real homes.

    python -m benchmarks.detectingact [--seeds N] [--data FOLDER]

Tables are mined from simulated training walks, and every verdict comes from the real tracker and agents. The method was
developed on seeds 100 to 139; the seeds reported start at 0.
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from statistics import mean, median, stdev
from typing import NamedTuple

from benchmarks.detectingact_tasks import GROUPS, act_out_task, six_tasks
from benchmarks.detectingact_walks import Case, design_routes, grid_floorplan, make_log
from benchmarks.real_homes import find_homes
from benchmarks.trial import row
from hallwatch.events import Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.reading import read_log
from hallwatch.messages.aadp import Verdict
from hallwatch.simulation.building import Building
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectoryModel, TrajectorySettings
from hallwatch.trajectory.walk import walk
from hallwatch.units import DAY

TRAINING_WALKS = 300
TEST_WALKS = ("normal", "normal", "detour", "speed") * 100
TRAINING_DAYS = 21
PARTICIPANTS = 6
GAMMAS = (0.0, 0.08, 0.16, 0.24, 0.32, 0.40, 0.48)


class Method(NamedTuple):
    settings: TrajectorySettings = TrajectorySettings()
    paper_rules: bool = False
    timed: bool = True


METHODS = {
    "Hallwatch": Method(),
    "Hallwatch, with the paper's three duration rules": Method(paper_rules=True),
    "Literal prefix rule": Method(TrajectorySettings(literal=True)),
    "Route only": Method(TrajectorySettings(duration_tolerance=1), timed=False),
}


class Outcome(NamedTuple):
    """`flagged` is the step at which a walk was found abnormal, or 0."""

    case: Case
    flagged: int

    @property
    def right(self) -> bool:
        """Flagging an abnormal walk before it has deviated is luck, and counts as wrong."""
        return self.flagged >= self.case.step if self.case.step else not self.flagged


def decisions(events: Iterable[Event], plan: Floorplan, model: TrajectoryModel) -> list[Verdict]:
    return [verdict for _, verdict in walk(events, plan, model) if verdict and verdict.decides]


def run_grid(seed: int, method: Method) -> tuple[list[Outcome], TrajectoryModel]:
    random = Random(seed)
    routes = design_routes(random)
    training, _ = make_log(routes, ["normal"] * TRAINING_WALKS, random)
    events, cases = make_log(routes, random.sample(TEST_WALKS, len(TEST_WALKS)), random)
    plan, model = learn_trajectories(training, grid_floorplan(method.paper_rules), method.settings)
    if not method.timed:
        untimed: dict[str, object] = {"overstay_seconds": None, "pace": {}}
        tables = {name: table.model_copy(update=untimed) for name, table in model.tables.items()}
        model = model.model_copy(update={"tables": tables})
    flagged = {verdict.started: verdict.step for verdict in decisions(events, plan, model) if verdict.abnormal}
    return [Outcome(case, flagged.get(case.started, 0)) for case in cases], model


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def share(truths: Iterable[float]) -> str:
    return f"{mean(map(float, truths)):.1%}"


def compare_methods(seeds: range) -> None:
    heading("Method", "Accuracy", "Precision", "Normal passed", "Detours", "Changed speeds", "Steps after", "ADD")
    for name, method in METHODS.items():
        runs = [run_grid(seed, method)[0] for seed in seeds]
        outcomes = [outcome for run in runs for outcome in run]
        caught = [outcome for outcome in outcomes if outcome.right and outcome.flagged]
        error = stdev(mean(float(outcome.right) for outcome in run) for run in runs) / len(runs) ** 0.5
        row(
            name,
            f"{mean(float(outcome.right) for outcome in outcomes):.2%} ± {error:.2%}",
            share(outcome.right for outcome in outcomes if outcome.flagged),
            *(share(o.right for o in outcomes if o.case.kind == kind) for kind in ("normal", "detour", "speed")),
            f"{median(flagged - case.step for case, flagged in caught):g}",
            share(flagged / case.length for case, flagged in caught),
        )


def sweep_gamma(seeds: range) -> None:
    heading("γ", "False rate", "Normal flagged", "Abnormal missed", "Patterns mined", "Kept", "Compression")
    for gamma in GAMMAS:
        runs = [run_grid(seed, Method(TrajectorySettings(variation_threshold=gamma))) for seed in seeds]
        outcomes = [outcome for run, _ in runs for outcome in run]
        mined, kept = mean(model.mined for _, model in runs), mean(model.kept for _, model in runs)
        row(
            f"{gamma:.2f}",
            share(not outcome.right for outcome in outcomes),
            share(not outcome.right for outcome in outcomes if not outcome.case.step),
            share(not outcome.right for outcome in outcomes if outcome.case.step),
            *(f"{mined:.1f}", f"{kept:.1f}", f"{1 - kept / mined:.0%}"),
        )


def run_task(events: Sequence[Event], plan: Floorplan, model: TrajectoryModel) -> float:
    """The share of the walk's stays at which it was flagged, or 0."""
    verdicts = [verdict for _, verdict in walk(events, plan, model) if verdict]
    flagged = next((verdict.step for verdict in verdicts if verdict.abnormal), 0)
    return flagged / sum(not verdict.overstay for verdict in verdicts)


def office_tasks(seeds: range) -> None:
    building = Building(example_floorplan("office"))
    tasks = six_tasks(building)
    distances: dict[tuple[int, str], list[float]] = {}
    for seed in seeds:
        training = simulate(building.plan, days=TRAINING_DAYS, seed=seed)
        plan, model = learn_trajectories(training, building.plan, TrajectorySettings())
        random = Random(seed)
        for number, task in enumerate(tasks):
            for group in GROUPS * PARTICIPANTS:
                distance = run_task(act_out_task(building, *task, group, random), plan, model)
                distances.setdefault((number, group), []).append(distance)

    def cells(numbers: Iterable[int]) -> list[str]:
        familiar, *others = ([d for number in numbers for d in distances[number, group]] for group in GROUPS)
        pairs = [(share(map(bool, group)), share(filter(None, group)) if any(group) else "") for group in others]
        return [share(map(bool, familiar)), *pairs[0], *pairs[1]]

    heading("Task", "Sensors", "Familiar flagged", "Strangers flagged", "ADD", "Interference flagged", "ADD")
    for number, (start, goal) in enumerate(tasks):
        ends = start.spots[0], goal.spots[0]
        row(" to ".join(ends), str(1 + len(building.path(*ends))), *cells([number]))
    row("All", "", *cells(range(len(tasks))))


def real_homes(data: Path) -> None:
    heading("Home", "Activities a day", "Flagged a day", "Flagged, literal rule", "Flagged with random sensors")
    for name, path in find_homes(data, ["casas-flat", "tihm"]).items():
        log = read_log(path)
        training = [event for event in log.events if event.time < log.events[0].time + TRAINING_DAYS * DAY]
        rest, draft = log.events[len(training) :], infer_floorplan(training, contacts=log.contacts)
        days, random = len({event.time // DAY for event in rest}), Random(0)
        plan, model = learn_trajectories(training, draft, TrajectorySettings())
        usual = decisions(rest, plan, model)
        literal = decisions(rest, *learn_trajectories(training, draft, TrajectorySettings(literal=True)))
        sensors = plan.movement_sensors()
        scrambled = decisions((event._replace(sensor=random.choice(sensors)) for event in rest[:5000]), plan, model)
        row(
            name,
            f"{len(usual) / days:.0f}",
            f"{sum(verdict.abnormal for verdict in usual) / days:.1f} ({share(verdict.abnormal for verdict in usual)})",
            f"{sum(verdict.abnormal for verdict in literal) / days:.1f}",
            share(verdict.abnormal for verdict in scrambled),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20, choices=range(2, 101), metavar="2..100")
    parser.add_argument("--data", type=Path, help="a folder with casas-flat and tihm")
    options = parser.parse_args()
    for table in (compare_methods, sweep_gamma, office_tasks):
        table(range(options.seeds))
    if options.data:
        real_homes(options.data)


if __name__ == "__main__":
    main()
