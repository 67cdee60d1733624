"""One site inside the monitor: its state machine, and what that has produced but not yet stored."""

import logging
from collections.abc import Callable, Collection
from datetime import UTC, datetime

from pydantic import BaseModel
from sqlalchemy.exc import SQLAlchemyError

from hallwatch.activity.recogniser import WARM_UP_EVENTS, Recogniser
from hallwatch.alerts.monitor import Monitor
from hallwatch.events import Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.messages.aadp import Step, Verdict
from hallwatch.messages.activity_verdict import present
from hallwatch.messages.alert import Alert
from hallwatch.messages.controls import ClockStep, Late, ModelChange
from hallwatch.messages.question import Question
from hallwatch.model import Model
from services.bus.payloads import CurrentActivity
from services.monitor.daily_summaries import DailySummaries
from services.monitor.rebuilding import rebuild
from services.monitor.sequencer import Sequencer
from services.runtime.clock import Clock, Timer
from services.runtime.health import SILENT_SECONDS
from services.store import checkpoints, journal, observations, sites
from services.store.checkpoints import Checkpoint
from services.store.database import Store
from services.store.sites import Site

log = logging.getLogger(__name__)

SNAPSHOT_STEPS = 2000
SNAPSHOT_SECONDS = 120.0
"""A restart judges again whatever came after the last snapshot; these keep that to one catch-up."""


