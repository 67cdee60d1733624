"""What a user expects of a day has not happened; and the quiet news that the resident is up, out or back.

Weakness: sensors can't tell people apart. A carer's movement counts as the resident's, and any door that was not the
resident's own coming or going counts as a visit.
"""

from dataclasses import dataclass, field
from datetime import datetime
from math import inf

from pydantic import JsonValue

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.floorplan.schema import Expectation
from hallwatch.home.episodes import DOOR_SECONDS, OUTING_SECONDS
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import LIKELY, MAY_BE, chance_out
from hallwatch.messages.alert import News
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration, spaced, time_of_day

RISEN_SECONDS = 15 * MINUTE
"""Somebody who is about for this long has got up. Less is a trip to the toilet, or for a glass of water."""

MORNING = 4.0
"""The local hour before which being about is part of the night."""

GRACE_SECONDS = 10 * MINUTE
"""A visit or a rising at the last minute takes this long to show."""

OPEN_SECONDS = 12 * HOUR
"""An alert ends when the thing happens after all, or else after this long."""


@dataclass(slots=True)
class Happened:
    checked: float = LONG_AGO
    """Expectations that were due by then have been judged."""
    last: dict[str, float] = field(default_factory=dict)
    """When each thing last happened: `visit`, `up`, and `used/PLACE`."""
    added: dict[str, float] = field(default_factory=dict)
    """Since when each expectation, as JSON, has been looked for."""
    about: float = LONG_AGO
    rose: float = LONG_AGO
    """The last movement outside the bedroom, and when that run of them began."""
    is_in_day_room: bool = False
    told_up: str = ""
    """The local date on which being up was last announced."""
    told_out: float | None = None
    """When the outing that is going on began, once it has been announced."""


def _key(expected: Expectation) -> str:
    return f"used/{spaced(expected.place).casefold()}" if expected.place else expected.that


