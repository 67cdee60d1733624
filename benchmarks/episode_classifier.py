"""Names whole episodes, given labelled ones: our best recogniser, for research on logs that are already cut up.

It sees what sequence alignment can't: when an episode starts, how long it takes, and how long each thing is in use.
It is kernel ridge regression on the labels. Two episodes are alike if they use the same things, more so at the same
hour, and more so if they take as long:

    k(a, b) = (0.3 + cos(things)^p) * (1 + w * bell(hours apart / h)) / (1 + w) * (1 + bell(log ratio of lengths)) / 2

Each fit picks p, w, h and the ridge by leave-one-out error on its own training episodes. Known weaknesses: it needs
the episodes' bounds, which a live home doesn't give (`hallwatch.activity` needs none), and its time is cubic.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import log1p, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sklearn.feature_extraction import DictVectorizer

from hallwatch.events import OFF, ON
from hallwatch.routines.preprocessing import Change
from hallwatch.routines.recognition import Items

MAX_EXAMPLES = 3000
"""A fit inverts square matrices of this side."""

BASE_LIKENESS = 0.3
"""Of episodes that share no sensor, so that their hour and length still count."""


class Example(NamedTuple):
    """An episode: its start as a time of day in minutes, its length, and its changes."""

    minute: float
    seconds: float
    changes: Sequence[Change]


class _Settings(NamedTuple):
    power: float
    hour_weight: float
    hours: float
    ridge: float


_CANDIDATES = [_Settings(*values) for values in product((1, 2), (0.5, 2), (1, 2.5), (0.3, 1))]


def _things(example: Example, tags: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """What was used, how often, for how long, and what was left on: a damped vector of length 1."""
    amounts: Counter[str] = Counter()
    minutes: dict[str, float] = {}
    since: dict[str, float] = {}
    for time, sensor, state, _ in example.changes:
        if state != OFF:
            amounts.update(f"count {name} {state}" for name in (sensor, *tags.get(sensor, ())))
        if state == ON:
            since.setdefault(sensor, time)
        elif state == OFF and sensor in since:
            minutes[f"minutes {sensor}"] = minutes.get(f"minutes {sensor}", 0) + (time - since.pop(sensor)) / 60
    weights = {name: log1p(amount) for name, amount in {**amounts, **minutes}.items()}
    weights |= {f"left on {sensor}": 1.0 for sensor in since}
    total = sum(weights.values())
    return {name: sqrt(weight / total) for name, weight in weights.items()}


class EpisodeClassifier:
    """`tags` are what sensors have in common, such as their room and the kind of thing they are on."""

    def __init__(self, examples: Sequence[Example], labels: Sequence[str], tags: Mapping[str, Sequence[str]]) -> None:
        if not 0 < len(examples) <= MAX_EXAMPLES:
            raise ValueError(f"the classifier learns from 1 to {MAX_EXAMPLES} episodes")
        self._tags, self._labels = tags, sorted(set(labels))
        self._columns = DictVectorizer(sparse=False).fit([_things(example, tags) for example in examples])
        self._known = self._describe(examples)
        targets = np.array([[label == name for name in self._labels] for label in labels], dtype=float)
        fits = []
        for settings in _CANDIDATES:
            inverse = np.linalg.inv(self._kernel(self._known, settings) + settings.ridge * np.eye(len(examples)))
            weights = inverse @ targets
            left_out_errors = weights / np.diag(inverse)[:, None]
            fits.append((float(np.square(left_out_errors).sum()), settings, weights))
        _, self._settings, self._weights = min(fits, key=lambda fit: fit[0])

    def _describe(self, examples: Sequence[Example]) -> NDArray[np.float64]:
        """A row each: the hour, the log of the length, and then the things."""
        timing = [(example.minute / 60, log1p(max(0.0, example.seconds) / 60)) for example in examples]
        return np.hstack([timing, self._columns.transform([_things(example, self._tags) for example in examples])])

    def _kernel(self, rows: NDArray[np.float64], settings: _Settings) -> NDArray[np.float64]:
        hours_apart = (rows[:, :1] - self._known[:, 0] + 12) % 24 - 12
        hour = 1 + settings.hour_weight * np.exp(-np.square(hours_apart / settings.hours) / 2)
        length = 1 + np.exp(-np.square(rows[:, 1:2] - self._known[:, 1]) / 2)
        things = BASE_LIKENESS + (rows[:, 2:] @ self._known[:, 2:].T) ** settings.power
        return np.asarray(things * hour * length / (2 + 2 * settings.hour_weight))

    def scores(self, examples: Sequence[Example]) -> list[dict[str, float]]:
        """For each episode, each label's score: near 1 for the right one, and near 0 for the others."""
        rows = self._kernel(self._describe(examples), self._settings) @ self._weights
        return [dict(zip(self._labels, row, strict=True)) for row in rows.tolist()]


class Alphabet:
    """Spells each item as one character: RapidFuzz is then at its quickest, and hashes nothing."""

    def __init__(self) -> None:
        self._letters: dict[str, str] = {}

    def spell(self, items: Items) -> str:
        return "".join([self._letters.setdefault(item, chr(len(self._letters))) for item in items])


class PatternMatcher:
    """Scores an episode against each activity's patterns, as the paper does.

    Known weakness: patterns are much shorter than real episodes, so a class with long patterns wins long episodes.
    """

    def __init__(self, patterns: Mapping[str, Iterable[Items]]) -> None:
        self._alphabet = Alphabet()
        self._patterns = {name: [self._alphabet.spell(items) for items in found] for name, found in patterns.items()}

    def scores(self, items: Items) -> dict[str, float]:
        """Each activity's best similarity, or 0 if it has no patterns."""
        spelt = self._alphabet.spell(items)
        best = {
            name: process.extractOne(spelt, patterns, scorer=Levenshtein.normalized_similarity)
            for name, patterns in self._patterns.items()
        }
        return {name: match[1] if match else 0.0 for name, match in best.items()}

    def recognise(self, items: Items) -> str:
        """The activity with the highest score. A tie goes to the one given first."""
        scores = self.scores(items)
        return max(scores, key=scores.__getitem__)
