"""The trial with deadlines: Hallwatch on the untouched test days, and on each incident planted in them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hallwatch.evaluation.planting import Planted
from hallwatch.evaluation.replay import Future, Played, rings
from hallwatch.evaluation.scoring import Outcome, Ring, Score, judge, score
from hallwatch.evaluation.split import Split, through
from hallwatch.messages.alert import Alert

METHOD = "Hallwatch"


class Trial(NamedTuple):
    score: Score
    alerts: list[Alert]
    """All that the untouched days raise, `system` alerts too."""
    outcomes: list[Outcome]


def incident_futures(plantings: Sequence[Planted]) -> list[Future]:
    return [
        Future(start, deadline, events[through(events, start) : through(events, deadline)])
        for _, events, incidents in plantings
        for start, _, deadline, *_ in incidents
    ]


def judge_trial(played: Played, setting: float, split: Split, plantings: Sequence[Planted]) -> Trial:
    untouched = _rings(played.alerts)
    planted = [(kind, incident) for kind, _, incidents in plantings for incident in incidents]
    outcomes = [
        judge(kind, incident, _rings(alerts), untouched)
        for (kind, incident), alerts in zip(planted, played.futures, strict=True)
    ]
    return Trial(score(METHOD, setting, len(untouched), split.weeks, outcomes), played.alerts, outcomes)


def _rings(alerts: Iterable[Alert]) -> list[Ring]:
    return [Ring(alert.time.timestamp(), alert.kind) for alert in alerts if rings(alert)]
