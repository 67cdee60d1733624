"""Ask before ringing. With `check_in` in the floorplan, this takes the place of `no_movement`.

A question is the same limit at a lower price: that at which ordinary days pass it `per_day` times. The resident answers
with a button, or by getting up. After two questions with no answer, an ordinary silence is as much rarer as they are
reliable, so the alert comes at the price that this buys: at once for somebody who always answers, and no sooner than
without questions for somebody who never does. It never comes later.
"""

from math import inf

from hallwatch.detectors.base import Finding
from hallwatch.detectors.hazard.model import price_for
from hallwatch.detectors.no_movement import NoMovement, Timer
from hallwatch.home.rhythm import night_share
from hallwatch.home.whereabouts import LIKELY, last_place, whereabouts
from hallwatch.messages.question import Outcome, Question
from hallwatch.units import DAY, MINUTE

ANSWER_SECONDS = 3 * MINUTE
"""The resident has this long to answer each question."""

LAST_CALL_SECONDS = 30 * MINUTE
"""Before a longer wait ends in an alert, the resident is asked in any case, even in bed."""

SAVED_DAYS = 3.0
"""Questions that were not needed are saved up for this long. Beyond what is saved, none is asked."""

AIM = 0.75
"""Of the ceiling. Second questions take some of the rest."""

NIGHT_SHARE = 0.2
"""At night, questions come at this share of the rate by day."""

ASKED_SHARE = 0.6
"""Of the false alerts, those that unanswered questions may raise. Outings and last calls need the rest."""

USUALLY_MISSED = 0.08
PRIOR_CHECK_INS = 5.0
MEMORY = 0.97
"""The share of check-ins that somebody who is well leaves unanswered, what that guess is worth, and how much of what
was learned is kept at each check-in."""


class CheckIn(NoMovement):
    def prepare(self) -> None:
        super().prepare()
        check_in = self.layout.floorplan.check_in
        self._per_day = check_in.per_day if check_in else 0.0
        self._soonest = min(self._soonest, self.learned.silence.soonest)
        self.questions: list[Question] = []

    def _missed(self) -> float:
        asking = self.state.asking
        return (asking.missed + PRIOR_CHECK_INS * USUALLY_MISSED) / (asking.check_ins + PRIOR_CHECK_INS)

    def _saved(self) -> float:
        asking = self.state.asking
        return max(2.0, SAVED_DAYS * self._per_day) - max(
            0.0, asking.spent - (self.scene.now - asking.last) / DAY * self._per_day
        )

    def _is_answered(self) -> bool:
        return bool(self.state.asking.level) and self.scene.resident.settled > self.state.asking.began

    def deadline(self) -> float:
        asking = self.state.asking
        if self._is_answered() or (asking.level and self.scene.is_paused()):
            return self.scene.now
        if 0 < asking.level < 3:
            return min(asking.last + ANSWER_SECONDS, super().deadline())
        due = super().deadline()
        if asking.level or due == inf or self.scene.now < self.scene.resident.settled + self._soonest:
            return due
        return min(due, self._ask_at())

    def _ask_at(self) -> float:
        """When to ask, if that would be before the alert."""
        scene, alert = self.scene, super()._next()
        if scene.mode != "home" or self._saved() < 1 or scene.resident.settled <= self.state.asking.began:
            return inf
        believed = whereabouts(scene, self.layout, self.clock.hour(scene.now))
        if believed.out > LIKELY:
            return inf
        last_call = (
            alert.due - 2 * ANSWER_SECONDS if alert.limit and alert.due - alert.since > LAST_CALL_SECONDS else inf
        )
        rate = AIM * 7 * self._per_day * (1 - self._missed() / 2)
        due = self._first(rate).due
        night = night_share(self.describer.hour(due if due < inf else scene.now))
        due = max(due, self._first(rate * (1 - night * (1 - NIGHT_SHARE))).due) if night else due
        if due <= scene.now and believed.in_bed > LIKELY and night > LIKELY:
            due = inf
        due = min(due, last_call)
        return due if due + ANSWER_SECONDS < alert.due else inf

    def _first(self, rate: float) -> Timer:
        return min(self.learned_timers(price_for(rate, self.learned.ladder)), key=lambda timer: timer.due)

    def _next(self) -> Timer:
        timer, asking = super()._next(), self.state.asking
        if asking.level < 3 or asking.rings is None or asking.rings >= timer.due:
            return timer
        return (
            Timer(asking.rings, "stay", self.scene.resident.settled)
            if self._has_stirred()
            else Timer(asking.rings, "silence", self.scene.resident.seen)
        )

    def _has_stirred(self) -> bool:
        return self.scene.resident.seen > self.state.asking.began or self.state.asking.about_stay

    def on_deadline(self) -> Finding | None:
        scene, asking = self.scene, self.state.asking
        if asking.level and (self._is_answered() or scene.is_paused()):
            self._conclude()
        elif self._next().due <= scene.now:
            return self._ring()
        elif asking.level < 2:
            self._ask()
        else:
            asking.level = 3
            self._tell("unanswered")
        return None

    def _ask(self) -> None:
        now, asking = self.scene.now, self.state.asking
        if not asking.level:
            timer = self._first(max(self.learned.budget, ASKED_SHARE * self.learned.budget / self._missed()))
            asking.began, asking.rings, asking.about_stay = (
                now,
                max(timer.due, now + 2 * ANSWER_SECONDS),
                timer.name == "stay",
            )
        asking.spent = max(0.0, asking.spent - (now - asking.last) / DAY * self._per_day) + 1
        asking.level, asking.last = asking.level + 1, now
        self._tell("asked")

    def _ring(self) -> Finding | None:
        asking, finding = self.state.asking, super().on_deadline()
        asking.rings = None
        if finding is None or not asking.level:
            return finding
        if asking.level < 3:
            self._tell("unanswered")
        asked, asking.level = min(2, asking.level), 3
        said = f"{'Two questions' if asked == 2 else 'A question'} went unanswered."
        return finding._replace(reason=f"{finding.reason} {said}", evidence={**finding.evidence, "unanswered": asked})

    def _conclude(self) -> None:
        """The resident is up, so a check-in that went unanswered was missed by somebody who was well."""
        asking = self.state.asking
        if asking.level < 3:
            self._tell("answered" if self._is_answered() else "withdrawn")
        if self._is_answered():
            asking.check_ins = MEMORY * asking.check_ins + 1
            asking.missed = MEMORY * asking.missed + (asking.level == 3)
        asking.level = 0

    def _tell(self, outcome: Outcome) -> None:
        scene, asking = self.scene, self.state.asking
        room = self.layout.room_of.get(last_place(scene, self.layout))
        self.questions.append(
            Question.of(self.layout.floorplan.site, scene.now, asking.began, min(2, asking.level), outcome, room)
        )
