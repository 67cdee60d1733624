"""The resident has not been seen on their feet for longer than is usual in that place, at that hour.

One hazard model (`hazard/`) covers being out, asleep, motionless and stirring on the floor, and the alert's kind says
which it seems to be. Weakness: a collapse in bed looks like sleep until the usual time of rising has passed, and one in
the doorway on the way out looks like an outing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from pydantic import Field, PositiveFloat

from hallwatch.detectors.base import REMINDER_SECONDS, Detector, Finding, Learned
from hallwatch.detectors.hazard.model import Curves, Ladder, Limit, Spell, price_for
from hallwatch.detectors.hazard.priors import BUILT_IN_LADDER, BUILT_IN_PRICE, SILENCE, STAY
from hallwatch.detectors.hazard.spells import Describer, Rhythm
from hallwatch.detectors.set_limits import curfew_deadline, stillness_deadline
from hallwatch.home.layout import RESTING, Layout
from hallwatch.home.rhythm import night_share
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import (
    LIKELY,
    MAY_BE,
    SETTLING_SECONDS,
    chance_out,
    held_on,
    last_place,
    moving_until,
    stirs_again,
)
from hallwatch.messages.alert import Severity
from hallwatch.units import DAY, HOUR, MINUTE
from hallwatch.wording import duration, place, time_of_day

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

LONGEST_SECONDS = 11 * HOUR + 50 * MINUTE
"""However this home lives, nobody who may be indoors goes half a day unreported."""

RISING_SECONDS = 8 * MINUTE
"""The first stir after a rest may be somebody getting up. They have this long to show it."""

OUTAGE_SECONDS = 15 * MINUTE
"""After an outage they have as long again to show themselves, and more if it was longer than about this."""

PET_OVERNIGHT_HARM = 150.0
PET_BUDGET = 1.25
"""A pet's spells pass their limits less often than the curves expect, by about this factor."""

UNUSUAL = 0.25
"""The strangeness from which going out is urgent."""

FIXED = {"max_still": "set", "max_out": "set", "curfew": "set", "longest": "longest"}
"""The timers that nothing learned can move, each with what its alert's evidence calls the limit."""


class Patience(Learned):
    silence: Curves = SILENCE
    stay: Curves = STAY
    rhythm: Rhythm = Rhythm()
    ladder: Ladder = Field(BUILT_IN_LADDER, min_length=2)
    budget: PositiveFloat = Field(0.6, description="False alerts a week.")


@dataclass(slots=True)
class Asking:
    """What `check_in.py` remembers."""

    level: int = 0
    """The questions of this check-in so far. It lasts until the resident is about again."""
    began: float = LONG_AGO
    waits_until: float | None = None
    """While a question is open: when the time to answer it ends."""
    is_decisive: bool = False
    """If no answer comes, that is enough for an alert."""
    is_test: bool = False
    saved: float = 0.0
    paid: float = LONG_AGO
    """Questions in hand, or owed, and when the last was paid for."""
    woken: float = LONG_AGO
    """The last question at night."""
    check_ins: float = 0.0
    missed: float = 0.0
    """Of those after which the resident turned out to be well, with the older ones counting for less."""
    missed_running: int = 0


@dataclass(slots=True)
class Reported:
    """When the spells began that were reported last."""

    silence: float = LONG_AGO
    stay: float = LONG_AGO
    longest: float = LONG_AGO
    max_still: float = LONG_AGO
    max_out: float = LONG_AGO
    curfew: float = LONG_AGO
    absence: float = LONG_AGO
    asking: Asking = field(default_factory=Asking)


class Timer(NamedTuple):
    due: float
    name: str
    """A field of `Reported`."""
    since: float
    limit: Limit | None = None


