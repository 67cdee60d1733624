"""Who is where: numbers a site's readings and strings them into trajectories. It runs in ingest, and judges nothing.

A jump to a sensor that is no neighbour is usually a missed trigger, and continues the trajectory. Only when the jumps
keep coming back to places just left is there a second person.

Weakness: the sensors can't tell people apart, so two who pass each other may swap trajectories.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.readings import Interpreter, Last
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Order, Step, build
from hallwatch.messages.controls import ClockStep, Control, Late
from hallwatch.trajectory.model import MAX_STAYS

WALKING_SECONDS = 10.0
"""Somebody who reached a sensor this recently is likely to be on their way to the next."""

PASSAGE_SECONDS = 120.0
"""A REGULAR sensor that has been silent this long, while another one fires, holds nobody. Most re-arm sooner."""

SITTING_SECONDS = 600.0
"""The same for any other sensor, where somebody may be sitting still."""

RETURNS_FOR_COMPANY = 2
"""Jumps back to a place just left before it counts as a second person. One is as likely a stray trigger."""

MAX_TRACKS = 16
"""People followed at once. With more, motion sensors can't keep them apart anyway."""


@dataclass(slots=True)
class Track:
    """One person, and the trajectory that they are on."""

    sensor: str
    arrived: float
    seen: float
    started: float
    stays: int = 1
    previous: int = 0
    origin: int = 0
    overdue: bool = False


@dataclass(slots=True)
class Jumps:
    """The evidence for a second person."""

    left: dict[str, float] = field(default_factory=dict)
    """When each sensor was last left by a jump."""
    returns: int = 0
    """How many jumps in a row have been back to one."""


class TrackMatcher:
    """Shares triggers out among tracks, by one floorplan."""

    def __init__(self, floorplan: Floorplan) -> None:
        self.near: Mapping[str, frozenset[str]] = floorplan.adjacency()
        self._silence = {
            name: PASSAGE_SECONDS if sensor.role == "regular" else SITTING_SECONDS
            for name, sensor in floorplan.sensors.items()
        }

    def bring_forward(self, tracks: list[Track], sensor: str, time: float) -> None:
        """Drop the tracks that have fallen silent, and put last the one that best explains a trigger."""
        tracks[:-1] = [track for track in tracks[-MAX_TRACKS:-1] if time - track.seen <= self._silence[track.sensor]]
        best = max(range(len(tracks)), key=lambda number: (self._claim(tracks[number], sensor, time), number))
        tracks.append(tracks.pop(best))

    def _claim(self, track: Track, sensor: str, time: float) -> int:
        """How well a track explains a trigger; 0 for not at all. A walker comes before somebody already there."""
        walking = track.previous and time - track.arrived <= WALKING_SECONDS
        if track.sensor == sensor:
            return 5 if walking else 3
        if sensor in self.near[track.sensor]:
            return 4 if walking else 2
        return 1 if walking and not self.near[sensor].isdisjoint(self.near[track.sensor]) else 0

    def is_somebody_else(self, tracks: list[Track], jumps: Jumps, sensor: str, time: float) -> bool:
        """Whether a jump from the last track to `sensor` is rather another person. Adds it to the evidence."""
        track, near = tracks[-1], self.near[sensor]
        if len(tracks) > 1:
            return not self._claim(track, sensor, time)
        jumps.left = {name: left for name, left in jumps.left.items() if time - left <= self._silence[name]}
        lately = {name for name, left in jumps.left.items() if time - left <= PASSAGE_SECONDS}
        far = near.isdisjoint(self.near[track.sensor])  # Else one missed trigger explains it, unless it comes quickly.
        back = sensor in (jumps.left if far else lately) or not near.isdisjoint(lately)
        jumps.returns = jumps.returns + 1 if back else 0
        jumps.left[track.sensor] = time
        if jumps.returns < RETURNS_FOR_COMPANY:
            return False
        jumps.left, jumps.returns = {}, 0
        return True


@dataclass(slots=True)
class TrackerState:
    """All that a tracker remembers. `tracks` ends with the one that moved last."""

    seq: int = 0
    clock: float | None = None
    tracks: list[Track] = field(default_factory=list)
    jumps: Jumps = field(default_factory=Jumps)
    meters: Last = field(default_factory=dict)


