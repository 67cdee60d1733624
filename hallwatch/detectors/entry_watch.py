"""The five minutes after somebody comes in, judged against earlier entries (Dahmen et al., section 5.3).

The paper scores a finished entry with an isolation forest. Here each sensor that an entry sets off adds its surprise,
−ln(share of earlier entries that set it off). The sum only grows, so the alert comes at the reading that takes it over
the limit, and the reason can name what was unusual.

Weakness: with one slow sensor a room and none on cupboards, a search looks like a resident's own round of the home.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from statistics import median, quantiles
from typing import TYPE_CHECKING

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

from hallwatch.detectors.base import Detector, Finding, Learned, Sample
from hallwatch.home.layout import Layout
from hallwatch.home.state import LONG_AGO
from hallwatch.home.whereabouts import MAY_BE, chance_out
from hallwatch.units import MINUTE
from hallwatch.wording import duration, listing, time_of_day

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

ENTRY_SECONDS = 5 * MINUTE
"""As in the paper."""

STILL_SECONDS = 10 * MINUTE
"""A door that opens after this long without movement was opened from outside."""

DOORWAY_SECONDS = 2.0
"""A motion sensor may see the door swing this long before the door's own report arrives."""

MAX_SURPRISE = 3.0
"""In nats, or 1 entry in 20. No sensor counts for more, so that one rarely used cupboard is never a search."""

GROCERY_CUPBOARDS = 5
"""Opening this many cupboards of one room, however rarely used, on top of a busy entry, is putting things away."""

MIN_ENTRIES = 10
"""With fewer, no room or door is known to be unusual."""

MARGIN = 1.15
"""The limit stands this far above the ordinary entries that set it."""

RARE_DOOR_SHARE = 0.1
RARE_DOOR_PER_WEEK = 0.25
"""A door is unusual if it takes at most this share of the entries, and would have raised an alert at most so often."""

ALERT_SECONDS = 30 * MINUTE
"""No reading shows that an intruder has gone, so the alert stays open for this long."""

NAMED_SENSORS = 3
"""A reason names this many of the most surprising sensors, to stay short enough for a notification."""

FROM_OUTSIDE, WHILE_HOME = "from outside", "while home"
"""A door used while people are about is watched too, with its own limit: the home is busier then."""


class Entries(Learned):
    surprise: dict[str, NonNegativeFloat] = {}  # noqa: RUF012
    limits: dict[str, PositiveFloat] = {}  # noqa: RUF012
    usual_sensors: NonNegativeInt = 0
    """How many sensors the median entry from outside sets off."""
    doors: dict[str, NonNegativeInt] = {}  # noqa: RUF012
    """How often somebody came in by each outer door."""
    unusual_doors: tuple[str, ...] = ()


@dataclass(slots=True)
class Entry:
    door: str = ""
    began: float = LONG_AGO
    context: str = ""
    unexplained: bool = False
    """From outside, by a door that nobody had left by."""
    sensors: list[str] = field(default_factory=list)
    stillness_ended: float = LONG_AGO
    left_by: str = ""