class NoMovement(Detector[Patience, Reported]):
    name = "no_movement"
    learned_type = Patience
    state_type = Reported

    @classmethod
    def learn(cls, history: "History", budget: float) -> Patience:
        from hallwatch.detectors.hazard.fit import learn_curves, learn_ladder
        from hallwatch.detectors.hazard.history import spells_of

        spells = spells_of(history)
        silence, silences = learn_curves(spells.silences, SILENCE)
        stay, stays = learn_curves(spells.stays, _for_pets(STAY, history.layout))
        ladder = learn_ladder([silences, stays], history.weeks, BUILT_IN_PRICE)
        return Patience(silence=silence, stay=stay, rhythm=spells.rhythm, ladder=ladder, budget=budget)

    @classmethod
    def relearn(cls, earlier: Learned, history: "History", budget: float) -> Learned:
        return earlier.model_copy(update={"budget": budget})

    def prepare(self) -> None:
        learned = self.learned
        self.describer = Describer(self.layout, self.scene, learned.rhythm)
        self._price = price_for(learned.budget * (PET_BUDGET if self.layout.floorplan.pets else 1), learned.ladder)
        self._silence_limit = lru_cache(maxsize=4)(learned.silence.limit)
        self._stay_limit = lru_cache(maxsize=8)(_for_pets(learned.stay, self.layout).limit)
        self._soonest = min([learned.silence.soonest, learned.stay.soonest, *self.layout.hard_limits()])
        self._has_set_limits = self.layout.floorplan.limits.bear_on_the_resident()

    def deadline(self) -> float:
        scene, resident = self.scene, self.scene.resident
        if scene.is_paused():
            return inf
        soonest = min(resident.seen + self._soonest, resident.on_feet + LONGEST_SECONDS)
        if resident.stirred is not None or scene.lit:
            soonest = min(soonest, resident.settled + self.learned.stay.soonest)
        if scene.now < soonest and not self._has_set_limits:
            return soonest
        return self._next().due

    def _next(self) -> Timer:
        scene, reported, layout = self.scene, self.state, self.layout
        out = chance_out(scene, layout)
        timers = [*self.learned_timers(self._price), *self._set_timers(out)]
        if out < 1 - MAY_BE or (layout.floorplan.pets and scene.resident.heard > scene.resident.seen):
            since = max(scene.resident.on_feet, scene.resident.entered)
            timers.append(Timer(since + LONGEST_SECONDS, "longest", since))
        running = (timer for timer in timers if getattr(reported, timer.name) != timer.since)
        return min(running, default=Timer(inf, "", 0.0), key=lambda timer: timer.due)

    def learned_timers(self, price: float) -> list[Timer]:
        """When the silence, and the stay if there is one, pass their limits at this price."""
        scene, resident, layout = self.scene, self.scene.resident, self.layout
        soonest = max(resident.seen + self.learned.silence.soonest, moving_until(scene, layout) if scene.lit else -inf)
        timers = [Timer(soonest, "silence", resident.seen)]
        if scene.now >= soonest:
            limit = self._beside_broken(self._silence_limit(self.describer.silence(), price), resident.seen, price)
            timers = [Timer(self._due(resident.seen, limit, price), "silence", resident.seen, limit)]
        if (risen := self._rising_until()) is not None and chance_out(scene, layout) < LIKELY:
            stays = (self.describer.stay(again=again) for again in {False, stirs_again(scene)})
            limit = self._beside_broken(min(self._stay_limit(stay, price) for stay in stays), resident.settled, price)
            timers.append(Timer(max(risen, self._due(resident.settled, limit, price)), "stay", resident.settled, limit))
        return timers

    def _rising_until(self) -> float | None:
        """A stay is judged once something has stirred in it, or a sensor stays on there."""
        scene, resident, spot_of = self.scene, self.scene.resident, self.layout.spot_of
        held = held_on(scene, self.layout) if scene.lit else []
        if resident.stirred is None and not held:
            return None
        risen = (resident.seen if resident.stirred is None else resident.stirred) + RISING_SECONDS
        if any(spot_of[name] != spot_of.get(resident.sensor) for name in held):
            return max(risen, moving_until(scene, self.layout, elsewhere=True))
        return risen

    def _beside_broken(self, limit: Limit, since: float, price: float) -> Limit:
        """Under a sensor that has been reported broken, a whole stay goes unseen."""
        scene, layout = self.scene, self.layout
        if not (scene.faulty or scene.unavailable):
            return limit
        broken = layout.beside(last_place(scene, layout)).intersection([*scene.faulty, *scene.unavailable])
        stays = (self.describer.stay(name, since) for name in sorted(broken - layout.contacts))
        return max([limit, *(self._stay_limit(stay, price) for stay in stays)])

    def _due(self, since: float, limit: Limit, price: float) -> float:
        scene, blind = self.scene, self.scene.resident.unwatched
        due = since + self.limit(self._context(), limit.seconds)
        if not blind:
            return due
        hour = self.describer.hour(scene.resumed)
        anywhere = Spell((("any", 1.0), *self.describer.place("", hour)), hour, self.describer.fall_risk(hour))
        showing = min(blind * (1 + blind / OUTAGE_SECONDS), self._silence_limit(anywhere, price).seconds)
        return max(due, scene.resumed + showing)

    def _set_timers(self, out: float) -> Iterator[Timer]:
        """Each of the user's limits holds whenever it may apply."""
        scene, seen, limits = self.scene, self.scene.resident.seen, self.layout.floorplan.limits
        if self._has_set_limits and out < 1 - MAY_BE:
            still = scene.resident.settled if scene.resident.is_doubtful else seen
            due = max(stillness_deadline(still, limits, self.clock), moving_until(scene, self.layout, patient=False))
            yield Timer(due, "max_still", still)
        if limits.curfew and out > MAY_BE:
            yield Timer(curfew_deadline(seen, limits.curfew, self.clock), "curfew", seen)
        if limits.max_out_minutes and out > MAY_BE:
            yield Timer(seen + limits.max_out_minutes * MINUTE, "max_out", seen)

    def _context(self) -> str:
        scene, layout = self.scene, self.layout
        where = "out" if chance_out(scene, layout) > LIKELY else layout.room_of.get(last_place(scene, layout), "")
        return f"{where}/{'night' if night_share(self.describer.hour(scene.resident.seen)) > 0.5 else 'day'}"

    def on_deadline(self) -> Finding | None:
        scene, timer = self.scene, self._next()
        setattr(self.state, timer.name, timer.since)
        out = chance_out(scene, self.layout)
        is_gone = timer.name in ("curfew", "max_out") or out > 1 - MAY_BE
        finding = self._gone(timer) if is_gone else self._down(timer, out)
        return finding._replace(evidence={"limit": FIXED[timer.name]}) if timer.name in FIXED else finding

    def _gone(self, timer: Timer) -> Finding:
        scene, layout = self.scene, self.layout
        lasted, left = duration(scene.now - timer.since), time_of_day(timer.since, layout.zone)
        door, curfew = scene.door if scene.door in layout.room_of else "", layout.floorplan.limits.curfew
        gone = f"Seems to have gone out at {left}{f' ({door})' if door else ''}, and is not back after {lasted}"
        finding = Finding(
            "out_at_night", "care", "critical", door, timer.since, "", "stillness", context=self._context()
        )
        finding = finding._replace(reminder=REMINDER_SECONDS)
        if timer.name == "curfew":
            return finding._replace(reason=f"{gone}; the curfew set for this home is {curfew}.")
        if timer.name == "max_out":
            reason = f"{gone}; that is over the limit set for this home."
            return finding._replace(kind="long_absence", severity="high", reason=reason)
        is_new = self.state.absence < scene.resident.absent_since or self.state.absence == LONG_AGO
        strangeness = self.describer.strangeness(timer.since, by_day=bool(layout.outer_doors))
        if is_new and strangeness > UNUSUAL and scene.now - timer.since < LONGEST_SECONDS:
            if self.describer.strangeness(timer.since, by_day=0.0) > UNUSUAL:
                return finding._replace(reason=f"{gone}; at this hour people are usually in.")
            return finding._replace(
                kind="long_absence", severity="high", reason=f"{gone}; they never go out at this hour."
            )
        self.state.absence = scene.now
        reason = f"Seems to be out: no movement for {lasted}, since {left}."
        return finding._replace(kind="long_absence", severity="medium", reason=reason, reminder=DAY)

    def _down(self, timer: Timer, out: float) -> Finding:
        scene, layout, resident = self.scene, self.layout, self.scene.resident
        sensor = last_place(scene, layout)
        lasted = duration(scene.now - timer.since)
        last = f"{place(layout.room_of[sensor])} at {time_of_day(timer.since, layout.zone)}" if sensor else ""
        usual = timer.limit.usual if timer.limit and timer.limit.usual < timer.limit.seconds else None
        norm = f"at this hour usually under {duration(usual)}" if usual else "that is too long to leave unchecked"
        if timer.name == "max_still":
            norm = "that is over the limit set for this home"
        severity: Severity = "critical" if sensor and layout.kind_at(sensor) not in RESTING else "high"
        kind, reason = self.name, f"No movement for {lasted}, last {last}; {norm}."
        began, hour = self.describer.hour(timer.since), self.describer.hour(scene.now)
        if not sensor:
            reason = f"No movement has been heard for {lasted}, since watching began; {norm}."
        elif layout.floorplan.pets and timer.since < resident.seen:
            kind, severity = "no_sign_of_person", "high"
            reason = f"No sure sign of a person for {lasted}, last {last}; {norm}. What has moved since may be a pet."
        elif timer.since < resident.seen or (timer.name == "stay" and moving_until(scene, layout) > scene.now):
            kind, severity = "overstay", "high"
            reason = f"Not seen up and about for {lasted}, last {last}, with only small movements since; {norm}."
        elif out > LIKELY:
            reason = f"No movement for {lasted}, last {last}; {norm}. They may have gone out, or be down by the door."
        elif layout.kind_at(sensor) == "bedroom" and night_share(began) > 0.1 and 5 <= hour < 13:
            kind, reason = "not_up", f"Not up as usual: no movement for {lasted}, last {last}; {norm}."
        if resident.unwatched >= OUTAGE_SECONDS / 3:
            reason += f" For {duration(resident.unwatched)} of that time nothing could be heard."
        finding = Finding(kind, "care", severity, sensor, timer.since, reason, "stillness", context=self._context())
        return finding._replace(stays=bool(sensor), usual=usual, reminder=REMINDER_SECONDS)

    def is_over(self, finding: Finding) -> bool:
        scene, resident = self.scene, self.scene.resident
        if finding.kind == "long_absence" and finding.severity == "medium":
            is_in = chance_out(scene, self.layout) < LIKELY and resident.on_feet > finding.since
            return is_in and scene.now - resident.back_since >= SETTLING_SECONDS
        return (resident.certain if self.layout.floorplan.pets else resident.on_feet) > finding.since


def _for_pets(stay: Curves, layout: Layout) -> Curves:
    """Where a pet ends every silence, only a stay shows somebody lying still, and it must not pass for bedtime."""
    return stay.model_copy(update={"overnight": PET_OVERNIGHT_HARM}) if layout.floorplan.pets else stay
