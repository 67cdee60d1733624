"""DAADA's verdicts, accumulated until they are evidence.

Ordinary days hold dozens of abnormal activities, so no single one rings. Verdicts are graded from normal to far from
every pattern, and each adds log(chance of its grade in an incident / its chance on days that the patterns were not
mined from) to a sum that never drops below zero. Weakness: with one slow sensor a room, routes are short and most
possible ones are patterns, so there is little to go on.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from math import log
from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.detectors.calibration import Tail, peaks, tail_limit
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.messages.aadp import Verdict
from hallwatch.units import MINUTE
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

IN_AN_INCIDENT = (0.25, 0.2, 0.25, 0.3)
"""The chance of each grade when something is wrong: normal, then abnormal by rising score."""

GRADE_SHARES = (0.5, 0.85)
"""The quantiles of abnormal verdicts' scores that part the grades."""

MAX_EVIDENCE = 2.5
"""In nats. A grade that the history happens to lack must not let two or three verdicts ring."""

MIN_VERDICTS = 100
"""With fewer to calibrate on, verdicts raise no alert."""

FORGET_SECONDS = 30 * MINUTE
"""After this long without a verdict the sum starts afresh."""

TAIL = Tail(limit=16, scale=1.5, floor=11)


class Grades(Learned):
    cuts: tuple[float, float] = (0.0, 0.0)
    evidence: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    limit: PositiveFloat = TAIL.limit


@dataclass(slots=True)
class Tally:
    score: float = 0.0
    began: float = 0.0
    last: float = LONG_AGO
    abnormal: int = 0
    judged: int = 0


class AbnormalRoute(Detector[Grades, Tally]):
    name = "abnormal_route"
    share = 0.02
    learned_type = Grades
    state_type = Tally

    @classmethod
    def learn(cls, history: "History", budget: float) -> Grades:
        verdicts, weeks = history.held_out_verdicts
        scores = sorted(verdict.score for verdict in verdicts if verdict.abnormal)
        if len(verdicts) < MIN_VERDICTS:
            return Grades()
        low, high = (scores[int(share * len(scores))] if scores else 0.0 for share in GRADE_SHARES)
        seen = Counter(_grade(verdict, (low, high)) for verdict in verdicts)
        evidence = [log(chance * (len(verdicts) + 4) / (seen[at] + 1)) for at, chance in enumerate(IN_AN_INCIDENT)]
        grades = Grades.model_validate(
            {"cuts": (low, high), "evidence": [round(min(value, MAX_EVIDENCE), 2) for value in evidence]}
        )
        detector = cls(history.layout, HomeState(), grades)
        detector.samples = []
        for verdict in verdicts:
            detector.on_verdict(verdict)
        return grades.model_copy(update={"limit": tail_limit(peaks(detector.samples), weeks, budget, TAIL)})

    def _is_spoilt(self, verdict: Verdict, unseen: list[str]) -> bool:
        """Whether the route passes a broken sensor, or next to one."""
        passed = {stay.sensor for stay in verdict.route}
        return any(name in passed or not passed.isdisjoint(self.layout.near.get(name, ())) for name in unseen)

    def on_verdict(self, verdict: Verdict) -> Finding | None:
        unseen = [*self.scene.unseen(), *self.layout.habits.unfamiliar]
        if verdict.blind or (unseen and self._is_spoilt(verdict, unseen)):
            return None
        state, time = self.state, verdict.time
        if state.score == 0 or time - state.last > FORGET_SECONDS:
            state.score, state.began, state.abnormal, state.judged = 0.0, verdict.started, 0, 0
        state.score = score = max(0.0, state.score + self.learned.evidence[_grade(verdict, self.learned.cuts)])
        state.last = time
        state.judged += 1
        if not verdict.abnormal:
            return None
        state.abnormal += 1
        self.record(time, "", score)
        if score <= self.limit("", self.learned.limit):
            return None
        state.score = min(score, 2 * self.learned.limit)
        reason = (
            f"{state.abnormal} of {state.judged} routes in {duration(time - state.began)} matched no usual pattern, "
            "which is far more than on an ordinary day."
        )
        return Finding(
            self.name, "care", "medium", verdict.sensor, state.began, reason, "commotion", FORGET_SECONDS, "", score
        )


def _grade(verdict: Verdict, cuts: tuple[float, float]) -> int:
    return 1 + bisect_left(cuts, verdict.score) if verdict.abnormal else 0