class Tracker:
    """Turns readings and controls into numbered steps, with an order for an agent wherever a stay ends or runs over.

    `patience` is, for each sensor, the length of stay at which its agent wants a clock tick. Ticks fall on those
    deadlines, so the steps do not depend on how often `advance` is called.
    """

    def __init__(
        self, floorplan: Floorplan, version: str, patience: Mapping[str, float], state: TrackerState | None = None
    ) -> None:
        self.state = state or TrackerState()
        self._configure(floorplan, version, patience)

    def _configure(self, floorplan: Floorplan, version: str, patience: Mapping[str, float]) -> None:
        self.version = version
        self.sensors = frozenset(floorplan.sensors)
        self.switches = floorplan.switches()
        self._moving = frozenset(floorplan.movement_sensors())
        self._functional = frozenset(name for name in self._moving if floorplan.sensors[name].role == "functional")
        self._interpreter = Interpreter(floorplan.sensors, self.state.meters)
        self._matcher = TrackMatcher(floorplan)
        self._patience = {name: patience.get(name, inf) for name in self._moving}

    def adopt(self, floorplan: Floorplan, version: str, patience: Mapping[str, float]) -> None:
        """Change to another model. Trajectories start afresh, so that no two versions judge one route."""
        self._configure(floorplan, version, patience)
        self.state.tracks.clear()
        self.state.jumps = Jumps()

    def handle(self, event: Event) -> list[Step]:
        """The ticks due before a reading, then the reading. One from the past counts as happening now.

        The reading must come from one of `sensors`. It makes no step if it is no news, as most of a meter's are not.
        """
        time, sensor, value, activity = event
        state = self.state
        if state.clock is not None and time < state.clock:
            time = state.clock
        steps = self.advance(time)
        if value not in (ON, OFF) or sensor in self._interpreter.always:
            if (meant := self._interpreter.read(time, sensor, value)) is None:
                return steps
            value = meant
        state.seq += 1
        order = self._follow(sensor, time) if value == ON and sensor in self._moving else None
        steps.append(build(Step, (state.seq, time, sensor, value, activity, order, None)))
        return steps

    def handle_late(self, event: Event, now: float) -> list[Step]:
        """A reading that keeps its own, earlier time. It joins no trajectory."""
        time, sensor, value, _ = event
        plain = value in (ON, OFF) and sensor not in self._interpreter.always
        if (meant := value if plain else self._interpreter.read(now, sensor, value)) is None:
            return []
        *ticks, entry = self.note(now, Late(received=now))
        return [*ticks, entry._replace(time=time, sensor=sensor, state=meant)]

    def note(self, time: float, control: Control) -> list[Step]:
        """The ticks due before a control, then the control."""
        state = self.state
        time = time if state.clock is None else max(time, state.clock)
        steps = self.advance(time)
        state.seq += 1
        return [*steps, Step(state.seq, time, control=control)]

    def step_clock(self, time: float, by: float) -> list[Step]:
        """The ticks due by `time`, then a step of the clock from there. No trajectory spans it."""
        steps = self.advance(time)
        self.state.clock, self.state.jumps = time + by, Jumps()
        self.state.tracks.clear()
        self.state.meters.clear()
        return steps + self.note(time + by, ClockStep(by=by))

    def advance(self, time: float) -> list[Step]:
        """Move the clock on, and tick each agent whose stay has run over."""
        state = self.state
        if state.clock is None or time > state.clock:
            state.clock = time
        for track in state.tracks:
            if not track.overdue and track.arrived + self._patience[track.sensor] <= time:
                return self._ticks(time)
        return []

    def _ticks(self, time: float) -> list[Step]:
        state = self.state
        steps = []
        for track in sorted(state.tracks, key=self._deadline):
            deadline = self._deadline(track)
            if track.overdue or deadline > time:
                continue
            if track is state.tracks[-1] or max(track.arrived, deadline - PASSAGE_SECONDS) < track.seen:
                state.seq += 1
                steps.append(Step(state.seq, deadline, order=self._order(track, deadline, "", False, False)))
                track.overdue = True
            else:  # It fell silent while somebody moved elsewhere, so it may be nobody at all.
                state.tracks.remove(track)
        return steps

    def _deadline(self, track: Track) -> float:
        return track.arrived + self._patience[track.sensor]

    def _follow(self, sensor: str, time: float) -> Order | None:
        tracks = self.state.tracks
        if len(tracks) > 1:
            self._matcher.bring_forward(tracks, sensor, time)
        if not tracks:
            tracks.append(Track(sensor, time, time, time))
            return None
        track = tracks[-1]
        if track.sensor == sensor:
            track.seen = time
            return None
        gap = sensor not in self._matcher.near[track.sensor]
        if gap and self._matcher.is_somebody_else(tracks, self.state.jumps, sensor, time):
            tracks.append(Track(sensor, time, time, time))
            return None
        return self._move(track, sensor, time, gap)

    def _move(self, track: Track, sensor: str, time: float, gap: bool) -> Order:
        closes = track.stays > 1 and (track.sensor in self._functional or track.stays >= MAX_STAYS)
        order = self._order(track, time, sensor, closes, gap)
        if closes or not track.previous:
            track.started, track.stays, track.origin = track.arrived, 1, order.seq
        track.sensor, track.arrived, track.seen, track.previous = sensor, time, time, order.seq
        track.stays += 1
        track.overdue = False
        return order

    def _order(self, track: Track, time: float, to: str, closes: bool, gap: bool) -> Order:
        seq = self.state.seq
        return build(Order, (
            seq, self.version, track.sensor, track.arrived, time, to,
            track.previous, track.origin or seq, track.started, closes, gap, track.overdue,
        ))  # fmt: skip
