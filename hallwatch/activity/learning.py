"""Learns to recognise a home's activities: from its labels if it has any, else from those that are discovered.

scikit-learn is imported only once there is something to learn.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil
from typing import Any, NamedTuple

from hallwatch.activity.features import VisitWindow
from hallwatch.activity.model import OTHER, Activity, ActivityModel, Classifier, Translator, standard_home
from hallwatch.events import NO_LABELS, Event
from hallwatch.floorplan.schema import Floorplan, Sensor
from hallwatch.units import DAY

MIN_EVENTS = 300
"""Ten windows' worth of movement. With less there is nothing to tell apart."""

MIN_LABELLED_SHARE = 0.1
"""With fewer readings labelled, the rest go by the names they were discovered as, not by `Other`."""

MAX_LABELS = 64
"""Only the commonest labels are learned. More than this are free text or ids, not activities."""

MAX_DISCOVERED = 24
"""As many as a person would care to name."""

DISCOVERED_PER_ROOM = 3

BALANCE = 0.25
"""A window weighs its label's share to the power of minus this. At 0 rare activities go unsaid; at 1, oversaid."""

LEAVES_PER_SENSOR = 10
"""Or per label, if those are more. A few sensors can't draw many distinctions, and small trees save memory."""


class ForestSize(NamedTuple):
    """The size of a forest. Training time and model size don't grow with the log."""

    windows: int
    trees: int
    leaves: int


FOR_LABELS = ForestSize(windows=30_000, trees=30, leaves=300)
FOR_DISCOVERED = ForestSize(windows=4_000, trees=10, leaves=120)
"""Discovered activities are simple regions, which a small forest follows well."""
FOR_OTHER_HOMES = ForestSize(windows=10_000, trees=20, leaves=60)
"""Small trees, since the fine detail of one home is wrong in the next."""


class TrainingSet(NamedTuple):
    """Windows to learn from, and the activity of each."""

    rows: list[list[float]]
    activities: list[Activity]


def learn_activities(events: Sequence[Event], floorplan: Floorplan) -> ActivityModel | None:
    """A model from events in time order, or None if there are too few."""
    moving = set(floorplan.movement_sensors())
    if sum(event.sensor in moving for event in events) < MIN_EVENTS:
        return None
    events = [event for event in events if event.sensor in floorplan.sensors]
    labels = known_labels(events)
    own = _classifier(training_set(events, floorplan, labels), forest_size(floorplan, labels))
    return ActivityModel(
        activities=own.activities,
        forest=own.forest,
        sensors={name: Sensor(kind=sensor.kind, room=sensor.room) for name, sensor in floorplan.sensors.items()},
        portable=_portable(events, floorplan, labels),
    )


def forest_size(floorplan: Floorplan, labels: dict[str, Activity]) -> ForestSize:
    if not labels:
        return FOR_DISCOVERED
    leaves = LEAVES_PER_SENSOR * max(len(floorplan.sensors), len(labels))
    return FOR_LABELS._replace(leaves=min(FOR_LABELS.leaves, leaves))


def known_labels(events: Sequence[Event]) -> dict[str, Activity]:
    counts = Counter(event.activity for event in events)
    common = [label for label, _ in counts.most_common() if label.lower() not in NO_LABELS]
    return {label: Activity(default=label) for label in common[:MAX_LABELS]}


def training_set(events: Sequence[Event], floorplan: Floorplan, labels: dict[str, Activity]) -> TrainingSet:
    """Windows spread over the log. Those without a label are split into classes of about the mean label's size."""
    from hallwatch.activity.discovery import discover, setting_of

    window, rows, said, settings = VisitWindow(floorplan), [], [], []
    for event in _sample(events, window, labels, forest_size(floorplan, labels)):
        rows.append(window.for_training())
        said.append(labels.get(event.activity))
        if said[-1] is None:
            settings.append(setting_of(window))
    labelled = len(rows) - len(settings)
    is_other = labelled >= MIN_LABELLED_SHARE * len(rows)
    count = round(len(settings) * len(labels) / labelled) if is_other else DISCOVERED_PER_ROOM * len(window.places)
    count = max(1, min(count, MAX_DISCOVERED))
    found = iter(discover(settings, window.places, count, OTHER if is_other else None) if settings else ())
    return TrainingSet(rows, [activity or next(found) for activity in said])


def _sample(
    events: Sequence[Event], window: VisitWindow, labels: dict[str, Activity], size: ForestSize
) -> Iterator[Event]:
    """Feed the window, and pause at events spread evenly over the labelled part of the log."""
    usable = _labelled_part(events, labels)
    # An odd stride, or a sensor that says ON and OFF by turns would be seen in only one state.
    chosen = set(usable[:: ceil(len(usable) / size.windows) | 1])
    for at, event in enumerate(events):
        window.push(event)
        if at in chosen:
            yield event


def _labelled_part(events: Sequence[Event], labels: dict[str, Activity]) -> Sequence[int]:
    """The positions on days that have labels, up to the last label; or all, if those are too few.

    A day that nobody labelled is not a day of `Other`: live readings follow a labelled log in every retraining.
    """
    labelled = [at for at, event in enumerate(events) if event.activity in labels]
    days = {events[at].time // DAY for at in labelled}
    part = [at for at in range(max(labelled, default=-1) + 1) if events[at].time // DAY in days]
    return part if len(part) >= MIN_EVENTS else range(len(events))


def _portable(events: Sequence[Event], floorplan: Floorplan, labels: dict[str, Activity]) -> Classifier | None:
    if not labels:
        return None
    translated = list(filter(None, map(Translator(floorplan).translate, events)))
    window, other = VisitWindow(standard_home(floorplan.timezone)), Activity(default=OTHER)
    examples = TrainingSet([], [])
    for event in _sample(translated, window, labels, FOR_OTHER_HOMES):
        examples.rows.append(window.for_training())
        examples.activities.append(labels.get(event.activity, other))
    return _classifier(examples, FOR_OTHER_HOMES) if examples.rows else None


def fit_forest(examples: TrainingSet, size: ForestSize) -> tuple[Any, tuple[Activity, ...]]:
    """scikit-learn's forest, and the activity that each of its classes stands for."""
    from sklearn.ensemble import RandomForestClassifier

    classes = tuple(sorted(set(examples.activities), key=lambda activity: (activity.default, activity.found_as or "")))
    numbers = {activity: number for number, activity in enumerate(classes)}
    sizes = Counter(activity.default for activity in examples.activities)
    forest = RandomForestClassifier(size.trees, max_leaf_nodes=size.leaves, min_samples_leaf=2, random_state=0)
    weights = [sizes[activity.default] ** -BALANCE for activity in examples.activities]
    return forest.fit(examples.rows, [numbers[activity] for activity in examples.activities], weights), classes


def _classifier(examples: TrainingSet, size: ForestSize) -> Classifier:
    from hallwatch.activity.forest_export import export_classifier

    fitted, activities = fit_forest(examples, size)
    return Classifier(activities=activities, forest=export_classifier(fitted))
