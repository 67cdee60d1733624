"""The state machine that turns a site's steps and verdicts into alerts."""

import logging
from copy import copy
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from hallwatch.alerts.blindness import (
    BRIEF_SECONDS,
    clock_finding,
    downtime_finding,
    is_long,
    note_outages,
    set_availability,
)
from hallwatch.alerts.evidence import gather_evidence
from hallwatch.alerts.household import (
    allow,
    drill_finding,
    end_mode,
    is_muted,
    next_mode_change,
    notice_return,
    set_mode,
)
from hallwatch.alerts.ledger import Case, Ledger
from hallwatch.alerts.renaming import follow_renames
from hallwatch.alerts.situation import Situation, describe_situation
from hallwatch.alerts.snapshot import Memory, dump_memory, load_memory, shifted
from hallwatch.detectors import own
from hallwatch.detectors.base import AnyDetector, Learned
from hallwatch.detectors.catalogue import DETECTORS, for_devices
from hallwatch.detectors.check_in import CheckIn
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.runner import DetectorRunner
from hallwatch.events import OFF
from hallwatch.home.layout import Layout
from hallwatch.home.rhythm import LocalClock
from hallwatch.home.state import EMPTY
from hallwatch.home.whereabouts import Whereabouts, whereabouts
from hallwatch.messages.aadp import Step, Verdict
from hallwatch.messages.alert import Alert
from hallwatch.messages.controls import Answer, Availability, ClockStep, Control, Downtime, Drill, Feedback, Late, Mode
from hallwatch.messages.question import Question
from hallwatch.units import DAY, MINUTE

if TYPE_CHECKING:
    from hallwatch.model import Model

HORIZON_SECONDS = 2 * MINUTE
"""No learned timer is shorter, so deadlines are worked out this long after a reading rather than at every one."""

log = logging.getLogger(__name__)