class Expectations(Detector[Learned, Happened]):
    name = "expectation_missed"
    state_type = Happened

    def prepare(self) -> None:
        plan = self.layout.floorplan
        self._expected, self._announced, wanted = plan.expect, plan.announce, set(map(_key, plan.expect))
        self._keys = {
            name: wanted & {f"used/{spaced(it).casefold()}" for it in (name, room, *plan.sensors[name].formerly)}
            for name, room in self.layout.room_of.items()
        }
        self._next = (inf, inf)
        """The `checked` that the next deadline was worked out for, and that deadline."""
        state, listed = self.state, [expected.model_dump_json() for expected in plan.expect]
        if state.added.keys() != set(listed):
            state.added, state.checked = {it: state.added.get(it, self.scene.now) for it in listed}, LONG_AGO

    def on_movement(self) -> Finding | None:
        scene, state, resident = self.scene, self.state, self.scene.resident
        if resident.seen != scene.now or resident.is_doubtful:
            return None
        kind, is_door = self.layout.kind_at(scene.sensor), scene.sensor in self.layout.outer_doors
        state.last |= dict.fromkeys(self._keys[scene.sensor], scene.now)
        is_visit = resident.left - resident.back_since > DOOR_SECONDS and scene.now - resident.left > DOOR_SECONDS
        if is_visit and not is_door and scene.door in self.layout.outer_doors:
            state.last["visit"] = resident.left
        if state.told_out is not None and chance_out(scene, self.layout, 0.0) < LIKELY:
            left, state.told_out = state.told_out, None
            return self._news("back", scene.now, f"Back at {{}}, after {duration(scene.now - left)}.")
        if kind != "bedroom":
            if scene.now - state.about > RISEN_SECONDS and not state.is_in_day_room:
                state.rose = scene.now
            state.about = scene.now
        state.is_in_day_room = kind not in ("bedroom", "bathroom", "hall")
        has_risen = (state.is_in_day_room and scene.now - state.rose >= RISEN_SECONDS) or is_door
        if has_risen and scene.hour >= MORNING and resident.on_feet >= state.rose:
            state.last["up"] = scene.now
            if "up" in self._announced and state.told_up != (today := self._local(scene.now).date().isoformat()):
                is_first, state.told_up = not state.told_up and scene.hour >= 12, today  # Or it was up long before.
                return None if is_first else self._news("up", state.rose, "Up at {}.")
        return None

    def _news(self, kind: News, time: float, words: str) -> Finding | None:
        if kind not in self._announced or self.scene.mode != "home":
            return None
        reason = words.format(time_of_day(time, self.layout.zone))
        return Finding(kind, "system", "info", "", time, reason, lasts=0.0, context=f"{time:.0f}")

    def _local(self, time: float) -> datetime:
        return datetime.fromtimestamp(time, self.layout.zone)

    def _windows(self) -> list[tuple[float, float, Expectation]]:
        """Each expectation's next hours that are yet to be judged, as their end and their start."""
        since = self._local(self.state.checked - GRACE_SECONDS)
        return [(end, start, it) for it in self._expected for start, end in (it.next_hours(since),)]

    def _goes_out(self) -> float:
        scene = self.scene
        if self.state.told_out is not None or not self._announced or scene.is_paused():
            return inf
        return scene.resident.seen + OUTING_SECONDS if chance_out(scene, self.layout) > 1 - MAY_BE else inf

    def deadline(self) -> float:
        if self.state.checked == LONG_AGO:
            return self.scene.now
        if self._next[0] != self.state.checked:
            self._next = self.state.checked, min((end + GRACE_SECONDS for end, *_ in self._windows()), default=inf)
        return min(self._next[1], self._goes_out())

    def on_deadline(self) -> Finding | None:
        scene, state = self.scene, self.state
        if state.checked == LONG_AGO:
            state.checked = scene.now
            state.added = {it: scene.now if since == LONG_AGO else since for it, since in state.added.items()}
            return None
        if self._goes_out() <= scene.now:
            state.told_out = scene.resident.seen
            return self._news("gone_out", state.told_out, "Went out at {}.")
        due = [window for window in self._windows() if window[0] + GRACE_SECONDS <= scene.now]
        state.checked = scene.now
        missed = [(end, start, it) for end, start, it in due if self._is_missed(it, start)]
        if not missed:
            return None
        reason = " ".join(self._words(expected, start) for _, start, expected in missed)
        evidence: dict[str, JsonValue] = {"expected": [_key(expected) for *_, expected in missed]}
        since, end = min(start for _, start, _ in missed), missed[0][0]
        return Finding(self.name, "care", "medium", "", since, reason, context=f"{end:.0f}", evidence=evidence)

    def _is_missed(self, expected: Expectation, start: float) -> bool:
        """Hours that began before Hallwatch was looking for it, or in another mode, are not judged."""
        state, key = self.state, _key(expected)
        is_rising = key == "up" and self.scene.now - min(state.about, self.scene.resident.on_feet) < RISEN_SECONDS
        is_rising |= key == "up" and state.is_in_day_room and self.scene.resident.on_feet >= state.rose >= start
        watched = max(state.added.get(expected.model_dump_json(), LONG_AGO), self.scene.mode_since)
        return watched <= start + GRACE_SECONDS and state.last.get(key, LONG_AGO) < start and not is_rising

    def _words(self, expected: Expectation, start: float) -> str:
        scene, key, hours = self.scene, _key(expected), f"between {expected.start:%H:%M} and {expected.until:%H:%M}"
        sensors = (
            {name for name, keys in self._keys.items() if key in keys} if expected.place else self.layout.outer_doors
        )
        what = {
            "visit": f"No visit was seen {hours}.",
            "up": f"Not up by {expected.until:%H:%M}.",
            "used": f"The {spaced(expected.place or '')} was not used {hours}.",
        }[expected.that]
        if key != "up" and not sensors:
            return f"{what} No sensor of this home could show it."
        if scene.is_blind() or scene.resumed > start or (key != "up" and not sensors.isdisjoint(scene.unseen())):
            return f"{what} Hallwatch could not hear everything in that time."
        return f"{what} They seem to be out." if chance_out(scene, self.layout) > LIKELY else what

    def is_over(self, finding: Finding) -> bool:
        keys = finding.evidence["expected"]
        is_met = isinstance(keys, list) and all(
            self.state.last.get(str(key), LONG_AGO) >= finding.since for key in keys
        )
        return is_met or self.scene.now - float(finding.context) > OPEN_SECONDS
