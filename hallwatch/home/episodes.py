"""The belief over a log, with hindsight: what the timeline, the summary and the report say happened.

One pass plays the log through the same `Belief` as the monitor does. What hindsight adds is the end of each silence:
somebody who is next seen in the bedroom probably spent it there, and somebody who wakes there was not out.
Weakness: "in bed" is time in the bedroom unless there is a mat, and sensors can't tell a visitor from the resident.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from operator import itemgetter
from typing import NamedTuple, TypeVar

from hallwatch.days import Day, oclock
from hallwatch.events import Event, Span, within
from hallwatch.home.belief import Belief
from hallwatch.home.layout import RESTING, Layout
from hallwatch.home.rhythm import LocalClock, night_share
from hallwatch.home.state import HomeState
from hallwatch.home.whereabouts import LIKELY, chance_out, has_steady_mat, on_mat, whereabouts
from hallwatch.units import HOUR, MINUTE

OUTING_SECONDS = 20 * MINUTE
"""A shorter time out is a trip to the bins or the garden."""

DOOR_SECONDS = 3 * MINUTE
"""Uses of a door this close together are one coming or going. Slow sensors report a minute late."""

UNSEEN_SECONDS = 4 * MINUTE
"""A shorter silence is spent where it began."""

FOUND_THERE = 20.0
"""How many times likelier somebody is next seen in the room that they were in than in another."""

LIVELY = 3.5
ABSENCE_SECONDS = 14 * HOUR
"""With no walk and no such bustle for longer than any night in bed, the person is away or the sensors are down."""

SILENCE_SECONDS = 5 * HOUR
"""Longer than anybody sits without a single trigger."""

ERRAND_SECONDS = 3 * MINUTE
MIN_STAY_SECONDS = 2 * MINUTE
"""Leaving a room for less than the first doesn't end a stay. Less time than the second in it is passing through."""

VISIT_SECONDS = (5 * MINUTE, 6 * HOUR)
"""Between a visitor's coming and going. Less is a delivery, and more is two separate uses of the door."""

LEAST_VISIT = 0.3
BUSIER = 1.5
BUSIER_ODDS = 3.0
"""A door on somebody who stays in is a visitor's with at least the first chance. If people then change room this much
more often than otherwise, the odds rise by the last; if not, they fall by it."""

EVENING = oclock(18)
SMALL_HOURS = (oclock(24), oclock(30))
SLEEPING_HOURS = (oclock(24), oclock(32))
MIN_SLEEPING_SHARE = 0.2
"""No night starts before the evening, and rests that hold less than this of the sleeping hours are naps."""

REST_SECONDS = 30 * MINUTE
"""Less time than this in the bedroom is dressing or tidying, unless it is in the night."""

BREAK_SECONDS = 45 * MINUTE
"""Somebody who is up for longer than this has got up, unless it is in the small hours."""

TRIP_SECONDS = 15 * MINUTE
"""Bathroom triggers this close together are one trip, unless the resident was back in bed between them."""


class Stay(NamedTuple):
    start: float
    end: float
    room: str
    in_bed: bool = False


class Visit(NamedTuple):
    start: float
    end: float
    chance: float


class Night(NamedTuple):
    start: float
    end: float
    seconds_in_bed: float
    trips: tuple[float, ...]
    """When each trip to the toilet began."""


Item = TypeVar("Item", Stay, tuple[float, str])


class _Door(NamedTuple):
    time: float
    company: float
    is_return: bool


