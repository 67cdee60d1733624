"""Somebody keeps moving in one place for longer than is usual there: they may be unable to get up or out.

`no_movement` judges every stay, and must allow for a quiet hour. This one judges only unbroken movement, which in a
bathroom or a hall never lasts. In a room with several motion sensors, a stay under just one of them is judged as well.
A hard limit from the floorplan runs from when the room was entered, whatever happens there.
Weakness: a second person who moves elsewhere ends the stay.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from math import exp, inf, log
from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from hallwatch.detectors.base import REMINDER_SECONDS, Detector, Finding, Learned, Sample
from hallwatch.detectors.calibration import Tail, tail_limit
from hallwatch.home.layout import RESTING
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import MAY_BE, chance_out, held_on, last_place, moving_until
from hallwatch.units import MINUTE
from hallwatch.wording import duration, place

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

PAUSE_SECONDS = 11 * MINUTE
"""After a longer stillness, movement is no longer unbroken."""

STIRRING_SECONDS = 3 * MINUTE
"""Somebody counts as still moving for this long after a trigger."""

SOONEST_SECONDS = 33 * MINUTE

TAILS = {
    "hall": Tail(limit=log(42 * MINUTE), scale=0.16, floor=log(SOONEST_SECONDS)),
    "bathroom": Tail(limit=log(48 * MINUTE), scale=0.16, floor=log(38 * MINUTE)),
    "other": Tail(limit=log(55 * MINUTE), scale=0.16, floor=log(38 * MINUTE)),
}
"""In log seconds, by the kind of room. Long stays are what bedrooms, living rooms and offices are for."""


class StayLimits(Learned):
    seconds: dict[str, PositiveFloat] = Field(default_factory=dict)
    """By room, and by `spot:` and a sensor."""


@dataclass(slots=True)
class Visit:
    sensor: str = ""
    since: float = LONG_AGO
    reported: bool = False


@dataclass(slots=True)
class Visits:
    in_room: Visit = field(default_factory=Visit)
    spot: Visit = field(default_factory=Visit)
    over_limit: float = LONG_AGO
    """When the room was entered whose hard limit was last reported."""


class Overstay(Detector[StayLimits, Visits]):
    name = "overstay"
    share = 0.06
    learned_type = StayLimits
    state_type = Visits

    @classmethod
    def learn(cls, history: "History", budget: float) -> StayLimits:
        places: dict[str, list[Sample]] = defaultdict(list)
        for sample in history.samples[cls.name]:
            places[sample.context].append(sample)
        return StayLimits(
            seconds={
                where: round(exp(tail_limit((log(one.value) for one in stays), history.weeks, budget / 2, TAILS[kind])))
                for where, stays in sorted(places.items())
                for kind in stays[0].detail
            }
        )

    def prepare(self) -> None:
        layout = self.layout
        brief = {name for name in layout.motion if layout.kind_at(name) not in (*RESTING, "office")}
        self._kind = {name: kind if (kind := layout.kind_at(name)) in TAILS else "other" for name in brief}
        self._spots = {name for name in brief if len(brief.intersection(layout.sensors_of[layout.room_of[name]])) > 1}

    def on_movement(self) -> None:
        scene, state, resident = self.scene, self.state, self.scene.resident
        if resident.seen != scene.now:
            return
        if self.samples is None and resident.settled == scene.now:  # The usual case, made quick.
            room, spot = state.in_room, state.spot
            room.sensor = spot.sensor = scene.sensor
            room.since = spot.since = scene.now
            room.reported = spot.reported = False
            return
        is_elsewhere = resident.is_doubtful and scene.room != self.layout.room_of.get(state.in_room.sensor)
        paused = resident.quiet > PAUSE_SECONDS
        if paused or scene.sensor != state.spot.sensor or resident.settled == scene.now:
            self._restart(state.spot)
        if paused or resident.settled > state.in_room.since or is_elsewhere or state.in_room.sensor not in self._kind:
            self._restart(state.in_room)

    def _restart(self, visit: Visit) -> None:
        resident = self.scene.resident
        if self.samples is not None and (where := self._where(visit)):
            last = resident.seen - resident.quiet
            if last - visit.since > STIRRING_SECONDS:
                lasted = min(resident.seen, last + STIRRING_SECONDS) - visit.since
                self.record(visit.since, where, lasted, self._kind[visit.sensor])
        visit.sensor, visit.since, visit.reported = self.scene.sensor, resident.seen, False

    def _where(self, visit: Visit) -> str:
        if visit is self.state.in_room:
            return self.layout.room_of[visit.sensor] if visit.sensor in self._kind else ""
        return f"spot:{visit.sensor}" if visit.sensor in self._spots else ""

    def _limit(self, visit: Visit) -> float:
        return self.learned.seconds.get(self._where(visit)) or round(exp(TAILS[self._kind[visit.sensor]].limit))

    def _due(self, visit: Visit) -> float:
        scene, resident = self.scene, self.scene.resident
        if visit.reported or not (where := self._where(visit)) or resident.settled > visit.since + STIRRING_SECONDS:
            return inf
        due = visit.since + self.limit(where, self._limit(visit))
        if scene.lit and resident.sensor in held_on(scene, self.layout):
            return max(due, moving_until(scene, self.layout, elsewhere=True))
        return due if max(due, scene.now) <= resident.seen + STIRRING_SECONDS else inf

    def _entered(self) -> float:
        return max(self.scene.resident.arrived, self.scene.resident.back_since)

    def _hard_deadline(self) -> float:
        scene, layout, entered = self.scene, self.layout, self._entered()
        if not layout.max_stay or self.state.over_limit == entered or chance_out(scene, layout) > 1 - MAY_BE:
            return inf
        return entered + layout.max_stay.get(layout.room_of.get(last_place(scene, layout), ""), inf)

    def deadline(self) -> float:
        scene, state = self.scene, self.state
        if scene.is_paused():
            return inf
        soonest = min(state.in_room.since, state.spot.since) + SOONEST_SECONDS
        if not self.layout.max_stay and scene.now < soonest:
            return soonest if scene.lit or soonest <= scene.resident.seen + STIRRING_SECONDS else inf
        return min(self._hard_deadline(), self._due(self.state.in_room), self._due(self.state.spot))

    def on_deadline(self) -> Finding:
        scene, state, layout = self.scene, self.state, self.layout
        sensor = last_place(scene, layout)
        room, is_set = layout.room_of.get(sensor, ""), self._hard_deadline() <= scene.now
        if is_set:
            usual = self._limit(state.in_room) if self._where(state.in_room) else None
            state.over_limit = since = self._entered()
            context, norm = "", f"the limit set for this room is {duration(layout.max_stay[room])}"
        else:
            visit = min(state.in_room, state.spot, key=self._due)
            since, context, usual = visit.since, self._where(visit), self._limit(visit)
            norm = f"moving all the while, which is usually under {duration(usual)}"
        state.in_room.reported = state.spot.reported = True
        where = place(room)
        reason = f"{where[0].upper()}{where[1:]} for {duration(scene.now - since)}; {norm}."
        finding = Finding(self.name, "care", "high", sensor, since, reason, "stillness", context=context, stays=True)
        return finding._replace(evidence={"limit": "set"} if is_set else {}, usual=usual, reminder=REMINDER_SECONDS)

    def is_over(self, finding: Finding) -> bool:
        resident = self.scene.resident
        has_answered = resident.on_feet > max(resident.heard, finding.since)
        return has_answered or finding.since < resident.arrived <= resident.on_feet