class EntryWatch(Detector[Entries, Entry]):
    name = "entry_watch"
    share = 0.08
    learned_type = Entries
    state_type = Entry

    def prepare(self) -> None:
        self._surprise = _built_in_surprise(self.layout) | self.learned.surprise
        self._built_in_limit = (GROCERY_CUPBOARDS + 1) * MAX_SURPRISE

    def on_quiet_end(self, sensor: str) -> None:
        scene = self.scene
        if scene.now - max(scene.moved, scene.resumed) >= STILL_SECONDS:
            self.state.stillness_ended = scene.now
            self.state.left_by = scene.door if scene.resident.leaving or chance_out(scene, self.layout) > MAY_BE else ""

    def on_movement(self) -> Finding | None:
        scene, entry = self.scene, self.state
        if scene.since_door == 0:
            self._door_used()
        elif scene.now - entry.began <= ENTRY_SECONDS and scene.sensor not in entry.sensors:
            entry.sensors.append(scene.sensor)
            return self._unusual_door() or self._search()
        return None

    def _door_used(self) -> None:
        scene, entry = self.scene, self.state
        if scene.now - entry.began <= ENTRY_SECONDS and (entry.context == FROM_OUTSIDE or scene.quiet < MINUTE):
            return
        if entry.sensors and self.samples is not None:
            names = list(self.layout.room_of)
            self.record(entry.began, entry.context, entry.unexplained, *map(names.index, [entry.door, *entry.sensors]))
        from_outside = scene.now - entry.stillness_ended <= DOORWAY_SECONDS
        entry.door, entry.began, entry.sensors = scene.sensor, scene.now, []
        entry.context = FROM_OUTSIDE if from_outside else WHILE_HOME
        entry.unexplained = from_outside and entry.left_by != entry.door

    def _unusual_door(self) -> Finding | None:
        entry, doors = self.state, self.learned.doors
        if len(entry.sensors) > 1 or not entry.unexplained or entry.door not in self.learned.unusual_doors:
            return None
        if self.limit(entry.door, 1.0) > 1.0:  # Somebody has called this door normal.
            return None
        used, total = doors.get(entry.door, 0), sum(doors.values())
        reason = (
            f"Somebody came in by {entry.door} at {time_of_day(entry.began, self.layout.zone)}, and nobody had left "
            f"by it; it took {used} of {total} earlier entries."
        )
        return self._finding("unusual_door", entry.door, reason, entry.door, 1.0)

    def _search(self) -> Finding | None:
        entry = self.state
        score = sum(self._surprise.get(sensor, 0.0) for sensor in entry.sensors)
        if score <= self.limit(entry.context, self.learned.limits.get(entry.context, self._built_in_limit)):
            return None
        telling = [sensor for sensor in entry.sensors if self._surprise.get(sensor)]
        rarest = sorted(telling, key=self._surprise.__getitem__, reverse=True)[:NAMED_SENSORS]
        reason = (
            f"Somebody may be searching the home, within {duration(self.scene.now - entry.began)} of coming in by "
            f"{entry.door}. Least usual after an entry: {listing(rarest)}."
        )
        if 0 < (usual := self.learned.usual_sensors) < len(entry.sensors):
            reason += f" In all {len(entry.sensors)} sensors fired; an entry usually sets off {usual}."
        return self._finding("entry_search", self.scene.sensor, reason, entry.context, score)

    def _finding(self, kind: str, sensor: str, reason: str, context: str, value: float) -> Finding:
        entry = self.state
        finding = Finding(kind, "security", "high", sensor, entry.began, reason, "commotion", ALERT_SECONDS, context)
        return finding._replace(value=value, evidence={"door": entry.door, "sensors": list(entry.sensors)})

    @classmethod
    def learn(cls, history: "History", budget: float) -> Entries:
        layout, names = history.layout, list(history.layout.room_of)
        by_context: defaultdict[str, list[Sample]] = defaultdict(list)
        for sample in history.samples[cls.name]:
            by_context[sample.context].append(sample)
        arrivals = by_context[FROM_OUTSIDE]
        if len(arrivals) < MIN_ENTRIES:
            return Entries()
        visited = {
            context: [[names[int(number)] for number in sample.detail[1:]] for sample in samples]
            for context, samples in by_context.items()
        }
        seen = Counter(sensor for sensors in visited[FROM_OUTSIDE] for sensor in sensors)
        surprise = {name: _surprise(seen[name], len(arrivals)) for name in names if name not in layout.outer_doors}
        # An entry's own sensors are left out of the shares that score it, as a new entry's would be.
        as_if_new = {name: _surprise(max(0, seen[name] - 1), len(arrivals) - 1) for name in surprise}
        scores = {
            context: sorted(sum(map((as_if_new if context == FROM_OUTSIDE else surprise).__getitem__, s)) for s in runs)
            for context, runs in visited.items()
        }
        floor = max(
            quantiles(scores[FROM_OUTSIDE], n=10, method="inclusive")[-1] + _groceries(surprise, layout),
            2 * MAX_SURPRISE,
        )
        spare = int(budget * history.weeks / 2)
        limits = {FROM_OUTSIDE: max(floor, _above(scores[FROM_OUTSIDE], spare))}
        limits[WHILE_HOME] = max(limits[FROM_OUTSIDE], _above(scores.get(WHILE_HOME, [0.0]), spare))
        doors = Counter(names[int(sample.detail[0])] for sample in arrivals)
        unexplained = Counter(names[int(sample.detail[0])] for sample in arrivals if sample.value)
        return Entries(
            surprise=surprise,
            limits={context: round(limit, 2) for context, limit in limits.items()},
            usual_sensors=round(median(map(len, visited[FROM_OUTSIDE]))),
            doors=dict(doors),
            unusual_doors=tuple(
                door
                for door in sorted(layout.outer_doors)
                if doors[door] <= RARE_DOOR_SHARE * len(arrivals)
                and unexplained[door] <= max(budget, RARE_DOOR_PER_WEEK) * history.weeks
            ),
        )


def _surprise(times: int, entries: int) -> float:
    return round(min(MAX_SURPRISE, -log((times + 0.5) / (entries + 1))), 2)


def _above(rising: Sequence[float], spare: int) -> float:
    """A limit over all of these scores but the `spare` highest."""
    return MARGIN * rising[max(len(rising) // 2, len(rising) - 1 - spare)]


def _built_in_surprise(layout: Layout) -> dict[str, float]:
    return dict.fromkeys(layout.contacts - layout.outer_doors, MAX_SURPRISE)


def _groceries(surprise: Mapping[str, float], layout: Layout) -> float:
    """The most that putting things away in one room can add."""
    rooms: defaultdict[str, list[float]] = defaultdict(list)
    for name in layout.contacts - layout.outer_doors:
        rooms[layout.room_of[name]].append(surprise[name])
    return max((sum(sorted(values)[-GROCERY_CUPBOARDS:]) for values in rooms.values()), default=0.0)
