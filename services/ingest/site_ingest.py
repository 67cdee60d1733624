"""One site inside ingest: its tracker and its clock, the steps on their way to the journal, and their sending on."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field

from hallwatch.events import Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages import controls
from hallwatch.messages.aadp import Handover, Order, Step, Verdict
from hallwatch.messages.controls import Availability, Control, Downtime, Mode, ModelChange
from hallwatch.model import Model
from hallwatch.trajectory.agent import stand_in
from hallwatch.trajectory.tracker import Tracker, TrackerState
from hallwatch.units import HOUR
from services.bus import topics
from services.bus.payloads import Answers, Handovers, Orders, ReplayBatch, SiteStatus, Steps
from services.bus.wire import Bus, Message
from services.ingest.admission import Admission
from services.ingest.agent_liveness import AgentLiveness
from services.ingest.sources.changes import SourceState
from services.runtime.clock import EARLIEST_DATE, STEP_SECONDS, Clock, Timer, date_of
from services.store import journal
from services.store.checkpoints import Checkpoint
from services.store.database import Store
from services.store.sites import Site

log = logging.getLogger(__name__)

CATCH_UP_STEPS = 2000
"""How many entries one request for a catch-up is answered with."""
SAVE_CLOCK_SECONDS = 30.0
"""How stale the stored clock of a quiet site may get."""
DOWNTIME_SECONDS = 3 * SAVE_CLOCK_SECONDS
"""A live clock that jumps this far was not running."""
LATE_SECONDS = 30.0
"""A reading that is dated this little earlier is stamped on arrival: devices' clocks differ by seconds."""


class TrackerSetup(NamedTuple):
    """The little of a model that ingest needs, in the order that the tracker takes it."""

    floorplan: Floorplan
    version: str
    patience: dict[str, float]

    @classmethod
    def of(cls, model: Model, version: str) -> "TrackerSetup":
        return cls(model.floorplan, version, model.trajectory.patience())


class IngestState(BaseModel):
    """What is saved with every commit."""

    tracker: TrackerState = Field(default_factory=TrackerState)
    received: int = 0
    finished: bool = False
    away: set[str] = Field(default_factory=set)
    heard: dict[str, float] = Field(default_factory=dict)
    muted: dict[str, float] = Field(default_factory=dict)
    sources: SourceState | None = None


