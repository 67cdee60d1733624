"""Learns a home's activities."""

from collections.abc import Sequence

from hallwatch.activity.features import Window
from hallwatch.activity.model import ActivityModel
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan


def learn_activities(events: Sequence[Event], floorplan: Floorplan) -> ActivityModel | None:
    """None if there are too few events."""
    if len(events) < 300:
        return None
    from sklearn.ensemble import RandomForestClassifier

    from hallwatch.activity.growing import export_classifier

    window, rows, labels, stride = Window(floorplan), [], [], len(events) // 3000 + 1
    for number, event in enumerate(events):
        if window.push(event) and number % stride == 0:
            rows.append(window.standard())
            labels.append(event.activity or window.rooms[window.recent[-1]])
    fitted = RandomForestClassifier(10, max_leaf_nodes=100, random_state=0).fit(rows, labels)
    return ActivityModel(classes=tuple(map(str, fitted.classes_)), forest=export_classifier(fitted))
