"""How soon a fall on a night trip is reported in a home with a mat in its bed.

python -m benchmarks.bed_mat --data FOLDER [--show]

The `kasteren` houses have mats, which pulse for a second when somebody turns. `casas-flat` is given one that stays on
through each of its sleep labels. A fall is planted at up to three movements of each labelled trip.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.conditions import Lies
from benchmarks.labelled_homes import LABELLED, LabelledHome, load_labelled
from benchmarks.long_lie import LongLie, run_long_lie, show, spread
from benchmarks.real_homes import RealHome
from benchmarks.trial import row
from hallwatch.evaluation.home import Home
from hallwatch.evaluation.lies import Lie, go_down
from hallwatch.evaluation.split import between, position
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan
from hallwatch.training import train
from hallwatch.units import MINUTE

MAT = "bed mat"
FALLS_EACH = 3
TRIP_SECONDS = 15 * MINUTE
"""The flat's label is also on trips at other times. A night trip has labelled sleep this near on both sides."""


def with_drawn_mat(labelled: LabelledHome) -> LabelledHome:
    """The mat is in the room where the labelled sleep is most often seen."""
    home, split, contacts = labelled.real
    seen = [home.room[event.sensor] for span in labelled.in_bed for event in between(home.activations, *span)]
    sensors = {name: {"room": room} for name, room in home.room.items()}
    plan = Floorplan(sensors=sensors | {MAT: {"kind": "bed", "room": max(sorted(set(seen)), key=seen.count)}})
    edges = [Event(time, MAT, state) for span in labelled.in_bed for time, state in zip(span, (ON, OFF), strict=True)]
    log = [*split.history, *split.test]
    log = sorted([*log, *between(edges, log[0].time, split.end)], key=lambda event: event.time)
    cut = position(log, split.start)
    split = replace(split, history=log[:cut], test=log[cut:])
    real = RealHome(Home(log, infer_floorplan(log, plan, contacts=contacts)), split, contacts)
    return labelled._replace(real=real, floorplan=plan)


def plant_on_trips(labelled: LabelledHome) -> list[Lie]:
    home, split, _ = labelled.real
    log, mats, lies = [*split.history, *split.test], home.plan.showing(Evidence.IN_BED), []
    for start, end in labelled.night_trips:
        rng, beds = Random(start), labelled.in_bed
        from_bed = any(down < start < up + TRIP_SECONDS for down, up in beds)
        back_to_bed = any(down - TRIP_SECONDS < end < up for down, up in beds)
        case = "night" if from_bed and back_to_bed else "other"
        moves = [move for move in between(home.activations, start, end) if move.sensor not in mats]
        if split.start <= start < split.end:
            lies += [go_down(home, log, case, move, rng) for move in rng.sample(moves, min(FALLS_EACH, len(moves)))]
    return lies


def try_mat(data: Path, name: str, *, drawn: bool = True) -> LongLie:
    labelled = load_labelled(data, name, stated=True)
    if name == "casas-flat" and drawn:
        labelled = with_drawn_mat(labelled)
    _, split, contacts = labelled.real
    model = train(split.history, labelled.floorplan, contacts=contacts, alerts_only=True)
    return run_long_lie(model, Lies(split, plant_on_trips(labelled)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds kasteren and casas-flat")
    parser.add_argument("--show", nargs="+", default=[], choices=["false", "system", "slow", "lies"])
    options = parser.parse_args()
    results = {name: try_mat(options.data, name) for name in LABELLED}
    results["casas-flat, no mat"] = try_mat(options.data, "casas-flat", drawn=False)
    print("Median / 90th percentile of the minutes to the first alert.\n")
    row("Home", "Test days", "Falls on night trips", "Delay", "On all labelled trips", "Delay", "False a week")
    row(*["---"] * 7)
    for name, result in results.items():
        night = [delay for delay in result.delays if delay.case == "night"]
        cells = [cell for delays in (night, result.delays) for cell in (str(len(delays)), spread(delays))]
        row(name, f"{7 * result.weeks:.0f}", *cells, f"{result.false_per_week:.2f}")
    show(results, options.show)


if __name__ == "__main__":
    main()