class Monitor:
    """Watches one site. Its alerts depend on the steps, the verdicts and the model, and on nothing else."""

    def __init__(self, model: "Model", site: str, snapshot: str | None = None) -> None:
        self._site = site
        self.questions: list[Question] = []
        """Each step of each check-in is added here, for whoever passes them on to take away."""
        self._load(model, snapshot)

    def _load(self, model: "Model", snapshot: str | None) -> None:
        self._memory = Memory() if snapshot is None else load_memory(snapshot)
        self._scene = self._memory.scene
        self._ledger = Ledger(self._site, self._memory.cases)
        self._advanced = self._scene.now
        self._configure(model)

    def _configure(self, model: "Model") -> None:
        self._model, self._own = model, model.detectors.own
        layout = Layout(model.floorplan, model.detectors.habits)
        limits = for_devices(model.floorplan) | model.detectors.limits
        detectors = [self._start(name, learned, layout) for name, learned in limits.items()]
        self._run(layout, detectors)
        self._horizon = min([HORIZON_SECONDS, *layout.hard_limits()])

    def _run(self, layout: Layout, detectors: list[AnyDetector]) -> None:
        self._runner = DetectorRunner(layout, self._scene, detectors)
        self._check_in = next((detector for detector in detectors if isinstance(detector, CheckIn)), None)
        if self._check_in:
            self._check_in.site, self._check_in.questions = self._site, self.questions

    def fork(self) -> "Monitor":
        """Another that carries on from here, as one made from a snapshot would, with the tables that are built."""
        detectors = self._runner.detectors
        if any(type(one) is not DETECTORS.get(name) for name, one in detectors.items()):  # Own ones, and stand-ins.
            return Monitor(self._model, self._site, self.snapshot())
        other, memory = copy(self), load_memory(self.snapshot())
        other.questions, other._memory, other._scene = [], memory, memory.scene
        other._ledger = Ledger(self._site, memory.cases)
        other._run(self._runner.layout, [one.fork(memory.scene, memory.states[one.name]) for one in detectors.values()])
        return other

    def _start(self, name: str, learned: Learned, layout: Layout) -> AnyDetector:
        given = layout, self._scene, learned, self._memory.states.get(name)
        if name not in DETECTORS:
            return own.start(name, self._model.detectors.given, *given)
        kind: type[AnyDetector] = CheckIn if name == CheckIn.name and layout.floorplan.check_in else DETECTORS[name]
        try:
            return kind(*given)
        except Exception as error:
            log.exception("the detector %s can't run", name)
            return own.stand_in(name, f"can't be started, with {type(error).__name__}")(*given)

    def adopt(self, model: "Model") -> None:
        """Change to another model. Running timers, open alerts, the mode and feedback are kept."""
        self._keep_states()
        follow_renames(self._memory, self._runner.layout.floorplan, model.floorplan)
        self._configure(model)
        sensors = model.floorplan.sensors
        self._scene.faulty = {name: why for name, why in self._scene.faulty.items() if name in sensors}
        self._scene.doubted = [name for name in self._scene.doubted if name in sensors]
        self._memory.outages = [out for out in self._memory.outages if out.part == "bridge" or out.name in sensors]
        note_outages(self._memory.outages, self._runner.belief)

    def snapshot(self) -> str:
        """JSON from which a new monitor carries on exactly as this one would."""
        self._keep_states()
        for name in self._own:
            self._memory.states[name] = own.plain_state(self._memory.states[name])
        return dump_memory(self._memory)

    def _keep_states(self) -> None:
        self._memory.states = {name: detector.state for name, detector in self._runner.detectors.items()}

    def handle(self, step: Step, verdict: Verdict | None = None) -> list[Alert]:
        """The alerts that open or change up to and at this step. `verdict` answers the step's order, if it has one.

        An agent's clock tick is passed over: it may date from a downtime that the next step has yet to announce.
        """
        _, time, sensor, state, _, _, control = step
        if control is not None:
            return self._take_control(step, control)
        if not sensor:
            return []
        memory, runner = self._memory, self._runner
        if memory.wake is None or memory.wake <= time:
            self._catch_up(time, time)
        runner.read(time, sensor, state)
        if (memory.wake or inf) > time + self._horizon:
            memory.wake = time + self._horizon
        if verdict is not None:
            memory.verdict = verdict
            runner.judge(verdict)
        if runner.found or (memory.cases.running and any(map(self._is_over, memory.cases.running))):
            self._settle()
        return self._changes() if self._ledger.changes else []

    def _catch_up(self, time: float, watched_until: float) -> None:
        if self._memory.wake is None:
            self._runner.belief.start(time)
            self._memory.wake = time + self._horizon
        self._run_timers(watched_until)

    def _take_control(self, step: Step, control: Control) -> list[Alert]:
        time, before = step.time, []
        if isinstance(control, ClockStep):
            before = self.advance(time - control.by)
            self._load(self._model, shifted(self.snapshot(), control.by))
        elif isinstance(control, Late):
            before, time = self.advance(control.received), control.received
            if step.time > self._scene.moved or step.state == OFF:  # Or a door that was shut would stay open.
                self._runner.read(max(step.time, self._scene.moved), step.sensor, step.state)
        memory = self._memory
        self._catch_up(time, control.since if isinstance(control, Downtime) and is_long(control, time) else time)
        self._scene.now = memory.wake = time
        self._obey(control)
        self._settle()
        self._run_timers(time)
        memory.wake = min(memory.wake, time + self._horizon)
        return before + self._changes()

    def advance(self, time: float) -> list[Alert]:
        """The alerts whose timers run out by `time`. Until the first step the clock has not started."""
        self._run_timers(time)
        self._advanced = time
        return self._changes()

    @property
    def wake(self) -> float:
        """No timer runs out before this."""
        return inf if self._memory.wake is None else self._memory.wake

    def _changes(self) -> list[Alert]:
        changes, self._ledger.changes = self._ledger.changes, []
        return changes

    def _run_timers(self, until: float) -> None:
        memory, scene = self._memory, self._scene
        while memory.wake is not None and (now := memory.wake) <= until:
            scene.now = now
            if scene.mode_until is not None and scene.mode_until <= now:
                end_mode(self._runner.belief)
            if scene.mode in EMPTY and (returned := notice_return(self._runner.belief)):
                self._runner.found.append(("", returned))
            wake = min(self._runner.expire(now), next_mode_change(scene), now + DAY)
            for outage in memory.outages:
                due = outage.due(scene)
                if not outage.reported and due <= now:
                    outage.reported = True
                    self._runner.found.append(("", outage.finding()))
                wake = min(wake, inf if outage.reported else due)
            memory.wake = wake
            if self._runner.found or memory.cases.running:
                self._settle()

    def _settle(self) -> None:
        """End the cases that are over, and report what has been found."""
        memory, scene, found = self._memory, self._scene, self._runner.found
        for case in [case for case in memory.cases.running if self._is_over(case)]:
            self._ledger.end(case, scene.now)
            if case.normal:
                allow(case, scene)
            if case.detector == NoMovement.name and case.finding.stays:
                self._runner.belief.trust.explain(case.finding.sensor, case.finding.since)
        for detector, made in found:
            finding = own.vetted(detector, made, scene.now) if detector in self._own else made
            if not is_muted(finding, scene.mode):
                moved = scene.resident.seen if self._runner.layout.floorplan.pets else scene.resident.settled
                self._ledger.report(detector, finding, scene.now, moved, gather_evidence(finding, memory))
        found.clear()
        for case in list(memory.cases.running):
            may_remind = case.finding.unmutable or not scene.is_paused()
            if may_remind and case.remind is not None and case.remind <= scene.now:
                self._ledger.remind(case, scene.now)
            memory.wake = min(memory.wake or inf, case.ends, (case.remind or inf) if may_remind else inf)

    def _is_over(self, case: Case) -> bool:
        if case.finding.needs_person:
            return case.alert is None or case.alert.status == "resolved"
        if self._scene.mode in EMPTY and is_muted(case.finding, "away"):
            return True
        if case.finding.lasts is not None:
            return case.ends <= self._scene.now
        if not case.detector:
            return all(outage.context != case.finding.context for outage in self._memory.outages)
        return self._runner.is_over(case.detector, case.finding)

    def _obey(self, control: Control) -> None:
        scene = self._scene
        match control:
            case Mode():
                set_mode(control, self._runner.belief)
            case Feedback():
                for case in self._ledger.behind(control.alert):
                    self._ledger.apply(case, control.action, scene.now, control.by)
                    if control.action == "normal":
                        case.normal = True
                        allow(case, scene)
            case Availability():
                set_availability(control, self._memory.outages, self._runner.belief)
            case Downtime() if is_long(control, scene.now):
                self._runner.belief.resume(control.since)
                self._runner.found.append(("", downtime_finding(control.since, scene.now)))
            case ClockStep() if abs(control.by) >= BRIEF_SECONDS:
                self._runner.found.append(("", clock_finding(control, scene.now)))
            case Drill():
                self._runner.found.append(("", drill_finding(control, scene.now)))
                if self._check_in:
                    self._check_in.drill()
            case Answer():
                self._runner.belief.answer(scene.now)
                if self._check_in:
                    self._check_in.answer()

    def whereabouts(self) -> Whereabouts:
        """As of the last step or clock tick, unrounded, and with every room."""
        layout, scene = self._runner.layout, replace(self._scene, now=max(self._scene.now, self._advanced))
        believed = whereabouts(scene, layout, LocalClock(layout).hour(scene.now))
        return believed._replace(rooms=dict.fromkeys(layout.sensors_of, 0.0) | believed.rooms)

    def situation(self) -> Situation:
        """How things stand, as of the last step or clock tick."""
        scene = replace(self._scene, now=max(self._scene.now, self._advanced))
        is_down = any(case.finding.stays and case.is_open() for case in self._memory.cases.running)
        return describe_situation(scene, self._runner.layout, is_down)
