"""Telling the scripted errors of `casas-scripted` from correct runs of the same task, leaving one person out."""

from collections.abc import Callable, Iterator, Sequence
from math import log
from pathlib import Path
from statistics import fmean, quantiles
from typing import NamedTuple

from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks.episode_classifier import EpisodeClassifier, Example, PatternMatcher
from hallwatch.events import Event
from hallwatch.logs.reading import read_log
from hallwatch.routines.learning import BOUNDS, MIN_SUPPORT
from hallwatch.routines.mining import Bounds, mine_patterns
from hallwatch.routines.preprocessing import changes, flatten, moments, noise_levels

TASKS = {"t1": "phone", "t2": "wash hands", "t3": "cook", "t4": "eat", "t5": "clean"}


class Run(NamedTuple):
    events: list[Event]
    wrong: bool


Verdict = tuple[float, bool]
"""A score that rises with suspicion, and whether it passes the threshold that the training runs set."""


def by_patterns(training: Sequence[Run], run: Run) -> Verdict:
    """Distance to the nearest pattern of the correct runs. One correct training run in ten is over the threshold."""
    correct = [other for other in training if not other.wrong]
    noise = noise_levels(event for other in correct for event in other.events)
    sequences = [moments(changes(other.events, noise), {}) for other in (*correct, run)]
    mined = mine_patterns(sequences[:-1], MIN_SUPPORT, BOUNDS)
    matcher = PatternMatcher({"correct": [flatten(pattern) for pattern, _ in mined.patterns]})
    *usual, score = (1 - matcher.scores(flatten(m.items for m in sequence))["correct"] for sequence in sequences)
    return score, score > quantiles(usual, n=10)[-1]


def by_steps_left_out(training: Sequence[Run], run: Run) -> Verdict:
    """How surprising it is, in nats, that the run lacks first steps which are frequent in the correct runs."""
    correct = [other for other in training if not other.wrong]
    noise = noise_levels(event for other in correct for event in other.events)
    firsts = [[change for change in changes(other.events, noise) if change.number == 1] for other in (*correct, run)]
    mined = mine_patterns([moments(found, {}) for found in firsts[:-1]], MIN_SUPPORT, Bounds(length=1))
    surprise = {p[0][0]: -log(1 - support / (len(correct) + 1)) for p, support in mined.patterns if len(p[0]) == 1}
    taken = ({change.item for change in found} for found in firsts)
    *usual, score = (sum(nats for step, nats in surprise.items() if step not in steps) for steps in taken)
    return score, score > quantiles(usual, n=10)[-1]


def by_classifier(training: Sequence[Run], run: Run) -> Verdict:
    """It sees others' errors too. The time of day is withheld: it tells only when a session was booked."""
    noise = noise_levels(event for other in training for event in other.events)
    *examples, tested = (
        Example(0, other.events[-1].time - other.events[0].time, changes(other.events, noise))
        for other in (*training, run)
    )
    labels = ["wrong" if other.wrong else "correct" for other in training]
    [scores] = EpisodeClassifier(examples, labels, {}).scores([tested])
    return scores["wrong"] - scores["correct"], scores["wrong"] > scores["correct"]


def score(runs: Sequence[Run], method: Callable[[Sequence[Run], Run], Verdict]) -> tuple[float, float]:
    """AUC and balanced accuracy. Each person did a task once, so leaving out a run leaves out the person."""
    scores, flags = zip(*(method([*runs[:at], *runs[at + 1 :]], run) for at, run in enumerate(runs)), strict=True)
    truth = [run.wrong for run in runs]
    return roc_auc_score(truth, scores), balanced_accuracy_score(truth, flags)


def table(data: Path) -> Iterator[str]:
    yield "| Task (AUC / balanced accuracy) | Nearest pattern | Steps left out | `EpisodeClassifier` |"
    yield "|---|---|---|---|"
    rows = []
    for task, name in TASKS.items():
        files = sorted((data / "casas-scripted").glob(f"with*-errors/*.{task}.csv"))
        runs = [Run(read_log(file).events, file.parent.name == "with-errors") for file in files]
        rows.append([score(runs, method) for method in (by_patterns, by_steps_left_out, by_classifier)])
        yield _row(name, rows[-1])
    yield _row("mean", [(fmean(a for a, _ in cells), fmean(b for _, b in cells)) for cells in zip(*rows, strict=True)])


def _row(name: str, cells: Sequence[tuple[float, float]]) -> str:
    return f"| {name} | " + " | ".join(f"{auc:.2f} / {accuracy:.2f}" for auc, accuracy in cells) + " |"
