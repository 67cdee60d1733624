"""Activity recognition on later days of one home, and across homes.

docs/evidence/activity-aware-security.md has the protocols.

python -m benchmarks.recognition --data FOLDER
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.security import load_flat
from hallwatch.activity.features import standard_features
from hallwatch.activity.learning import learn_activities
from hallwatch.activity.model import OTHER
from hallwatch.activity.recogniser import PortableRecogniser, Recogniser
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate

COMMON_LABELS = {
    "Cook": ("Meal_Preparation", "Cook_Breakfast", "Cook_Lunch", "Cook_Dinner"),
    "Eat": ("Eating", "Eat"),
    "Hygiene": ("Personal_Hygiene", "Bathing", "Toilet", "Wash"),
    "Bed_To_Toilet": ("Bed_Toilet_Transition", "Bed_To_Toilet"),
    "Sleep": ("Sleeping_in_Bed", "Sleep"),
    "Enter_Home": ("Enter_Home",),
    "Leave_Home": ("Leave_Home",),
}
"""What the real flat's labels and the simulator's have in common. The rest is `Other`."""

SMALL_HOME = Floorplan(
    timezone="America/New_York",
    rooms={f"r{n}": {"kind": kind} for n, kind in enumerate(("hall", "kitchen", "living", "bedroom", "bathroom"))},
    sensors={
        "s0": {"kind": "motion", "room": "r0", "neighbours": ["s1", "s2", "s3", "s5"]},
        "s1": {"kind": "motion", "room": "r1", "neighbours": ["s2"]},
        "s2": {"kind": "motion", "room": "r2"},
        "s3": {"kind": "motion", "room": "r3", "neighbours": ["s4"]},
        "s4": {"kind": "motion", "room": "r4"},
        "s5": {"kind": "door", "room": "r0"},
    },
    outer_doors=["s5"],
)


def scores(events: Sequence[Event], said: Sequence[str | None]) -> tuple[float, float]:
    """Accuracy and macro-F1 over every event. An event with no label is `Other`."""
    truth = [event.activity or OTHER for event in events]
    guesses = [name or OTHER for name in said]
    return accuracy_score(truth, guesses), f1_score(truth, guesses, labels=sorted(set(truth)), average="macro")


def paper_forest(events: Sequence[Event], plan: Floorplan, cut: int) -> tuple[float, float]:
    rows = np.array([row for _, row in standard_features(events, plan)], np.float32)
    fitted = RandomForestClassifier(random_state=0).fit(rows[:cut], [e.activity or OTHER for e in events[:cut]])
    return scores(events[cut:], fitted.predict(rows[cut:]).tolist())


def later_days(events: Sequence[Event], plan: Floorplan, cut: int) -> tuple[float, float]:
    """The product's own path: a trained model, then one reading at a time with its label removed."""
    recogniser = Recogniser(learn_activities(events[:cut], plan), plan)
    recogniser.warm_up(events[:cut])
    return scores(events[cut:], [recogniser.observe(event._replace(activity="")) for event in events[cut:]])


def in_common(events: Sequence[Event]) -> list[Event]:
    common = {label: name for name, labels in COMMON_LABELS.items() for label in labels}
    return [event._replace(activity=common.get(event.activity, "")) for event in events]


def across(taught: tuple[list[Event], Floorplan], unseen: tuple[list[Event], Floorplan]) -> tuple[float, float]:
    recogniser = PortableRecogniser(learn_activities(*taught), unseen[1])
    return scores(unseen[0], [recogniser.observe(event._replace(activity="")) for event in unseen[0]])


def commonest(events: Sequence[Event]) -> tuple[float, float]:
    return scores(events, [Counter(event.activity for event in events).most_common(1)[0][0]] * len(events))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    events, plan, cut = load_flat(parser.parse_args().data)
    print("| Learned from | Tested on | Method | Accuracy | Macro-F1 |\n|---|---|---|---|---|")

    def row(taught: str, tested: str, method: str, result: tuple[float, float]) -> None:
        print(f"| {taught} | {tested} | {method} | {result[0]:.3f} | {result[1]:.3f} |", flush=True)

    row("casas-flat, first 70%", "last 30%", "100 trees on f.standard", paper_forest(events, plan, cut))
    row("casas-flat, first 70%", "last 30%", "Hallwatch", later_days(events, plan, cut))
    flat = example_floorplan("flat")
    homes = {
        "casas-flat": (in_common(events), plan),
        "simulated flat": (in_common(simulate(flat, days=28, seed=1)), flat),
        "simulated small home": (in_common(simulate(SMALL_HOME, days=14, seed=2)), SMALL_HOME),
    }
    for unseen, teachers in (
        ("simulated small home", ("simulated flat", "casas-flat")),
        ("casas-flat", ("simulated flat",)),
    ):
        row("", unseen, "always the commonest label", commonest(homes[unseen][0]))
        for taught in teachers:
            row(taught, unseen, "portable", across(homes[taught], homes[unseen]))


if __name__ == "__main__":
    main()