@dataclass(frozen=True)
class Episodes:
    """Each list is in time order. Whatever is still going on ends with the span."""

    layout: Layout
    span: Span
    steps: list[Stay]
    """From each sign of the resident indoors to the next, with the room that this time was spent in."""
    signs: list[tuple[float, str]]
    """The time and sensor of each trigger that is taken for a person's."""
    outings: list[Span]
    in_bed: list[Span]
    """Every time in the bedroom, however short."""
    visits: list[Visit]
    absences: list[Span]
    """Long stretches with no sign of life."""
    gaps: list[Span]
    """Those, hours of silence out of bed, and the times that nobody was watching."""

    def stays(self, start: float, end: float) -> list[Stay]:
        """In each room but halls. A stay may hold short errands to other rooms."""
        spells: defaultdict[str, list[list[float]]] = defaultdict(list)
        for began, ended, room, _ in _starting(self.steps, start, end):
            if self.layout.kind_of[room] != "hall":
                if not spells[room] or began - spells[room][-1][1] > ERRAND_SECONDS:
                    spells[room].append([began, ended, 0.0])
                spells[room][-1][1] = ended
                spells[room][-1][2] += ended - began
        return sorted(
            Stay(a, b, room) for room in spells for a, b, inside in spells[room] if inside >= MIN_STAY_SECONDS
        )

    def signs_in(self, start: float, end: float) -> Sequence[tuple[float, str]]:
        return _starting(self.signs, start, end)

    def night(self, day: Day) -> Night | None:
        """The night after `day`, as far as it lies in the span: the run of rests that holds most sleeping hours."""
        small, sleeping = day.between(*SMALL_HOURS), day.between(*SLEEPING_HOURS)
        evening, runs = day.instant(EVENING), list[list[Span]]()
        for start, end in self.in_bed:
            least = UNSEEN_SECONDS if small[0] <= start <= small[1] else REST_SECONDS
            if end > evening and start < day.span[1] and end - start >= least:
                got_up = runs[-1][-1][1] if runs else -inf
                if start - got_up > BREAK_SECONDS and not (small[0] - HOUR <= got_up and start <= small[1]):
                    runs.append([])
                runs[-1].append((max(start, evening), min(end, day.span[1])))
        run = max(runs, key=lambda run: share_covered(sleeping, run), default=[])
        while len(run) > 1 and run[0][1] - run[0][0] < min(REST_SECONDS, run[1][0] - run[0][1]):
            del run[0]  # Undressing, before a late night.
        while len(run) > 1 and run[-1][1] - run[-1][0] < min(REST_SECONDS, run[-1][0] - run[-2][1]):
            del run[-1]  # Dressing, after an early start.
        if share_covered(sleeping, run) < MIN_SLEEPING_SHARE:
            return None
        start, end = run[0][0], run[-1][1]
        kind_at = self.layout.kind_at
        seen = [time for time, sensor in self.signs_in(start, end) if kind_at(sensor) == "bathroom" and time > start]
        trips = tuple(
            later
            for earlier, later in pairwise([-inf, *seen])
            if later - earlier > TRIP_SECONDS
            or share_covered((earlier, later), run) * (later - earlier) > UNSEEN_SECONDS
        )
        return Night(start, end, sum(b - a for a, b in run), trips)


def outings(events: Sequence[Event], layout: Layout) -> list[Span]:
    """Those that have ended, as they seemed at the time. It is several times as fast as `episodes`."""
    scene = HomeState()
    belief, resident, found = Belief(layout, scene), scene.resident, []
    belief.start(events[0].time if events else 0.0)
    for time, sensor, state, _ in events:
        seen = resident.seen
        belief.read(time, sensor, state)
        if resident.back_since == time and time - seen >= OUTING_SECONDS:
            found.append((seen, time))
    return found


def episodes(events: Sequence[Event], layout: Layout, span: Span, unwatched: Iterable[Span] = ()) -> Episodes:
    """`events` are in time order, and may reach beyond the span."""
    past = _Hindsight(layout, span[0])
    for time, sensor, state, _ in within(events, *span):
        past.read(time, sensor, state)
    past.finish(span[1])
    out = [(a, b) for a, b in past.out if b - a >= OUTING_SECONDS]
    absences = [(a, b) for a, b in pairwise([span[0], *past.lively, span[1]]) if b - a >= ABSENCE_SECONDS]
    silences = [(a, b) for a, b, _, in_bed in past.steps if b - a >= SILENCE_SECONDS and not in_bed]
    gaps = sorted([*absences, *silences, *unwatched])
    steps = [step for step in past.steps if step.room and not (gaps and share_covered(step[:2], gaps) > 0.5)]
    in_bed: list[Span] = []
    for start, end, _, _ in filter(itemgetter(3), steps):
        in_bed.append((in_bed.pop()[0] if in_bed and in_bed[-1][1] == start else start, end))
    return Episodes(layout, span, steps, past.signs, out, in_bed, list(_visits(past, span[1])), absences, gaps)


