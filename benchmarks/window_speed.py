"""One live window through recognition and the isolation forest, against scikit-learn called for each event.

python -m benchmarks.window_speed [--data FOLDER]

Both sides get the same readings, compute the same features, and use the very same trees.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks.security import load_flat
from hallwatch.activity.features import VisitWindow
from hallwatch.activity.forest_export import export_isolation
from hallwatch.activity.isolation import feature_vector, fit_isolation, outlier_score, recognised_windows
from hallwatch.activity.learning import fit_forest, forest_size, known_labels, learn_activities, training_set
from hallwatch.activity.recogniser import WARM_UP_EVENTS, Recogniser
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate

TIMED_EVENTS = 400
HISTORY_EVENTS = 20_000
Answer = tuple[str, float]


def timed(answer: Callable[[Event], Answer], events: Sequence[Event]) -> tuple[float, list[Answer]]:
    """Microseconds of CPU for each event, and the answers."""
    began = process_time()
    answers = [answer(event) for event in events]
    return (process_time() - began) / len(events) * 1e6, answers


def compare(name: str, events: Sequence[Event], plan: Floorplan) -> str:
    past, live = events[:-TIMED_EVENTS], events[-TIMED_EVENTS:]
    model, labels = learn_activities(past, plan), known_labels(past)
    classifier, classes = fit_forest(training_set(past, plan, labels), forest_size(plan, labels))
    history = recognised_windows(past[-HISTORY_EVENTS:], model, plan)
    isolation = fit_isolation([feature_vector("all", standard, activity) for _, standard, activity in history])
    forest, recogniser, window = export_isolation(isolation), Recogniser(model, plan), VisitWindow(plan)
    named = np.array([[activity.name == name for name in model.names] for activity in classes], float)
    recogniser.warm_up(past[-WARM_UP_EVENTS:])
    for event in past[-WARM_UP_EVENTS:]:
        window.push(event)
    outlier_score(forest, feature_vector("all", recogniser.standard))  # Decodes the trees, which happens once.

    def ours(event: Event) -> Answer:
        activity = recogniser.observe(event)
        vector = feature_vector("all", recogniser.standard, recogniser.names.index(activity))
        return activity, outlier_score(forest, vector)

    def peer(event: Event) -> Answer:
        window.push(event)
        standard = window.standard()
        activity = int((classifier.predict_proba([window.extended(standard)]) @ named).argmax())
        return recogniser.names[activity], -isolation.score_samples([feature_vector("all", standard, activity)])[0]

    (slow, expected), (quick, answers) = timed(peer, live), timed(ours, live)
    same = sum(a[0] == b[0] and abs(a[1] - b[1]) < 1e-9 for a, b in zip(answers, expected, strict=True))
    trees = f"{len(model.forest.roots)} + {len(forest.roots)}"
    return f"| {name} | {trees} | {slow:,.0f} | {quick:.0f} | {slow / quick:.0f}× | {same} of {len(live)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    data = parser.parse_args().data
    print("| Home | Trees | scikit-learn, µs | Hallwatch, µs | Ratio | Same outputs |\n|---|---|---|---|---|---|")
    flat = example_floorplan("flat")
    unlabelled = [event._replace(activity="") for event in simulate(flat, days=21, seed=0)]
    print(compare("Simulated flat, no labels", unlabelled, flat), flush=True)
    if data:
        print(compare("casas-flat, labelled", *load_flat(data)[:2]))


if __name__ == "__main__":
    main()
