"""One site inside ingest: its tracker, its clock, and the steps that are not yet in the journal."""

import time
from typing import NamedTuple

from pydantic import BaseModel, Field

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Step
from hallwatch.messages.controls import Availability, Clock, Control, Downtime, ModelChange
from hallwatch.model import Model
from hallwatch.tracking.tracker import Tracker, TrackerState
from services.bus.payloads import ReplayBatch, SiteStatus
from services.ingest.door import Door
from services.ingest.roster import Roster
from services.store.checkpoints import Checkpoint
from services.store.sites import Site

SAVE_CLOCK_SECONDS = 30.0
"""How stale the stored clock of a quiet site may get."""
DOWNTIME_SECONDS = 3 * SAVE_CLOCK_SECONDS
"""A live clock that jumps this far was not running."""


class Plan(NamedTuple):
    """The little of a model that ingest needs, in the order that the tracker takes it."""

    floorplan: Floorplan
    version: str
    patience: dict[str, float]

    @classmethod
    def of(cls, model: Model, version: str) -> "Plan":
        return cls(model.floorplan, version, model.trajectory.patience())


class Memory(BaseModel):
    """What is saved with every commit."""

    tracker: TrackerState = Field(default_factory=TrackerState)
    received: int = 0
    finished: bool = False
    away: set[str] = Field(default_factory=set)
    heard: dict[str, float] = Field(default_factory=dict)
    muted: dict[str, float] = Field(default_factory=dict)


class Intake:
    """Nothing here is published before `pending` has been committed."""

    def __init__(self, site: Site, plan: Plan, memory: Memory, agent_wait: float) -> None:
        self.id, self.run, self.live = site.id, site.run, site.live
        self.memory = memory
        self.roster = Roster(agent_wait)
        self.door = Door(site.id, memory.muted)
        self.tracker = Tracker(*plan, memory.tracker)
        self.agents = plan.floorplan.movement_sensors()
        self.pending: list[Step] = []
        self.receipts: dict[int, str] = {}
        self.unsaved = False
        self.coming: Plan | None = None
        """The next model, once its tables are on their way to the agents."""
        self._asked = self._saved = time.monotonic()

    @property
    def wanted(self) -> str:
        return self.coming.version if self.coming else self.tracker.version

    def expect(self, plan: Plan) -> None:
        self.coming = None if plan.version == self.tracker.version else plan
        self._asked = time.monotonic()

    def read(self, sensor: str, state: str, receipt: str) -> None:
        """A live reading. It is stamped with our clock, so no device can move that."""
        self._add(Event(self._now(), sensor, state))
        if receipt:
            self.receipts[self.memory.tracker.seq] = receipt

    def replay(self, batch: ReplayBatch) -> None:
        memory = self.memory
        if batch.run != self.run or batch.offset != memory.received or memory.finished:
            return
        for event in batch.events:
            if event.sensor in self.tracker.sensors:
                self._start(event.time)
                self._add(event)
            else:
                self.door.refused["unknown sensor"] += 1
        if batch.clock is not None and batch.last:
            self._start(batch.clock)
            self.pending += self.tracker.note(batch.clock, Clock())
        elif batch.clock is not None and memory.tracker.seq:
            self.pending += self.tracker.advance(batch.clock)
        memory.received += len(batch.events)
        memory.finished, self.unsaved = batch.last, True

    def note(self, control: Control) -> bool:
        """Journal a control at the site's present. A replay has no present until its first reading."""
        now = self._now() if self.live else self.memory.tracker.clock
        if now is not None:
            self.pending += self.tracker.note(now, control)
        return now is not None

    def tick(self) -> None:
        """Move a live clock on, and act on what the agents' heartbeats say."""
        if self.live:
            self.pending += self.tracker.advance(self._now())
            self.unsaved |= time.monotonic() - self._saved > SAVE_CLOCK_SECONDS
        self.change_model_if_ready()
        if self.memory.finished:
            return
        away = self.memory.away
        for sensor in sorted(away.union(self.agents)):
            back = sensor not in self.agents or self.roster.is_alive(sensor)
            changed = back if sensor in away else self.roster.is_dead(sensor)
            if changed and self.note(Availability(part="agent", name=sensor, ok=back)):
                away ^= {sensor}

    def change_model_if_ready(self) -> None:
        """All agents take a new version at one journal entry: when each has its table, or has been waited for."""
        if (plan := self.coming) is None:
            return
        agents = plan.floorplan.movement_sensors()
        staying = [sensor for sensor in agents if sensor in self.agents]
        if self.roster.all_hold(plan.version, staying) or time.monotonic() - self._asked > self.roster.wait:
            self.note(ModelChange(version=plan.version))
            self.tracker.adopt(*plan)
            self.agents, self.coming, self.unsaved = agents, None, True
            self.memory.heard = {name: at for name, at in self.memory.heard.items() if name in self.tracker.sensors}
            self.roster.listen_anew()

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            self.id, "ingest", self.memory.tracker.seq, self.tracker.version, self.memory.model_dump_json()
        )

    def committed(self) -> list[Step]:
        steps, self.pending, self.receipts = self.pending, [], {}
        self.unsaved, self._saved = False, time.monotonic()
        return steps

    def status(self) -> SiteStatus:
        memory, version = self.memory, self.tracker.version
        return SiteStatus(
            run=self.run,
            live=self.live,
            version=version,
            ready=self.roster.all_hold(version, self.agents),
            seq=memory.tracker.seq,
            clock=memory.tracker.clock,
            received=memory.received,
            finished=memory.finished,
            agents={sensor: self.roster.versions.get(sensor, ()) for sensor in self.agents},
            away=tuple(sorted(memory.away)),
            heard=memory.heard,
            refused=self.door.refused,
        )

    def _add(self, event: Event) -> None:
        self.pending += self.tracker.handle(event)
        self.memory.heard[event.sensor] = event.time

    def _start(self, at: float) -> None:
        """A journal's first entry names its model."""
        if not self.memory.tracker.seq:
            self.pending += self.tracker.note(at, ModelChange(version=self.tracker.version))

    def _now(self) -> float:
        """The wall's time, once any stretch in which we were not listening is in the journal."""
        now, clock = time.time(), self.memory.tracker.clock
        self._start(now)
        if clock is not None and now - clock > DOWNTIME_SECONDS:
            self.pending += self.tracker.note(now, Downtime(since=clock))
        return now
