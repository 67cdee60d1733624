"""Nothing has moved for longer than is usual after that place, at that hour.

One model (`hazard/model.py`) covers being out, asleep and motionless, and the alert's kind says which it seems to be:
`long_absence`, `not_up` or `no_movement`. Weakness: a collapse just inside the front door looks like an outing, and one
in bed looks like sleep until the usual time of rising has passed.
"""

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from hallwatch.detectors.base import Detector, Finding
from hallwatch.detectors.hazard.model import EDGES, Patience, Spell, rise
from hallwatch.detectors.hazard.priors import SILENCE
from hallwatch.detectors.hazard.risk import Silences, learn_stakes
from hallwatch.detectors.hazard.traits import LONE_SECONDS, describe_silence, traits_of
from hallwatch.home.rhythm import is_night
from hallwatch.home.whereabouts import has_left
from hallwatch.messages.alert import Severity
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration, place, time_of_day

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

SOONEST_SECONDS = 20 * MINUTE
"""Anybody may keep still this long, anywhere."""

PATIENCE = Patience(
    SILENCE,
    SOONEST_SECONDS,
    distress=rise((0.1, HOUR, 3), (0.6, 125 * MINUTE, 20)),
    damage=rise((0.4, 195 * MINUTE, 20)),
    price=1500,
    doubt=0.25,
    disguises=((0.08, ("any", "living")), (0.008, ("any", "door"))),
)
"""Help should come within two hours on the floor. Past three, cold and pressure do lasting damage. Now and then the
sensors miss that somebody sat down in another room, or went out."""

MAX_HELD_SECONDS = 90 * MINUTE
"""A motion sensor that stays on shows movement, but after this long it is more likely stuck."""

MAX_DAYTIME_SECONDS = 6 * HOUR
"""A longer silence from the morning on, with no sign of leaving, was an outage or an incident, and is not learned."""

UNSEEN_STAY_MINUTES = {"bedroom": 170, "living": 170, "office": 170, "kitchen": 80, "bathroom": 50}
"""Under a broken sensor a whole stay is silent, so next to one the limit is at least this."""

SECOND_THOUGHTS_SECONDS = 6 * HOUR
"""One sensor that fires twice this soon after somebody seemed to go out shows that they never did."""

HARD_NIGHT = (22.0, 7.0)
"""The local hours that count as night for the floorplan's hard limits."""

MORNING = (5.0, 13.0)
"""By the household's rhythm: when a night's silence that goes on means that somebody has not got up."""


@dataclass(slots=True)
class Silence:
    since: float
    sensor: str
    room: str
    spell: Spell
    reported: bool = False


@dataclass(slots=True)
class Held:
    silence: Silence | None = None
    """One that stray triggers don't end: an outing, or one that has been reported."""


