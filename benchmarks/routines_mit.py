"""Recognising the labelled episodes of the two MIT homes, leaving one day out."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.episode_classifier import EpisodeClassifier, Example, PatternMatcher
from benchmarks.routines_chart import chart
from hallwatch.days import oclock
from hallwatch.logs.mit import read_episodes
from hallwatch.routines.learning import MIN_SUPPORT
from hallwatch.routines.mining import mine_patterns
from hallwatch.routines.preprocessing import changes, flatten, moments

_BOTH = (
    "Preparing dinner",
    "Preparing lunch",
    "Toileting",
    "Preparing breakfast",
    "Washing dishes",
    "Preparing a snack",
)
TABLE_7 = {
    "subject1": {*_BOTH, "Bathing", "Going out to work", "Dressing", "Grooming", "Preparing a beverage"}
    | {"Doing laundry", "Cleaning"},
    "subject2": {*_BOTH, "Listening to music", "Taking medication", "Watching TV"},
}
CONFIDENCES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


class Labelled(NamedTuple):
    label: str
    day: date
    example: Example

    @property
    def items(self) -> tuple[str, ...]:
        return flatten(moment.items for moment in moments(self.example.changes, {}))


Method = Callable[[Sequence[Labelled], Sequence[Labelled]], list[str]]


def load(data: Path, subject: str) -> list[Labelled]:
    """Whatever is listed after the episode has ended is left out: it belongs to the future."""
    found = []
    for episode in read_episodes(data / "mit" / subject):
        if episode.activity in TABLE_7[subject]:
            start = datetime.fromtimestamp(episode.start, UTC)
            events = [event for event in episode.events if event.time <= episode.end]
            example = Example(oclock(start.hour) + start.minute, episode.end - episode.start, changes(events, {}))
            found.append(Labelled(episode.activity, start.date(), example))
    return found


def as_published(
    training: Sequence[Labelled], tested: Sequence[Labelled], confidence: float = 1.0, hit: set[str] | None = None
) -> list[str]:
    """Mine each class, then take the class of the most similar pattern. A tie goes to the commoner class."""
    sure = {change.sensor: confidence for episode in training for change in episode.example.changes}
    patterns = {}
    for label, _ in Counter(episode.label for episode in training).most_common():
        mined = mine_patterns([moments(e.example.changes, sure) for e in training if e.label == label], MIN_SUPPORT)
        patterns[label] = [flatten(pattern) for pattern, _ in mined.patterns]
        if hit is not None:
            hit |= mined.bounds_hit
    matcher = PatternMatcher(patterns)
    return [matcher.recognise(episode.items) for episode in tested]


def nearest_episode(training: Sequence[Labelled], tested: Sequence[Labelled]) -> list[str]:
    """Every training episode is a pattern, as if the support were one episode."""
    labels = Counter(episode.label for episode in training).most_common()
    matcher = PatternMatcher({label: [e.items for e in training if e.label == label] for label, _ in labels})
    return [matcher.recognise(episode.items) for episode in tested]


def best(training: Sequence[Labelled], tested: Sequence[Labelled]) -> list[str]:
    """A sensor's name, such as `kitchen-drawer-84`, tells its room and what it is on."""
    sensors = {change.sensor for episode in (*training, *tested) for change in episode.example.changes}
    tags = {name: [name.partition("-")[0], name.rpartition("-")[0]] for name in sensors}
    classifier = EpisodeClassifier([e.example for e in training], [e.label for e in training], tags)
    return [max(scores, key=scores.__getitem__) for scores in classifier.scores([e.example for e in tested])]


def leaving_one_day_out(episodes: Sequence[Labelled], method: Method) -> float:
    right = []
    for day in sorted({episode.day for episode in episodes}):
        tested = [episode for episode in episodes if episode.day == day]
        named = method([episode for episode in episodes if episode.day != day], tested)
        right += [name == episode.label for name, episode in zip(named, tested, strict=True)]
    return fmean(right)


def on_the_training_set(episodes: Sequence[Labelled], method: Method) -> float:
    return fmean(name == episode.label for name, episode in zip(method(episodes, episodes), episodes, strict=True))


def recognition_table(data: Path) -> Iterator[str]:
    yield "| Subject | Episodes | Method | Leaving one day out | Tested on its training set |"
    yield "|---|---|---|---|---|"
    for subject in TABLE_7:
        episodes = load(data, subject)
        methods: dict[str, Method] = {
            "the paper's, confidence 1": as_published,
            "Levenshtein, nearest episode": nearest_episode,
            "`EpisodeClassifier`": best,
        }
        for name, method in methods.items():
            figures = f"{leaving_one_day_out(episodes, method):.3f} | {on_the_training_set(episodes, method):.3f}"
            yield f"| {subject[-1]} | {len(episodes)} | {name} | {figures} |"


def confidence_table(data: Path, drawing: Path | None) -> Iterator[str]:
    yield "| Subject | Confidence | Leaving one day out | Tested on its training set | CPU seconds | Bounds hit |"
    yield "|---|---|---|---|---|---|"
    accuracies: dict[str, list[float]] = {}
    seconds: dict[str, list[float]] = {}
    for subject in TABLE_7:
        episodes, name = load(data, subject), f"subject {subject[-1]}"
        for confidence in CONFIDENCES:
            hit: set[str] = set()
            method, start = partial(as_published, confidence=confidence, hit=hit), time.process_time()
            accuracies.setdefault(name, []).append(leaving_one_day_out(episodes, method))
            seconds.setdefault(name, []).append(time.process_time() - start)
            figures = f"{accuracies[name][-1]:.3f} | {on_the_training_set(episodes, method):.3f}"
            bounds = ", ".join(sorted(hit)) or "none"
            yield f"| {subject[-1]} | {confidence} | {figures} | {seconds[name][-1]:.1f} | {bounds} |"
    if drawing:
        drawing.write_text(chart(CONFIDENCES, accuracies, seconds), encoding="utf-8")
