"""The state machine in ingest. It holds no patterns and judges nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Order, Step
from hallwatch.messages.controls import Control
from hallwatch.tracking.company import PASSAGE_SECONDS, Company, Jumps, Track
from hallwatch.trajectory.model import MAX_STAYS


@dataclass(slots=True)
class TrackerState:
    """All that a tracker remembers. `tracks` ends with the one that moved last."""

    seq: int = 0
    clock: float | None = None
    tracks: list[Track] = field(default_factory=list)
    jumps: Jumps = field(default_factory=Jumps)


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
        self._moving = frozenset(floorplan.movement_sensors())
        self._functional = frozenset(name for name in self._moving if floorplan.sensors[name].role == "functional")
        self._company = Company(floorplan)
        self._patience = {name: patience.get(name, inf) for name in self._moving}

    def adopt(self, floorplan: Floorplan, version: str, patience: Mapping[str, float]) -> None:
        """Change to another model. Trajectories start afresh, so that no two versions judge one route."""
        self._configure(floorplan, version, patience)
        self.state.tracks.clear()
        self.state.jumps = Jumps()

    def handle(self, event: Event) -> list[Step]:
        """The ticks due before a reading, then the reading. One from the past counts as happening now.

        The reading must come from one of `sensors`.
        """
        time, sensor, value, activity = event
        state = self.state
        if state.clock is not None and time < state.clock:
            time = state.clock
        steps = self.advance(time)
        state.seq += 1
        order = self._follow(sensor, time) if value == ON and sensor in self._moving else None
        steps.append(Step(state.seq, time, sensor, value, activity, order))
        return steps

    def note(self, time: float, control: Control) -> list[Step]:
        """The ticks due before a control, then the control."""
        state = self.state
        time = time if state.clock is None else max(time, state.clock)
        steps = self.advance(time)
        state.seq += 1
        return [*steps, Step(state.seq, time, control=control)]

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
            self._company.bring_forward(tracks, sensor, time)
        if not tracks:
            tracks.append(Track(sensor, time, time, time))
            return None
        track = tracks[-1]
        if track.sensor == sensor:
            track.seen = time
            return None
        gap = sensor not in self._company.near[track.sensor]
        if gap and self._company.is_somebody_else(tracks, self.state.jumps, sensor, time):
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
        return Order(
            seq, self.version, track.sensor, track.arrived, time, to,
            track.previous, track.origin or seq, track.started, closes, gap, track.overdue,
        )  # fmt: skip