class NoMovement(Detector[Silences, Held]):
    name = "no_movement"
    share = 0.52
    learned_type = Silences
    state_type = Held

    @classmethod
    def learn(cls, history: "History", budget: float) -> Silences:
        from hallwatch.detectors.hazard.fit import Ended, fit_waiting

        samples = [sample for sample in history.samples[cls.name] if is_ordinary(sample.detail[0], sample.value)]
        stakes, room_of = learn_stakes(samples, history), history.layout.room_of
        ended = [
            Ended(time, stakes.weigh(spell, sensor, room_of.get(sensor, "")), seconds)
            for time, sensor, seconds, (spell,) in samples
        ]
        return stakes.model_copy(update=dict(fit_waiting(ended, PATIENCE, history.weeks, budget)))

    def prepare(self) -> None:
        limits = self.layout.floorplan.limits
        self._learned_limits = PATIENCE.remembered(self.learned)
        self._by_day = (limits.max_still_minutes or inf) * MINUTE
        self._by_night = (limits.max_still_minutes_at_night or inf) * MINUTE
        self._soonest = min(SOONEST_SECONDS, self._by_day, self._by_night)

    def held(self) -> Silence | None:
        silence, scene = self.state.silence, self.scene
        if silence is None or scene.confirmed > silence.since:
            return None
        never_left = scene.repeats > 1 and 0 < scene.moved - silence.since < SECOND_THOUGHTS_SECONDS
        return silence if silence.reported or not (never_left or scene.resumed > silence.since) else None

    def _since(self) -> float:
        return max(self.scene.moved, self.scene.stirred, self.scene.resumed)

    def silence(self) -> Silence:
        scene = self.scene
        hour = self.layout.body_hour(self.clock.hour(self._since()))
        spell = self.learned.weigh(describe_silence(scene, self.layout, hour), scene.sensor, scene.room)
        return self.held() or Silence(self._since(), scene.sensor, scene.room, spell)

    def on_quiet_end(self, sensor: str) -> None:
        seconds = self.scene.now - self._since()
        leaving = seconds > LONE_SECONDS and has_left(self.scene)
        if (leaving or (self.samples is not None and seconds > EDGES[0])) and not self.held():
            silence = self.silence()
            self.record(silence.since, silence.sensor, seconds, silence.spell)
            self.state.silence = silence if leaving else None
        elif not self.held():
            self.state.silence = None

    def deadline(self) -> float:
        scene, held = self.scene, self.held()
        if scene.is_paused() or (held and held.reported):
            return inf
        if held is None and scene.now < (soonest := self._since() + self._soonest):
            return soonest
        silence = self.silence()
        due = min(silence.since + self._limits(silence)[0], self._hard_deadline(silence))
        moving = (on for sensor, on in scene.lit.items() if sensor in self.layout.motion and sensor not in scene.faulty)
        return max(due, max(moving, default=-inf) + MAX_HELD_SECONDS)

    def _limits(self, silence: Silence) -> tuple[float, float]:
        """Somebody may be resting under a broken sensor nearby, so its limit holds if that is longer."""
        layout, hour = self.layout, silence.spell.hour
        near = layout.near.get(silence.sensor) or layout.room_of.keys()
        rooms = {silence.room, *(layout.room_of[name] for name in near if name in layout.room_of)}
        unseen = [name for name in self.scene.unseen() if layout.room_of.get(name) in rooms]
        hidden = (Spell(traits_of(name, hour, layout), hour) for name in unseen)
        spells = [silence.spell, *(spell for spell in hidden if "brief" not in spell.traits)]
        limit, usual = max(map(self._learned_limits, spells))
        limit = max([limit, *(UNSEEN_STAY_MINUTES.get(layout.kind_at(name), 0) * MINUTE for name in unseen)])
        return self.limit(_context(silence), limit), usual

    def _hard_deadline(self, silence: Silence) -> float:
        """Only the daytime part of a silence counts towards the limit by day, and likewise by night."""
        if "door" in silence.spell.traits:
            return inf
        start = silence.since
        for _ in range(3):
            hour = self.clock.hour(start + 1)
            by_day = HARD_NIGHT[1] <= hour < HARD_NIGHT[0]
            end = start + 1 + (HARD_NIGHT[not by_day] - hour) % 24 * HOUR
            if (due := start + self._by_day if by_day else min(start, silence.since) + self._by_night) <= end:
                return max(due, start)
            start = end
        return silence.since + self._by_night

    def on_deadline(self) -> Finding:
        scene, silence = self.scene, self.silence()
        self.state.silence, silence.reported = silence, True
        limit, usual = self._limits(silence)
        traits, lasted = silence.spell.traits, duration(scene.now - silence.since)
        last = f"{place(silence.room)} at {time_of_day(silence.since, self.layout.zone)}"
        norm = f"at this hour usually under {duration(usual)}"
        if usual >= limit:
            norm = "that is too long to leave unchecked"
        if scene.now < silence.since + limit:
            norm = "that is over the limit set for this home"
        hour = self.layout.body_hour(self.clock.hour(scene.now))
        severity: Severity = "critical" if "brief" in traits else "high"
        kind, reason = self.name, f"No movement for {lasted}, last {last}; {norm}."
        unplaced = not silence.sensor or scene.resumed >= silence.since
        if "door" in traits:
            kind, severity = "long_absence", "medium"
            reason = f"Seems to be out: no movement for {lasted}, since {time_of_day(silence.since, self.layout.zone)}."
        elif unplaced:
            reason = f"No movement has been heard for {lasted}, since watching began or resumed."
        elif is_night(silence.spell.hour) and MORNING[0] <= hour < MORNING[1]:
            kind, reason = "not_up", f"Not up as usual: no movement for {lasted}, last {last}; {norm}."
        finding = Finding(kind, "care", severity, silence.sensor, silence.since, reason, "stillness")
        stays = "door" not in traits and not unplaced
        return finding._replace(context=_context(silence), stays=stays, usual=usual if usual < limit else None)

    def is_over(self, finding: Finding) -> bool:
        return self.scene.confirmed > finding.since


def _context(silence: Silence) -> str:
    where = "out" if "door" in silence.spell.traits else silence.room
    return f"{where}/{'night' if is_night(silence.spell.hour) else 'day'}"


def is_ordinary(spell: Spell, seconds: float) -> bool:
    """Whether a silence of the history is one to learn from."""
    return "door" in spell.traits or seconds < MAX_DAYTIME_SECONDS or not MORNING[0] < spell.hour < MORNING[1] + 2