class SiteMonitor:
    """Picks up from the site's last snapshot. `complain` is told of a step that could not be judged."""

    def __init__(self, site: Site, store: Store, clock: Clock, complain: Callable[[Exception], None]) -> None:
        self.id, self.run, self.live = site.id, site.run, site.live
        self._store, self._complain = store, complain
        with store.reading() as connection:
            saved = checkpoints.load(connection, site.id, "monitor")
            first = [] if saved else journal.steps(connection, site.id, limit=1)
            self._last_verdict = observations.last_verdict(connection, site.id)
            self._activity = observations.last_activity(connection, site.id)
        self.sequencer = Sequencer(saved.seq if saved else 0)
        self.alerts: list[Alert] = []
        self.verdicts: list[tuple[str, int, float, bool, str]] = []
        self.activities: list[tuple[str, float, str]] = []
        self.model: Model | None = None
        self.engine: Monitor | None = None
        self.clock: float | None = None
        self.summaries = DailySummaries(store, site.id, site.run)
        self.retained: dict[str, BaseModel] = {}
        """What was last published on each retained topic."""
        self.current = Timer(clock, SILENT_SECONDS)
        """Started whenever it has judged all that there is, up to a new time."""
        self._version = ""
        self._alarms: Collection[str] = ()
        self._reached: float | None = None
        self._recogniser: Recogniser | None = None
        self._snapshot = self.sequencer.seq, saved.version if saved else ""
        self._snapshot_age = Timer(clock, SNAPSHOT_SECONDS, started=True)
        if saved or (first and first[0].seq > 1):
            self._recover(saved.version if saved else site.model or "", saved.body if saved else "")

    def _recover(self, version: str, snapshot: str) -> None:
        model = self._load(version)
        try:
            self._adopt(version, snapshot, model)
        except SQLAlchemyError:
            raise
        except Exception as error:  # Whatever is wrong with the snapshot, the journal is the truth.
            log.error("site %s: the monitor's snapshot is rebuilt from the journal: %s", self.id, error)
            with self._store.reading() as connection:
                head, ingest = journal.head(connection, self.id), checkpoints.load(connection, self.id, "ingest")
                model = self._load(version := ingest.version if ingest else version)
                engine, self.alerts = rebuild(connection, self.id, model, head)
            self.engine, self.sequencer, self._snapshot = None, Sequencer(head), (0, "")
            self._adopt(version, engine.snapshot(), model)

    def judge(self, most: int, *, adopting: bool) -> bool:
        """Judge up to `most` of the steps whose verdicts are at hand. Returns whether more are ready.

        A change of model takes as long as dozens of steps. It needs `adopting`, and nothing more is done after it.
        """
        sequencer, last = self.sequencer, self.sequencer.seq + most
        while ready := sequencer.peek() or (sequencer.overtake(self._alarms, self._last_verdict) and sequencer.peek()):
            step, verdict = ready
            change = step.control if isinstance(step.control, ModelChange) else None
            if step.seq > last or (change and not adopting):
                return True
            model = self._load(change.version) if change else None  # If the store fails, this step is tried again.
            if isinstance(step.control, ClockStep) and step.control.by < 0:
                self._forget_the_future(step.time)
            last = step.seq if change else last
            if change and model and self.engine is None:
                self._adopt(change.version, model=model)
                change = None
            try:
                self._judge(step, verdict)
            except Exception as error:  # Being stuck on one step for ever would leave the site unwatched.
                self._complain(error)
            sequencer.move_on()
            if change:
                self._adopt(change.version, model=model)
        if self.engine and not sequencer.behind and sequencer.clock is not None:
            if sequencer.clock != self._reached:
                self.current.start()
            self.clock = self._reached = sequencer.clock
            self.alerts += self.engine.advance(sequencer.clock)
        return False

    def _judge(self, step: Step, verdict: Verdict | None) -> None:
        assert self.engine, "a journal starts with a model"
        self.clock = step.control.received if isinstance(step.control, Late) else step.time
        self.alerts += self.engine.handle(step, verdict)
        if verdict and verdict.decides and step.seq > self._last_verdict:
            body = present(verdict, self.id).model_dump_json()
            self.verdicts.append((self.id, step.seq, verdict.time, verdict.abnormal, body))
        if step.sensor and not step.control and self._recogniser:
            name = self._recogniser.observe(Event(step.time, step.sensor, step.state))
            if name and (self._activity is None or (name != self._activity[1] and step.time > self._activity[0])):
                self._activity = step.time, name
                self.activities.append((self.id, step.time, name))

    def _forget_the_future(self, now: float) -> None:
        """Or nothing more would be summarised or recognised until the clock was there again."""
        assert self.model
        today = datetime.fromtimestamp(now, self.model.floorplan.zone).date()
        with self._store.writing(derived=True) as connection:
            observations.forget_after(connection, self.id, now, today)
        self.summaries = DailySummaries(self._store, self.id, self.run)
        self.activities = [row for row in self.activities if row[1] <= now]
        self._activity = None
        self._recogniser = self._new_recogniser(self.model)

    def _new_recogniser(self, model: Model) -> Recogniser | None:
        return Recogniser(model.activity, model.floorplan, compact=self.live) if model.activity else None

    def _load(self, version: str) -> Model:
        with self._store.reading() as connection:
            model = sites.model(connection, self.id, version)
        model.trajectory.tables.clear()  # Only the agents use them.
        return model

    def _adopt(self, version: str, snapshot: str | None = None, model: Model | None = None) -> None:
        self.model = model = model or self._load(version)
        self._version = version
        self._alarms = frozenset(model.floorplan.showing(Evidence.ALARM)) if self.live else ()
        if self.engine:
            self.engine.adopt(model)
        else:
            self.engine = Monitor(model, self.id, snapshot)
        self._recogniser = self._new_recogniser(model)
        if self._recogniser and self.sequencer.seq:
            with self._store.reading() as connection:
                recent = journal.latest_events(connection, self.id, WARM_UP_EVENTS, until=self.sequencer.seq)
            self._recogniser.warm_up(recent)

    @property
    def questions(self) -> list[Question]:
        """The engine's own list: empty it once they are stored."""
        return self.engine.questions if self.engine else []

    @property
    def is_urgent(self) -> bool:
        return bool(self.alerts or self.questions)

    def activity(self) -> CurrentActivity | None:
        if self._activity is None:
            return None
        since, name = self._activity
        return CurrentActivity(activity=name, since=datetime.fromtimestamp(since, UTC).isoformat())

    def snapshot_is_due(self, *, closing: bool = False) -> bool:
        seq, version = self._snapshot
        steps = self.sequencer.seq - seq
        old = closing or steps >= SNAPSHOT_STEPS or self._snapshot_age.due
        return steps > 0 and (old or version != self._version)

    def checkpoint(self) -> Checkpoint:
        assert self.engine
        return Checkpoint(self.id, "monitor", self.sequencer.seq, self._version, self.engine.snapshot())

    def snapshot_stored(self) -> None:
        self._snapshot = self.sequencer.seq, self._version
        self._snapshot_age.start()
