"""Which planted incidents were caught, and how soon."""

from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, computed_field

from hallwatch.simulation.walking import Incident
from hallwatch.units import MINUTE

SAME_ALERT_SECONDS = 10 * MINUTE
"""An alert this close to one of its kind on the untouched days would have come anyway."""


class Ring(NamedTuple):
    """A `care` or `security` alert, from any method."""

    time: float
    kind: str


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Outcome(Result):
    """One planted incident."""

    kind: str
    start: float
    """Seconds since the epoch."""
    sensor: str
    minutes: float | None
    """From its start to the alert that caught it; None if it was missed."""
    caught_by: str | None


class KindScore(Result):
    kind: str
    planted: int
    caught: int
    median_minutes: float | None

    @property
    def share(self) -> float:
        return self.caught / self.planted


class Score(Result):
    """One method at one setting. Kinds that could not be planted are left out."""

    method: str
    setting: float
    """The false alerts a week that it was set to allow."""
    false_alerts: int
    false_per_week: float
    kinds: list[KindScore]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def mean_caught(self) -> float:
        return fmean(kind.share for kind in self.kinds) if self.kinds else 0.0


def judge(kind: str, incident: Incident, rings: Iterable[Ring], untouched: Sequence[Ring]) -> Outcome:
    """Caught by the first alert between its start and its deadline that the untouched days don't raise."""
    fresh = [
        ring
        for ring in rings
        if incident.start < ring.time <= incident.deadline
        and not any(old.kind == ring.kind and abs(old.time - ring.time) <= SAME_ALERT_SECONDS for old in untouched)
    ]
    first = min(fresh, default=None)
    minutes = None if first is None else (first.time - incident.start) / MINUTE
    by = None if first is None else first.kind
    return Outcome(kind=kind, start=incident.start, sensor=incident.sensor, minutes=minutes, caught_by=by)


def tally(outcomes: Sequence[Outcome]) -> list[KindScore]:
    scores = []
    for kind in dict.fromkeys(outcome.kind for outcome in outcomes):
        own = [outcome.minutes for outcome in outcomes if outcome.kind == kind]
        times = [minutes for minutes in own if minutes is not None]
        middle = median(times) if times else None
        scores.append(KindScore(kind=kind, planted=len(own), caught=len(times), median_minutes=middle))
    return scores


def score(method: str, setting: float, false_alerts: int, weeks: float, outcomes: Sequence[Outcome]) -> Score:
    rate = false_alerts / weeks
    return Score(method=method, setting=setting, false_alerts=false_alerts, false_per_week=rate, kinds=tally(outcomes))
