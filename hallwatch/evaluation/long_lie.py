"""The long-lie trial: how long somebody who goes down and stays down waits for an alert. It has no deadline."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import ceil, inf
from statistics import geometric_mean

from hallwatch.evaluation.lies import LIE_SECONDS, Lie
from hallwatch.evaluation.replay import Future
from hallwatch.evaluation.scoring import Result
from hallwatch.messages.alert import Alert
from hallwatch.units import MINUTE

SHORTEST_MINUTES = 5.0
LONGEST_MINUTES = LIE_SECONDS / MINUTE
"""The typical delay holds each delay between these, so that neither luck nor one miss decides it."""


class Delay(Result):
    """One planted lie."""

    case: str
    start: float
    """Seconds since the epoch."""
    sensor: str
    room: str
    minutes: float | None
    """To the first `care` or `security` alert; None if none came in 24 hours."""
    kind: str | None
    severity: str | None


def lie_futures(lies: Iterable[Lie]) -> list[Future]:
    return [Future(lie.start, lie.start + LIE_SECONDS, lie.events, alerts=1) for lie in lies]


def judge_lies(lies: Sequence[Lie], alerts: Sequence[Sequence[Alert]]) -> list[Delay]:
    return [_delay(lie, rung[0] if rung else None) for lie, rung in zip(lies, alerts, strict=True)]


def _delay(lie: Lie, first: Alert | None) -> Delay:
    return Delay(
        case=lie.case,
        start=lie.start,
        sensor=lie.sensor,
        room=lie.room,
        minutes=None if first is None else (first.time.timestamp() - lie.start) / MINUTE,
        kind=None if first is None else first.kind,
        severity=None if first is None else first.severity,
    )


def typical_minutes(delays: Iterable[Delay]) -> float:
    """The geometric mean, with the cases weighing alike."""
    cases = defaultdict(list)
    for delay in delays:
        cases[delay.case].append(LONGEST_MINUTES if delay.minutes is None else max(SHORTEST_MINUTES, delay.minutes))
    return geometric_mean(geometric_mean(minutes) for minutes in cases.values())


def minutes_within(delays: Sequence[Delay], share: float) -> float:
    """The shortest delay within which this share of the lies was reported; infinite if too many never were."""
    ordered = sorted(inf if delay.minutes is None else delay.minutes for delay in delays)
    return ordered[ceil(share * len(ordered)) - 1]