class SiteIngest:
    """Nothing here is published before `pending` has been committed."""

    def __init__(self, site: Site, plan: TrackerSetup, state: IngestState, clock: Clock, agent_wait: float) -> None:
        self.id, self.run, self.live = site.id, site.run, site.live
        self.state = state
        self.liveness = AgentLiveness(clock, agent_wait)
        self.admission = Admission(site.id, state.muted, clock)
        self.tracker = Tracker(*plan, state.tracker)
        self.pending: list[Step] = []
        self.receipts: dict[int, str] = {}
        self.unsaved = False
        self.coming: TrackerSetup | None = None
        """The next model, once its tables are on their way to the agents."""
        self.interrupted = bool(state.tracker.seq)
        """We have started or reconnected, and the journal does not yet say that readings may have been missed."""
        self._clock = clock
        self._configure(plan.floorplan)
        self._offset: float | None = None
        """The site's time less the elapsed time, at the last look."""
        self._tables_wait, self._saving = Timer(clock, agent_wait), Timer(clock, SAVE_CLOCK_SECONDS, started=True)

    def _configure(self, plan: Floorplan) -> None:
        self.agents, self._zone = plan.movement_sensors(), plan.zone
        self._alarms = plan.showing(Evidence.ALARM)
        """These ring when they arrive, however late."""

    @property
    def wanted(self) -> str:
        return self.coming.version if self.coming else self.tracker.version

    def expect(self, plan: TrackerSetup) -> None:
        self.coming = None if plan.version == self.tracker.version else plan
        self._tables_wait.start()

    @property
    def stalled(self) -> bool:
        """The process has stood still, so whatever is on its way in has waited."""
        clock = self.state.tracker.clock
        return bool(clock and self._offset and self._clock.elapsed() + self._offset - clock > DOWNTIME_SECONDS)

    def read(self, sensor: str, message: Message, arrived: float | None = None) -> None:
        """A live reading. It counts at the time that it gives, or else at `arrived`, or now; never in the future."""
        if not (admitted := self.admission.admit(sensor, message, self.tracker.sensors, self.tracker.switches)):
            return
        state, receipt, reading = admitted
        at, clock = date_of(reading.time, self._zone) or arrived, self.state.tracker.clock
        if at and clock and 0 <= clock - at <= LATE_SECONDS:  # It belongs before any downtime.
            self._add(Event(clock, sensor, state))
        elif (now := self._now()) - (at or now) <= LATE_SECONDS or sensor in self._alarms:
            self._add(Event(now, sensor, state))
        else:
            self.pending += self.tracker.handle_late(Event(at or now, sensor, state), now)
            self.state.heard[sensor] = now
        if receipt:  # A reading that was no news has no entry of its own.
            self.receipts.setdefault(self.state.tracker.seq, receipt)

    def replay(self, batch: ReplayBatch) -> None:
        state = self.state
        if batch.run != self.run or batch.offset != state.received or state.finished:
            return
        for event in batch.events:
            if event.sensor in self.tracker.sensors:
                self._start(event.time)
                self._add(event)
            else:
                self.admission.refused["unknown sensor"] += 1
        if batch.clock is not None and batch.last:
            self._start(batch.clock)
            self.pending += self.tracker.note(batch.clock, controls.Clock())
        elif batch.clock is not None and state.tracker.seq:
            self.pending += self.tracker.advance(batch.clock)
        state.received += len(batch.events)
        state.finished, self.unsaved = batch.last, True

    def note(self, control: Control) -> bool:
        """Journal a control at the site's present. A replay has no present until its first reading."""
        now = self._now() if self.live else self.state.tracker.clock
        if now is None:
            return False
        if isinstance(control, Mode) and control.until and control.hours:
            control = control.model_copy(update={"until": min(control.until, now + control.hours * HOUR)})
        self.pending += self.tracker.note(now, control)
        return True

    def tick(self) -> None:
        """Move a live clock on, and act on what the agents' heartbeats say."""
        if self.live:
            self.pending += self.tracker.advance(self._now())
            self.unsaved |= self._saving.due
        self.change_model_if_ready()
        if self.state.finished:
            return
        away = self.state.away
        for sensor in sorted(away.union(self.agents)):
            back = sensor not in self.agents or self.liveness.is_alive(sensor)
            changed = back if sensor in away else self.liveness.is_dead(sensor)
            if changed and self.note(Availability(part="agent", name=sensor, ok=back)):
                away ^= {sensor}

    def change_model_if_ready(self) -> None:
        """All agents take a new version at one journal entry: when each has its table, or has been waited for."""
        if (plan := self.coming) is None:
            return
        agents = plan.floorplan.movement_sensors()
        staying = [sensor for sensor in agents if sensor in self.agents]
        if self.liveness.all_hold(plan.version, staying) or self._tables_wait.due:
            self.note(ModelChange(version=plan.version))
            self.tracker.adopt(*plan)
            self._configure(plan.floorplan)
            self.coming, self.unsaved = None, True
            self.state.heard = {name: at for name, at in self.state.heard.items() if name in self.tracker.sensors}
            self.liveness.listening.start()

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.id, "ingest", self.state.tracker.seq, self.tracker.version, self.state.model_dump_json())

    def committed(self) -> list[Step]:
        steps, self.pending, self.receipts = self.pending, [], {}
        self.unsaved = False
        self._saving.start()
        return steps

    def status(self) -> SiteStatus:
        state, version = self.state, self.tracker.version
        return SiteStatus(
            time=self._clock.machine(),
            run=self.run,
            live=self.live,
            version=version,
            ready=self.liveness.all_hold(version, self.agents),
            seq=state.tracker.seq,
            clock=state.tracker.clock,
            received=state.received,
            finished=state.finished,
            agents={sensor: self.liveness.versions.get(sensor, ()) for sensor in self.agents},
            away=tuple(sorted(state.away)),
            heard=state.heard,
            levels={name: level for name, (_, level) in state.tracker.meters.items()},
            refused=self.admission.refused,
            cut_off=bool(state.sources and len(state.sources.lost().intersection(self.agents)) > len(self.agents) / 2),
        )

    def _add(self, event: Event) -> None:
        self.pending += self.tracker.handle(event)
        self.state.heard[event.sensor] = event.time

    def _start(self, at: float) -> None:
        """A journal's first entry names its model."""
        if not self.state.tracker.seq:
            self.pending += self.tracker.note(at, ModelChange(version=self.tracker.version))

    def _now(self) -> float:
        """The wall's time, once any stretch in which we were not listening, and any step, is in the journal."""
        wall, elapsed, clock = self._clock.wall(), self._clock.elapsed(), self.state.tracker.clock
        # Across a restart only a step back shows. One forward can't be told from a longer downtime.
        due = max(wall, clock or EARLIEST_DATE) if self._offset is None else elapsed + self._offset
        now = wall if wall > EARLIEST_DATE else due
        self._start(due)
        if clock is not None and (self.interrupted or due - clock > DOWNTIME_SECONDS):
            self.pending += self.tracker.note(due, Downtime(since=clock))
            self.liveness.listening.start()
        if abs(now - due) >= STEP_SECONDS:
            log.warning("site %s: the clock has stepped by %+.0f s", self.id, now - due)
            self.pending += self.tracker.step_clock(due, now - due)
            self.state.heard = {sensor: at + now - due for sensor, at in self.state.heard.items()}
        self.interrupted, self._offset = False, now - elapsed
        return now

    def announce(self, bus: Bus, steps: Sequence[Step]) -> None:
        """Committed steps. With none, this is the clock's tick."""
        self._send_orders(bus, _orders(steps))
        self._send_steps(bus, steps)

    def catch_up(self, bus: Bus, store: Store, after: int, *, give_up: bool) -> None:
        """Send what follows `after` again, with the earlier orders that the agents need to rebuild those routes.

        To `give_up` is to answer all of them in the agents' place, and to route round the agent that was waited for.
        """
        with store.reading() as connection:
            steps = journal.steps(connection, self.id, after=after, limit=CATCH_UP_STEPS)
            orders = _orders(steps)
            origins = {order.origin for order in orders if order.origin <= after}
            if origins:
                earlier = _orders(journal.steps(connection, self.id, after=min(origins) - 1, until=after))
                orders[:0] = [order for order in earlier if order.origin in origins or order.seq in origins]

        if give_up and steps and steps[0].order:
            self.liveness.suspend(steps[0].order.sensor)
        self._send_orders(bus, orders, give_up)
        self._send_steps(bus, steps)

    def _send_steps(self, bus: Bus, steps: Sequence[Step]) -> None:
        tracker = self.state.tracker
        batch = Steps.model_construct(run=self.run, steps=tuple(steps), head=tracker.seq, clock=tracker.clock)
        bus.publish(topics.steps(self.id), batch)

    def _send_orders(self, bus: Bus, orders: Iterable[Order], give_up: bool = False) -> None:
        site, run = self.id, self.run
        theirs: defaultdict[str, list[Order]] = defaultdict(list)
        verdicts: defaultdict[str, list[Verdict]] = defaultdict(list)
        handovers: defaultdict[tuple[str, str], list[Handover]] = defaultdict(list)
        for order in orders:
            if not give_up and order.sensor not in self.state.away:
                theirs[order.sensor].append(order)
                continue
            for answer in stand_in(order):
                if isinstance(answer, Verdict):
                    verdicts[order.sensor].append(answer)
                else:
                    handovers[order.sensor, answer.to].append(answer)
        for sensor, batch in theirs.items():
            bus.publish(topics.orders(site, sensor), Orders.model_construct(run=run, orders=tuple(batch)))
        for sensor, blind in verdicts.items():
            bus.publish(topics.answers(site, sensor), Answers(run=run, verdicts=tuple(blind)))
        for (sensor, to), onward in handovers.items():
            bus.publish(topics.handovers(site, sensor, to), Handovers(run=run, handovers=tuple(onward)))


def _orders(steps: Iterable[Step]) -> list[Order]:
    return [step.order for step in steps if step.order]
