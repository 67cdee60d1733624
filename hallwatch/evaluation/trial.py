"""Hallwatch on the untouched test days, then on each planted copy of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hallwatch.engine import detect
from hallwatch.evaluation.planting import Planted
from hallwatch.evaluation.scoring import Outcome, Ring, Score, judge, score
from hallwatch.evaluation.split import Split
from hallwatch.messages.alert import Alert
from hallwatch.model import Model

METHOD = "Hallwatch"


class Trial(NamedTuple):
    score: Score
    alerts: list[Alert]
    """All that the untouched days raise, `system` alerts too."""
    outcomes: list[Outcome]


def run_trial(model: Model, setting: float, split: Split, plantings: Sequence[Planted]) -> Trial:
    """`setting` is the alerts a week that the model was trained for."""
    alerts = detect(split.test, model, until=split.end)
    untouched = _rings(alerts)
    outcomes = []
    for kind, events, incidents in plantings:
        rings = _rings(detect(events, model, until=split.end)) if incidents else []
        outcomes += [judge(kind, incident, rings, untouched) for incident in incidents]
    return Trial(score(METHOD, setting, len(untouched), split.weeks, outcomes), alerts, outcomes)


def _rings(alerts: Iterable[Alert]) -> list[Ring]:
    return [Ring(alert.time.timestamp(), alert.kind) for alert in alerts if alert.category != "system"]
