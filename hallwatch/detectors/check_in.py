"""Ask before ringing. With `check_in` in the floorplan, this takes the place of `no_movement`.

A question is the same limit at a lower price: that at which ordinary days pass it about `per_day` times. The resident
answers with a button, or by getting up. After two questions with no answer, an ordinary silence is as much rarer as
they are reliable, so the alert comes at the price that this buys: at once for somebody who always answers, and no
sooner than without questions for somebody who never does. It never comes later, since the usual timers go on running.

Weakness: it can't know whether a question was heard, so a broken chime looks like somebody who has stopped answering.
"""

from datetime import UTC, datetime
from hashlib import sha256
from math import inf

from hallwatch.detectors.base import Finding
from hallwatch.detectors.hazard.model import Curves, price_for
from hallwatch.detectors.no_movement import NoMovement, Timer
from hallwatch.events import ON
from hallwatch.home.rhythm import night_share, ramp
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import LIKELY, chance_out, last_place, whereabouts
from hallwatch.messages.question import ANSWER_SECONDS, Outcome, Question
from hallwatch.units import DAY, MINUTE

CHECK_IN_SECONDS = 2 * ANSWER_SECONDS

AIM = 0.9
"""Questions are earned at this share of the ceiling, so that a busy month stays under it too."""

SAVED_DAYS = 4.0
THRIFT = 6.0
"""This many days' questions may be saved up, or borrowed. With all of them saved, the next comes this many times as
readily; with all borrowed, as many times less."""

RESERVE = 1.5
"""Questions that are kept back for when the carer would otherwise be rung."""

ASKABLE = 0.55
"""Of the spells that pass a limit, about this share are asked about. The rest are outings, nights or the same stay."""

SOONER = 0.5
GRAVE_LATER = 3.0
"""A question troubles nobody much, so it may come after this share of the shortest wait for an alert. Alerts bound the
longest waits, so questions are spent as if those became grave this many times later."""

NIGHT_HOURS = ((22.0, 23.5), (5.5, 7.0))
"""The hours over which a question comes to cost somebody's sleep, and ceases to."""

SLEEPING_HOURS = ((19.5, 22.0), (5.0, 7.0))
"""The same for somebody who is in bed, by the household's own hours."""

RESTED_SECONDS = 10 * DAY
"""At night only somebody who seems to be out of bed is asked early, and less readily for this long afterwards."""

LOOK_AGAIN_SECONDS = 10 * MINUTE
"""A question that is held back for the night is weighed again this often, as the morning comes."""

USUALLY_MISSED = 0.06
PRIOR_CHECK_INS = 2.0
MEMORY = 0.97
"""The share of check-ins that somebody who is well leaves unanswered, what that guess is worth, and how much of what
was learned is kept at each check-in."""

GIVES_UP_AFTER = 2
"""After this many missed in a row, as when the chime is broken, no answer means nothing until one comes."""


def _for_questions(curves: Curves) -> Curves:
    return curves.model_copy(update={"soonest": curves.soonest * SOONER, "grave": curves.grave * GRAVE_LATER})