class _Hindsight:
    """Watches the belief, and settles each silence once it has ended."""

    def __init__(self, layout: Layout, start: float) -> None:
        self.layout, self.scene, self.clock = layout, HomeState(), LocalClock(layout)
        self.belief = Belief(layout, self.scene)
        self.belief.start(start)
        self.since, self.room = start, ""
        self.has_bedroom = "bedroom" in layout.kind_of.values()
        self.signs: list[tuple[float, str]] = []
        self.steps: list[Stay] = []
        self.out: list[Span] = []
        self.doors: list[_Door] = []
        self.lively: list[float] = []

    def read(self, time: float, sensor: str, state: str) -> None:
        layout, resident = self.layout, self.scene.resident
        rooms, seen, left = self._rooms(time), resident.seen, resident.left
        is_off_mat = bool(layout.beds) and self._is_off_mat()
        self.belief.read(time, sensor, state)
        is_back = resident.back_since == time
        if resident.seen <= seen or (resident.is_doubtful and not is_back) or sensor not in layout.room_of:
            return
        is_door = sensor in layout.outer_doors and resident.left != left
        woke_in = self._woke_in(time) if is_back else ""
        if is_back and not woke_in:
            self.out.append((self.since, resident.seen))
        else:
            self._settle(resident.seen, rooms, woke_in or layout.room_of[sensor], is_off_mat)
        if is_door:
            is_return = time - (self.out[-1][1] if self.out else 0.0) < DOOR_SECONDS
            if self.doors and time - self.doors[-1].time < DOOR_SECONDS and not is_return:
                self.doors[-1] = self.doors[-1]._replace(company=max(self.doors[-1].company, resident.company))
            else:
                self.doors.append(_Door(time, resident.company, is_return))
        if resident.on_feet == resident.seen or resident.bustle >= LIVELY:
            self.lively.append(resident.seen)
        self.since, self.room = resident.seen, layout.room_of.get(resident.sensor, "")
        self.signs.append((resident.seen, sensor))

    def finish(self, end: float) -> None:
        rooms = self._rooms(end)
        if chance_out(self.scene, self.layout, end - self.scene.resident.seen) > LIKELY:
            self.out.append((self.since, end))
        else:
            self._settle(end, rooms, "", self._is_off_mat())

    def _woke_in(self, time: float) -> str:
        """If what seemed an outing has ended in a resting room, and at no door: that room."""
        layout = self.layout
        fired = [name for name, last in self.scene.fired.items() if time - last < DOOR_SECONDS]
        if not layout.outer_doors or layout.outer_doors.intersection([*fired, *self.scene.unseen()]):
            return ""
        return next((layout.room_of[name] for name in fired if layout.kind_at(name) in RESTING), "")

    def _is_off_mat(self) -> bool:
        return has_steady_mat(self.scene, self.layout) and on_mat(self.scene, self.layout) is False

    def _rooms(self, time: float) -> dict[str, float]:
        """The chance of each room after the silence so far, if they are in. A pet's triggers don't end it."""
        if time - self.since < UNSEEN_SECONDS or self.room in map(self.layout.room_of.get, self.scene.faulty):
            return {}
        scene = replace(self.scene, now=time, resident=replace(self.scene.resident, seen=self.since, out=0.0))
        return whereabouts(scene, self.layout, self.clock.hour(time)).rooms

    def _settle(self, end: float, rooms: dict[str, float], found_in: str, is_off_mat: bool) -> None:
        room = max(rooms, key=lambda it: rooms[it] * (FOUND_THERE if it == found_in else 1.0)) if rooms else self.room
        in_bed = self.layout.kind_of.get(room) == "bedroom" and not is_off_mat
        if not self.has_bedroom and end - self.since >= HOUR:  # The bed is out of every sensor's sight.
            in_bed = self._night_share((self.since + end) / 2) > LIKELY
        elif end - self.since >= SILENCE_SECONDS and self.layout.kind_of.get(found_in) in ("living", "kitchen"):
            in_bed &= self._night_share(end) > 0  # Nothing saw them get up, and the morning is over.
        self.steps.append(Stay(self.since, end, room or found_in, in_bed))

    def _night_share(self, time: float) -> float:
        return night_share(self.layout.body_hour(self.clock.hour(time)))


def _visits(past: _Hindsight, end: float) -> Iterator[Visit]:
    """From a door that was not the resident's own coming or going, to the next."""
    moves = [b[0] for a, b in pairwise(past.steps) if a.room != b.room]
    awake = sum(min(b - a, HOUR) for a, b, _, in_bed in past.steps if not in_bed)
    gone = -inf
    for came, went in pairwise([*past.doors, _Door(end, 0.0, False)]):
        seconds = went.time - came.time
        if came.is_return or went.is_return or came.time <= gone or not VISIT_SECONDS[0] <= seconds <= VISIT_SECONDS[1]:
            continue
        count = bisect_left(moves, went.time) - bisect_left(moves, came.time)
        prior = max(LEAST_VISIT, came.company)
        odds = prior / (1 - prior) * BUSIER_ODDS ** (1 if count * awake > BUSIER * len(moves) * seconds else -1)
        if (chance := odds / (1 + odds)) >= LEAST_VISIT and share_covered((came.time, went.time), past.out) < LIKELY:
            gone = went.time
            yield Visit(came.time, went.time, round(chance, 2))


def _starting(items: Sequence[Item], start: float, end: float) -> Sequence[Item]:
    return items[bisect_left(items, start, key=itemgetter(0)) : bisect_left(items, end, key=itemgetter(0))]


def share_covered(span: Span, by: Iterable[Span]) -> float:
    """How much of `span`, from 0 to 1, lies in any of the others."""
    reached, covered = span[0], 0.0
    for start, end in sorted(by):
        start, end = max(start, reached), min(end, span[1])
        if end > start:
            reached, covered = end, covered + end - start
    return covered / (span[1] - span[0]) if covered else 0.0
