"""Names whole episodes, given labelled ones: our best recogniser, for research on logs that are already cut up.

It sees what sequence alignment can't: when an episode starts, how long it takes, and how long each thing is in use.
Extremely randomised trees and a logistic regression are fitted to those features, and their chances averaged. Known
weakness: it needs the episodes' bounds, which a live home doesn't give; `hallwatch.activity` needs none.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import cos, log1p, sin, tau
from typing import NamedTuple

from sklearn.ensemble import ExtraTreesClassifier, VotingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from hallwatch.events import OFF, ON
from hallwatch.routines.clock import HOUR
from hallwatch.routines.preprocessing import Change

TREES = 200
"""Enough for the vote to settle on a few hundred episodes."""

HARMONICS = (1, 2, 3)
"""Cycles a day. Three let a linear model tell three meals apart."""


class Example(NamedTuple):
    """An episode: its start as a time of day in minutes, its length, and its changes, timed from its start."""

    minute: float
    seconds: float
    changes: Sequence[Change]


def features(example: Example, tags: Mapping[str, Sequence[str]]) -> dict[str, float]:
    """Counts and times are on a log scale, so that all features are of about one size."""
    counts: Counter[str] = Counter()
    in_use: dict[str, float] = {}
    since: dict[str, float] = {}
    for time, sensor, state, _ in example.changes:
        if state != OFF:
            counts.update(f"{name} {state}" for name in (sensor, *tags.get(sensor, ())))
        if state == ON:
            since.setdefault(sensor, time)
        elif state == OFF and sensor in since:
            in_use[sensor] = in_use.get(sensor, 0) + time - since.pop(sensor)
    used = [change.sensor for change in example.changes if change.state != OFF]
    turn = tau * example.minute / (24 * HOUR)
    return {
        **{f"count {name}": log1p(count) for name, count in counts.items()},
        **{f"share {name}": count / len(used) for name, count in counts.items()},
        **{f"minutes {sensor}": log1p(seconds / 60) for sensor, seconds in in_use.items()},
        **{f"left on {sensor}": 1.0 for sensor in since},
        **{f"{wave.__name__} {n}": wave(n * turn) for n in HARMONICS for wave in (sin, cos)},
        "turn": turn,
        "length": log1p(max(0.0, example.seconds) / 60),
        "uses": log1p(len(used)),
        "sensors": log1p(len(set(used))),
    }


class EpisodeClassifier:
    """`tags` are what sensors have in common, such as their room and the kind of thing they are on."""

    def __init__(self, examples: Sequence[Example], labels: Sequence[str], tags: Mapping[str, Sequence[str]]) -> None:
        self._tags = tags
        voters = [("trees", ExtraTreesClassifier(TREES, random_state=0)), ("line", LogisticRegression(max_iter=1000))]
        self._model = make_pipeline(DictVectorizer(sparse=False), VotingClassifier(voters, voting="soft"))
        self._model.fit([features(example, tags) for example in examples], list(labels))

    def chances(self, examples: Sequence[Example]) -> list[dict[str, float]]:
        """For each episode, the chance of each label."""
        rows = self._model.predict_proba([features(example, self._tags) for example in examples])
        return [dict(zip(self._model.classes_.tolist(), row, strict=True)) for row in rows.tolist()]
