"""How often a stranger's visit to the simulated office raises an alert, with and without the agents' verdicts.

python -m benchmarks.strangers [--weeks 4] [--show]
"""

import argparse
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import timedelta
from random import Random

from benchmarks.conditions import with_touches
from benchmarks.trial import row, run_trial
from hallwatch.detectors.catalogue import DEFAULT
from hallwatch.evaluation.home import Home
from hallwatch.evaluation.planting import Planted
from hallwatch.evaluation.split import Split, clock, position
from hallwatch.evaluation.trial import Trial
from hallwatch.simulation.building import Building
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.incidents import act_out
from hallwatch.simulation.person import Person
from hallwatch.simulation.resident import FIRST_DAY, simulate
from hallwatch.simulation.walking import Incident
from hallwatch.training import train
from hallwatch.units import MINUTE

OFFICE = example_floorplan("office")
TRAIN_DAYS = 21
GRACE_SECONDS = 5 * MINUTE
"""An alert counts until this long after the stranger has left."""

HOURS = {"among the staff": (10, 16), "in the evening": (19, 23), "at night": (0, 5)}


def looks_round(stranger: Person) -> None:
    """Three to six rooms in no order, for a few seconds to two minutes each."""
    rooms = [place for place in stranger.building.places if place.kind != "hall"]
    for place in stranger.random.sample(rooms, stranger.random.randint(3, 6)):
        stranger.spend("", place, 0.1, 2)
    stranger.leave(stranger.time, "")


def searches(stranger: Person) -> None:
    act_out("stranger", stranger)


VISITS = {"looks round": looks_round, "searches every room": searches}


def plant_visits(weeks: int, seed: int = 0) -> tuple[Split, list[Planted]]:
    """Each kind of visit, at each time of day, on every working day of the test."""
    events, zone = simulate(OFFICE, days=TRAIN_DAYS + 7 * weeks, seed=seed), OFFICE.zone
    first = FIRST_DAY + timedelta(TRAIN_DAYS)
    cut = position(events, clock(first, 0, zone))
    split, building = Split(events[:cut], events[cut:], first, zone), Building(OFFICE)
    home, plantings = Home(events, building.plan), []
    home.devices = dict.fromkeys(OFFICE.sensors, home.devices["lobby"]) | home.devices  # Some offices stand empty.
    for manner, visit in VISITS.items():
        for when, hours in HOURS.items():
            rng, incidents = Random(f"{seed} {manner} {when}"), []
            for day in (day for day in split.days()[1:-1] if day.weekday() < 5):
                start = rng.uniform(*(clock(day, hour, zone) for hour in hours))
                visit(stranger := Person(building, rng, start + 1))
                end = max(touch.time for touch in stranger.touches)
                incidents.append(Incident(start, end, end + GRACE_SECONDS, building.entrance, sorted(stranger.touches)))
            touches = [touch for incident in incidents for touch in incident.touches]
            plantings.append(Planted(f"{manner}, {when}", with_touches(split.test, touches, home, rng), incidents))
    return split, plantings


def try_visits(split: Split, plantings: Sequence[Planted], without: Collection[str] = ()) -> Trial:
    chosen = {kind.name for kind in DEFAULT}.difference(without)
    return run_trial(train(split.history, OFFICE, detectors=chosen, alerts_only=True), 1.0, split, plantings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weeks", type=int, default=4, help="how long to test for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="say which kinds of alert did the catching")
    options = parser.parse_args()
    split, plantings = plant_visits(options.weeks, options.seed)
    trials = [try_visits(split, plantings, without) for without in ((), ["abnormal_route"])]
    row("The stranger", "With the agents' verdicts", "Without")
    row(*["---"] * 3)
    for both in zip(*(trial.score.kinds for trial in trials), strict=True):
        row(both[0].kind, *(f"{kind.caught} of {kind.planted}" for kind in both))
    row("False alerts a week", *(f"{trial.score.false_per_week:.2f}" for trial in trials))
    for trial in trials if options.show else ():
        print(Counter(outcome.caught_by for outcome in trial.outcomes if outcome.caught_by))


if __name__ == "__main__":
    main()
