"""Somebody keeps moving in one place for longer than is usual there: they may be unable to get up or out.

A stay is judged by room, because sensors overlap, and opening a cupboard starts it afresh: that takes somebody who is
on their feet. In a room with several motion sensors, a stay under just one of them is judged as well. A stay ends when
movement does, since stillness is `no_movement`'s business; a hard limit from the floorplan runs on regardless.
Weakness: a second person who moves elsewhere ends the stay.
"""

from collections import Counter
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

from hallwatch.detectors.base import Detector, Finding
from hallwatch.detectors.hazard.model import EDGES, Patience, Spell, Waiting, rise
from hallwatch.detectors.hazard.priors import STAY
from hallwatch.detectors.hazard.traits import RESTING
from hallwatch.home.rhythm import is_night
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import has_left
from hallwatch.units import MINUTE
from hallwatch.wording import duration, place

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

SOONEST_SECONDS = 20 * MINUTE
"""A shorter stay is no cause for alarm, even in a hall."""

PATIENCE = Patience(STAY, SOONEST_SECONDS, rise((0.15, 40 * MINUTE, 3)), rise((0.85, 58 * MINUTE, 20)), 300, doubt=0.1)
"""Help should be on its way within the hour."""

PAUSE_SECONDS = 12 * MINUTE
"""After a longer stillness a stay starts afresh."""

STIRRING_SECONDS = 3 * MINUTE
"""Somebody counts as still moving for this long after a trigger."""

RESTING_STAKES = 0.2
"""Long stays are what bedrooms and living rooms are for."""


@dataclass(slots=True)
class Visit:
    sensor: str = ""
    since: float = LONG_AGO
    reported: bool = False


@dataclass(slots=True)
class Visits:
    room: str = ""
    entered: float = LONG_AGO
    """When the room was entered, whatever the pauses since."""
    over_limit: bool = False
    in_room: Visit = field(default_factory=Visit)
    spot: Visit = field(default_factory=Visit)

    def visits(self) -> tuple[Visit, Visit]:
        return self.in_room, self.spot


class Overstay(Detector[Waiting, Visits]):
    name = "overstay"
    share = 0.04
    learned_type = Waiting
    state_type = Visits

    @classmethod
    def learn(cls, history: "History", budget: float) -> Waiting:
        from hallwatch.detectors.hazard.fit import Ended, fit_waiting

        ended = [Ended(time, spell, seconds) for time, _, seconds, (spell,) in history.samples[cls.name]]
        return fit_waiting(ended, PATIENCE, history.weeks, budget)

    def prepare(self) -> None:
        layout = self.layout
        self._limits = PATIENCE.remembered(self.learned)
        watchers = Counter(layout.room_of[name] for name in layout.motion)
        self._spots = {name for name in layout.motion if watchers[layout.room_of[name]] > 1}

    def on_quiet_end(self, sensor: str) -> None:
        scene = self.scene
        if scene.now - max(scene.moved, scene.stirred) > PAUSE_SECONDS:
            for visit in self.state.visits():
                self._restart(visit, sensor, max(scene.moved, scene.stirred))

    def on_move(self) -> None:
        scene, state = self.scene, self.state
        last = scene.now - scene.quiet
        self._restart(state.spot, scene.sensor, last)
        if scene.room != state.room or scene.handled == scene.now:
            self._restart(state.in_room, scene.sensor, last)
        if scene.room != state.room:
            state.room, state.entered, state.over_limit = scene.room, scene.now, False

    def _restart(self, visit: Visit, sensor: str, last_movement: float) -> None:
        now = self.scene.now
        if self.samples is not None and last_movement - visit.since > EDGES[0] and (spell := self._spell(visit)):
            self.record(visit.since, "", min(now, last_movement + STIRRING_SECONDS) - visit.since, spell)
        visit.sensor, visit.since, visit.reported = sensor, now, False

    def _spell(self, visit: Visit) -> Spell | None:
        layout = self.layout
        room = layout.room_of.get(visit.sensor)
        narrow = visit is not self.state.in_room
        if room is None or visit.sensor in layout.outer_doors or (narrow and visit.sensor not in self._spots):
            return None
        kind, hour = layout.kind_at(visit.sensor), layout.body_hour(self.clock.hour(visit.since))
        own = f"spot:{visit.sensor}" if narrow else f"room:{room}"
        resting = kind in (*RESTING, "office")
        traits: tuple[str, ...] = ("any", "resting" if resting else "brief", kind, own)
        if not resting:
            traits += ("fast",) * layout.is_fast + ("narrow",) * narrow
        return Spell(traits, hour, RESTING_STAKES if resting else 1.0)

    def _context(self, spell: Spell) -> str:
        return f"{self.state.room}/{'night' if is_night(spell.hour) else 'day'}"

    def _due(self, visit: Visit) -> float:
        scene = self.scene
        since = max(visit.since, scene.resumed)
        if visit.reported:
            return inf
        if scene.now < since + SOONEST_SECONDS:
            return since + SOONEST_SECONDS
        held = scene.sensor in scene.lit and scene.sensor in self.layout.motion and scene.sensor not in scene.faulty
        stirring = inf if held else max(scene.moved, scene.stirred) + STIRRING_SECONDS
        if stirring < scene.now or (spell := self._spell(visit)) is None:
            return inf
        due = since + self.limit(self._context(spell), self._limits(spell)[0])
        return due if due <= stirring else inf

    def _hard_deadline(self) -> float:
        state, scene = self.state, self.scene
        if state.over_limit or state.room not in self.layout.max_stay or (has_left(scene) and self.layout.outer_doors):
            return inf
        return max(state.entered, scene.resumed) + self.layout.max_stay[state.room]

    def deadline(self) -> float:
        scene, state = self.scene, self.state
        if scene.is_paused() or scene.room != state.room:
            return inf
        return min(self._hard_deadline(), self._due(state.in_room), self._due(state.spot))

    def on_deadline(self) -> Finding:
        scene, state = self.scene, self.state
        visit = min(state.visits(), key=self._due)
        spell = self._spell(visit)
        usual = None if spell is None else self._limits(spell)[1]
        if spell is None or usual is None or self._hard_deadline() <= scene.now:
            state.over_limit, since, context = True, state.entered, ""
            norm = f"the limit set for this room is {duration(self.layout.max_stay[state.room])}"
        else:
            since, context = visit.since, self._context(spell)
            norm = f"at this hour usually under {duration(usual)}"
        state.in_room.reported = state.spot.reported = True
        where = place(state.room)
        reason = f"{where[0].upper()}{where[1:]} for {duration(scene.now - since)}; {norm}."
        finding = Finding(self.name, "care", "high", scene.sensor, since, reason, "stillness", context=context)
        return finding._replace(stays=True, usual=usual)

    def is_over(self, finding: Finding) -> bool:
        return self.state.entered > finding.since