class CheckIn(NoMovement):
    def prepare(self) -> None:
        super().prepare()
        assert self.layout.floorplan.check_in
        self._per_day = AIM * self.layout.floorplan.check_in.per_day
        self._most_saved = max(2.0, SAVED_DAYS * self._per_day)
        eager = {name: _for_questions(getattr(self.learned, name)) for name in ("silence", "stay")}
        self._eager = NoMovement(self.layout, self.scene, self.learned.model_copy(update=eager))
        self._soonest_question = self._soonest * SOONER
        self.site, self.questions = self.layout.floorplan.site, list[Question]()
        """The monitor puts its own in their place."""

    def drill(self) -> None:
        """A test is asked like any other, but costs nothing, teaches nothing and raises no alert."""
        if not self.state.asking.level:
            self.state.asking.is_test = True
            self._ask()

    def answer(self) -> None:
        if self.state.asking.level:
            self._conclude("answered")

    def on_reading(self, sensor: str, state: str) -> None:
        """Deadlines are looked at only every few minutes, and a chime should stop at once."""
        if sensor in self.layout.answers and state == ON:
            self.answer()

    def on_movement(self) -> None:
        if self.state.asking.level and self._is_overtaken():
            self._conclude()

    def deadline(self) -> float:
        scene, asking, alert = self.scene, self.state.asking, super().deadline()
        if asking.level and self._is_overtaken():
            return scene.now
        if asking.level:
            return min(alert, asking.waits_until or self._next().due)
        if scene.is_paused():
            return alert
        soonest = scene.resident.settled + self._soonest_question
        return min(alert, soonest if scene.now < soonest else self._first_question())

    def on_deadline(self) -> Finding | None:
        asking = self.state.asking
        if asking.level and self._is_overtaken():
            self._conclude()
        elif not self.scene.is_paused() and self._next().due <= self.scene.now:
            return self._ring()
        elif asking.level < 2:
            self._ask()
        elif asking.is_test:
            self._conclude("unanswered")
        else:
            self._close("unanswered")
        return None

    def _is_overtaken(self) -> bool:
        """The resident has left the spot, or an answer may not have been heard. Stirring changes nothing."""
        scene, asking = self.scene, self.state.asking
        if asking.is_test:
            return False
        return scene.is_paused() or max(scene.resident.settled, scene.resumed) > asking.began

    def _has_rung(self) -> bool:
        return max(self.state.silence, self.state.stay) >= self.scene.resident.settled

    def _first_question(self) -> float:
        """Each stay in one spot is asked about once: when it has become unusual, or at the latest before it rings."""
        scene, in_hand = self.scene, self._saved(self.scene.now) + self._most_saved
        if self._has_rung() or chance_out(scene, self.layout) > LIKELY or in_hand < 1:
            return inf
        rings = self._rings_at(self._next(), self._price)
        due = min(rings - CHECK_IN_SECONDS, self._is_unusual_at() if in_hand >= 1 + RESERVE else inf)
        return due if max(due, scene.now) + ANSWER_SECONDS / 2 < rings else inf

    def _rings_at(self, timer: Timer, price: float) -> float:
        """`no_movement` works out a silence's limit only when it could ring. A question needs notice."""
        if timer.name == "silence" and not timer.limit and self.scene.now >= timer.due - CHECK_IN_SECONDS:
            limit = self._beside_broken(self._silence_limit(self.describer.silence(), price), timer.since, price)
            return max(timer.due, self._due(timer.since, limit, price))
        return timer.due

    def _is_unusual_at(self) -> float:
        scene = self.scene
        rate = 7 * self._per_day / ASKABLE * THRIFT ** (self._saved(scene.resident.seen) / self._most_saved)
        if (due := self._passes(rate)) > scene.now or (share := self._share_at_night()) == 1:
            return due
        due = self._passes(rate * share) if rate * share > self.learned.budget else inf
        return min(due, scene.now + LOOK_AGAIN_SECONDS)

    def _share_at_night(self) -> float:
        """Of the rate by day. It is nothing for somebody who was seen going to bed."""
        layout, hour, sensor = self.layout, self.clock.hour(self.scene.now), last_place(self.scene, self.layout)
        in_bed, asleep = whereabouts(self.scene, layout, hour).in_bed, 0.0
        if sensor and layout.kind_at(sensor) == "bedroom":
            asleep = ramp(in_bed * night_share(layout.body_hour(hour), *SLEEPING_HOURS), 0.0, LIKELY)
        rested = ramp(self.scene.now - self.state.asking.woken, 0.0, RESTED_SECONDS)
        return (1 - asleep) * (1 - self._night() * (1 - rested * (1 - in_bed)))

    def _night(self) -> float:
        """By the clock or by the household's own hours, whichever says so."""
        hour = self.clock.hour(self.scene.now)
        return max(night_share(at, *NIGHT_HOURS) for at in (hour, self.layout.body_hour(hour)))

    def _passes(self, rate: float) -> float:
        """When this spell passes the limit that ordinary ones pass so many times a week."""
        return min(timer.due for timer in self._eager.learned_timers(price_for(rate, self.learned.ladder)))

    def _saved(self, time: float) -> float:
        asking = self.state.asking
        earned = 0.0 if asking.paid == LONG_AGO else max(0.0, time - asking.paid) / DAY * self._per_day
        return min(self._most_saved, asking.saved + earned)

    def _unanswered_rate(self) -> float:
        """Check-ins may be this many a week, for those that go unanswered to keep within the false alerts."""
        asking, budget = self.state.asking, self.learned.budget
        missed = (asking.missed + PRIOR_CHECK_INS * USUALLY_MISSED) / (asking.check_ins + PRIOR_CHECK_INS)
        return budget if asking.missed_running >= GIVES_UP_AFTER else budget / missed

    def _is_decisive(self) -> bool:
        """No answer is enough if they miss so few that every check-in may ring, or if this spell is that unusual."""
        rate = self._unanswered_rate()
        is_reliable = rate >= max(7 * self._per_day, 2 * self.learned.budget)
        due = self._rings_at(self._alert_at(rate), price_for(rate, self.learned.ladder))
        return is_reliable or due <= self.state.asking.began + CHECK_IN_SECONDS

    def _alert_at(self, rate: float) -> Timer:
        return min(self.learned_timers(price_for(rate, self.learned.ladder)), key=lambda timer: timer.due)

    def _next(self) -> Timer:
        """The usual timer, or a sooner one once both questions have gone unanswered."""
        resident, asking, usual = self.scene.resident, self.state.asking, super()._next()
        if not asking.level or asking.waits_until is not None or self._has_rung():
            return usual
        now, first = self.scene.now, self._alert_at(self._unanswered_rate())
        if asking.is_decisive and first.due > now:  # A stir at the sound of the chime puts nothing off.
            has_stirred = resident.stirred is not None
            first = Timer(now, "stay", resident.settled) if has_stirred else Timer(now, "silence", resident.seen)
        return min(usual, first, key=lambda timer: timer.due)

    def _ask(self) -> None:
        now, asking = self.scene.now, self.state.asking
        if not asking.level:
            asking.began = now
        if not asking.is_test:
            asking.saved, asking.paid = self._saved(now) - 1, now
            asking.woken = now if self._night() > LIKELY else asking.woken
            asking.is_decisive |= self._is_decisive()
        asking.level, asking.waits_until = asking.level + 1, now + ANSWER_SECONDS
        self._tell("asked")

    def _ring(self) -> Finding | None:
        asking, finding = self.state.asking, super().on_deadline()
        if finding is None or not asking.level or asking.is_test:
            return finding
        self._close("unanswered")
        reason = f"{finding.reason} {'A question' if asking.level == 1 else 'Two questions'} went unanswered."
        return finding._replace(reason=reason, evidence={**finding.evidence, "unanswered": asking.level})

    def _conclude(self, outcome: Outcome | None = None) -> None:
        """If the resident is about again, a check-in that went unanswered was missed by somebody who was well."""
        asking, resident = self.state.asking, self.scene.resident
        was_missed, is_about = asking.waits_until is None, outcome == "answered" or resident.settled > asking.began
        self._close(outcome or ("answered" if resident.on_feet > asking.began else "withdrawn"))
        if asking.level and is_about and not asking.is_test:
            asking.check_ins, asking.missed = MEMORY * asking.check_ins + 1, MEMORY * asking.missed + was_missed
            asking.missed_running = asking.missed_running + 1 if was_missed else 0
        asking.level, asking.is_decisive, asking.is_test = 0, False, False

    def _close(self, outcome: Outcome) -> None:
        if self.state.asking.waits_until is not None:
            self.state.asking.waits_until = None
            self._tell(outcome)

    def _tell(self, outcome: Outcome) -> None:
        scene, asking = self.scene, self.state.asking
        self.questions.append(
            Question(
                id=sha256(f"question/{asking.began:.3f}".encode()).hexdigest()[:16],
                site=self.site,
                time=datetime.fromtimestamp(scene.now, UTC),
                level=asking.level,
                status=outcome,
                room=self.layout.room_of.get(last_place(scene, self.layout)),
                test=asking.is_test,
            )
        )
