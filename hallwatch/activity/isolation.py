"""How odd a window is, by an isolation forest over f.standard, f.activity or f.all (Dahmen et al., sections 4 and 5.2).

s = 2^(−E(h)/c(n)), where E(h) is the mean depth at which random splits isolate the window. Outliers have short paths,
so their scores are near 1; the paper's text has this the wrong way round.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from hallwatch.activity.features import TIMING_FEATURES, capped
from hallwatch.activity.forest import Forest
from hallwatch.activity.model import ActivityModel
from hallwatch.activity.recogniser import Recogniser
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan

FeatureSet = Literal["standard", "activity", "all"]

RECENT_SECONDS = 60.0
"""The forest sees no longer time since a sensor was heard than this.

With Table 1's unbounded times, the oddest windows are those in which some cupboard has been shut for a day, and a burst
of rare sensors looks more usual than usual. Anomalies then go unseen at any threshold that could be used.
"""

TREES = 100
WINDOWS_PER_TREE = 2048
"""More than the customary 256, which would seldom include a window of a rare but ordinary activity."""

MAX_WINDOWS = 30_000
"""The most that trees draw from, spread evenly over the log."""

REPORTED_SHARE = 0.001
"""The paper's threshold: the oddest 0.1% of windows."""

_BATCH_WINDOWS = 10_000


def feature_vector(chosen: FeatureSet, standard: list[float], activity: int = 0, literal: bool = False) -> list[float]:
    """What the forest sees of a window. `activity` is a position in the model's names."""
    if chosen == "activity":
        return [*standard[:TIMING_FEATURES], activity]
    recent = standard if literal else capped(standard, RECENT_SECONDS)
    return recent if chosen == "standard" else [*recent, activity]


def recognised_windows(
    events: Iterable[Event], model: ActivityModel, floorplan: Floorplan
) -> Iterator[tuple[Event, list[float], int]]:
    """Each reading of a known sensor with its recognised activity, f.standard, and the activity's number."""
    recogniser = Recogniser(model, floorplan)
    for event in events:
        if recogniser.knows(event.sensor) and (name := recogniser.observe(event)) is not None:
            yield event._replace(activity=name), recogniser.standard, recogniser.names.index(name)


def fit_isolation(windows: Sequence[Sequence[float]]) -> Any:
    """scikit-learn's `IsolationForest`. `forest_export.export_isolation` turns it into data."""
    from sklearn.ensemble import IsolationForest

    drawn = windows[:: len(windows) // MAX_WINDOWS + 1]
    return IsolationForest(n_estimators=TREES, max_samples=min(WINDOWS_PER_TREE, len(drawn)), random_state=0).fit(drawn)


def score_many(fitted: Any, windows: Iterable[Sequence[float]]) -> list[float]:
    """Equation 1 for a whole log, in batches, which is quicker than `outlier_score` for each window."""
    scores, remaining = list[float](), iter(windows)
    while batch := list(islice(remaining, _BATCH_WINDOWS)):
        scores += (-fitted.score_samples(batch)).tolist()
    return scores


def outlier_score(forest: Forest, window: Sequence[float]) -> float:
    """Equation 1 for one window, from 0 to 1."""
    return float(2 ** -max(0.0, forest.votes(window)[0]))


def oddest(
    events: Iterable[Event], model: ActivityModel, floorplan: Floorplan, chosen: FeatureSet, *, literal: bool = False
) -> list[Event]:
    """The paper's report: the readings that end the oddest 0.1% of this log's windows, labelled and in time order.

    `literal` leaves the times since each sensor was heard uncapped, as in Table 1.
    """
    labelled, windows = [], []
    for event, standard, activity in recognised_windows(events, model, floorplan):
        labelled.append(event)
        windows.append(array("f", feature_vector(chosen, standard, activity, literal)))
    if len(windows) < 2:
        return []
    scores = score_many(fit_isolation(windows), windows)
    ranked = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    return [labelled[at] for at in sorted(ranked[: max(1, round(REPORTED_SHARE * len(scores)))])]
