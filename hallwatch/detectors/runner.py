"""Runs a set of detectors over readings. Training and the monitor share it, so both see a home in the same way."""

import logging
from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from hallwatch.detectors.base import AnyDetector, Detector, Finding
from hallwatch.detectors.route import AbnormalRoute
from hallwatch.events import OFF, ON
from hallwatch.home.belief import Belief
from hallwatch.home.layout import Layout
from hallwatch.home.state import HomeState
from hallwatch.messages.aadp import Verdict
from hallwatch.units import DAY, MINUTE

FAILURE_SECONDS = DAY
"""A detector's failure stays an open alert until it has worked for this long."""

RETRY_SECONDS = 5 * MINUTE
"""A timer that failed is asked again after this long."""

MAX_DEADLINES = 100
"""A detector that has more than this many timers due at one moment is going round in circles."""

Found = tuple[str, Finding]
"""A finding, after the name of its detector."""

Hooks = list[tuple[str, Callable[..., Any]]]

log = logging.getLogger(__name__)


def failure(name: str, what: str, now: float) -> Finding:
    reason = (
        f"One of the checks on this home ({name}) {what}, so what it looks for may go unnoticed. "
        "The other checks go on."
    )
    return Finding("detector_failed", "system", "high", "", now, reason, lasts=FAILURE_SECONDS, context=name)


class DetectorRunner:
    """Hands each reading to the belief, and calls the hooks that each detector has. Findings gather in `found`.

    A detector that raises an exception starts afresh, and its failure is a finding. The others go on regardless.
    """

    def __init__(self, layout: Layout, scene: HomeState, detectors: Sequence[AnyDetector]) -> None:
        self.layout = layout
        self.scene = scene
        self.belief = Belief(layout, scene)
        self.detectors = {detector.name: detector for detector in detectors}
        self.found: list[Found] = []
        self._room_of = layout.room_of
        self._follows_routes = AbnormalRoute.name in self.detectors
        self._logged: set[str] = set()
        reading = self._hooks("on_reading")
        self._on_reading = {
            sensor: [(name, hook) for name, hook in reading if self.detectors[name].hears(sensor)]
            for sensor in layout.floorplan.sensors
        }
        self._on_quiet_end = self._hooks("on_quiet_end")
        self._on_verdict = self._hooks("on_verdict")
        self._deadlines = self._hooks("deadline")
        movement, move, minute = self._hooks("on_movement"), self._hooks("on_move"), self._hooks("on_minute")
        self._after = ((movement, movement + minute), (movement + move, movement + move + minute))

    def _hooks(self, hook: str) -> Hooks:
        return [
            (name, getattr(detector, hook))
            for name, detector in self.detectors.items()
            if getattr(type(detector), hook) is not getattr(Detector, hook)
        ]

    def _call(self, hooks: Hooks, *arguments: object) -> None:
        for name, hook in hooks:
            try:
                if finding := hook(*arguments):
                    self.found.append((name, finding))
            except Exception as error:
                self._fail(name, error)

    def _fail(self, name: str, error: Exception) -> None:
        detector = self.detectors[name]
        if detector.samples is not None:  # Nobody would hear of it in training.
            raise error
        if name not in self._logged:
            self._logged.add(name)
            log.error("the detector %s failed", name, exc_info=error)
        detector.state = detector.state_type()
        self.found.append(("", failure(name, f"has failed with {type(error).__name__}", self.scene.now)))

    def read(self, time: float, sensor: str, state: str) -> None:
        scene, belief = self.scene, self.belief
        scene.now = time
        if hooks := self._on_reading.get(sensor):
            self._call(hooks, sensor, state)
        if state == OFF and not scene.faulty and sensor in self._room_of:
            belief.release(time, sensor)
        elif state != ON or sensor not in self._room_of:
            belief.read(time, sensor, state)
        elif not scene.faulty or belief.is_heard(time, sensor):
            quiet, moves = time - scene.moved, sensor != scene.sensor
            if quiet >= MINUTE:
                self._call(self._on_quiet_end, sensor)
            belief.activate(time, sensor)
            for name, hook in self._after[moves][quiet > time % MINUTE]:  # As `_call`, which is too dear here.
                try:
                    if finding := hook():
                        self.found.append((name, finding))
                except Exception as error:
                    self._fail(name, error)

    def judge(self, verdict: Verdict) -> None:
        if self._follows_routes:
            self.belief.follow(verdict)
        if verdict.decides:
            self._call(self._on_verdict, verdict)

    def is_over(self, name: str, finding: Finding) -> bool:
        """An alert whose detector has failed stays open."""
        try:
            return name not in self.detectors or self.detectors[name].is_over(finding)
        except Exception as error:
            self._fail(name, error)
            return False

    def expire(self, time: float) -> float:
        """Fire the timers that are due at `time`, and return the next deadline."""
        self.scene.now = time
        soonest = inf
        if self.scene.faulty:
            self.belief.trust.recover()
            soonest = self.belief.trust.recovers()
        for name, deadline in self._deadlines:
            try:
                if (due := deadline()) <= time:
                    due = self._fire(self.detectors[name], time)
            except Exception as error:
                self._fail(name, error)
                due = time + RETRY_SECONDS
            if due < soonest:
                soonest = due
        return soonest

    def _fire(self, detector: AnyDetector, time: float) -> float:
        for _ in range(MAX_DEADLINES):
            if finding := detector.on_deadline():
                self.found.append((detector.name, finding))
            if (due := detector.deadline()) > time:
                return due
        raise RuntimeError("its deadline never moves on")
