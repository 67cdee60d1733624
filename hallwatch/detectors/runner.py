"""Runs a set of detectors over readings. Training and the monitor share it, so both see a home in the same way."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from hallwatch.detectors.base import AnyDetector, Detector, Finding
from hallwatch.events import OFF, ON
from hallwatch.home.layout import Layout
from hallwatch.home.rhythm import LocalClock
from hallwatch.home.state import LONG_AGO, HomeState
from hallwatch.messages.aadp import Verdict
from hallwatch.units import MINUTE

CONFIRM_SECONDS = 5 * MINUTE
CONFIRM_REPEATS = 4
"""A draught or the sun sets off one sensor now and then. Two sensors this close, or one this often, is somebody."""

HELD_SECONDS = 4 * MINUTE
"""Longer than a motion sensor stays on for a single movement."""

Found = tuple[str, Finding]
"""A finding, after the name of its detector."""


class DetectorRunner:
    """Keeps the scene up to date, and calls the hooks that each detector has. Findings gather in `found`."""

    def __init__(self, layout: Layout, scene: HomeState, detectors: Sequence[AnyDetector]) -> None:
        self.layout = layout
        self.scene = scene
        self.detectors = {detector.name: detector for detector in detectors}
        self.found: list[Found] = []
        self._clock = LocalClock(layout)
        self._room_of = layout.room_of
        self._handled = layout.contacts | layout.exits
        self._telling = layout.outer_doors | layout.presence
        scene.closing |= dict.fromkeys([*layout.habits.closing, *sorted(layout.presence)], True)
        self._on_reading = self._hooks("on_reading")
        self._on_quiet_end = self._hooks("on_quiet_end")
        self._on_verdict = self._hooks("on_verdict")
        self._deadlines = self._hooks("deadline")
        movement, move, minute = self._hooks("on_movement"), self._hooks("on_move"), self._hooks("on_minute")
        self._after = ((movement, movement + minute), (movement + move, movement + move + minute))

    def _hooks(self, hook: str) -> list[tuple[str, Callable[..., Any]]]:
        return [
            (name, getattr(detector, hook))
            for name, detector in self.detectors.items()
            if getattr(type(detector), hook) is not getattr(Detector, hook)
        ]

    def start(self, time: float) -> None:
        """Start the clock: silence counts from here."""
        self.scene.now = self.scene.moved = time
        self.scene.hour = self._clock.hour(time)

    def read(self, time: float, sensor: str, state: str) -> None:
        scene = self.scene
        scene.now = time
        for name, hook in self._on_reading:
            if finding := hook(sensor, state):
                self.found.append((name, finding))
        if sensor not in self._room_of:
            return
        if state == ON:
            refire = time - scene.fired.get(sensor, LONG_AGO)
            scene.fired[sensor] = time
            if sensor in scene.closing:
                scene.lit[sensor] = time
            if not scene.faulty or scene.faulty.get(sensor) != "chattering":
                self._move(time, sensor, refire)
        elif state == OFF:
            scene.closing[sensor] = True
            lit = scene.lit.pop(sensor, None)
            if sensor in self._telling or (lit is not None and time - lit > HELD_SECONDS):
                self._release(time, sensor)

    def _release(self, time: float, sensor: str) -> None:
        """What an `OFF` tells: a door was shut, a long movement has ended, or a room is empty."""
        scene, layout = self.scene, self.layout
        if sensor in scene.faulty:
            return
        if sensor in layout.motion:
            scene.stirred = time
        elif sensor in layout.outer_doors and time - scene.moved < HELD_SECONDS:
            scene.door, scene.door_used, scene.since_door = sensor, time, 0
        elif sensor in layout.presence and sensor == scene.sensor:
            for other in sorted(layout.presence.intersection(scene.lit).difference(scene.faulty)):
                scene.sensor, scene.room = other, layout.room_of[other]

    def _move(self, time: float, sensor: str, refire: float) -> None:
        scene = self.scene
        quiet = time - scene.moved
        if quiet >= MINUTE:
            for name, hook in self._on_quiet_end:
                if finding := hook(sensor):
                    self.found.append((name, finding))
        moves = sensor != scene.sensor
        scene.repeats = 1 if moves else scene.repeats + 1
        if (moves and quiet < CONFIRM_SECONDS and scene.sensor) or scene.repeats >= CONFIRM_REPEATS:
            scene.confirmed = time
        scene.quiet, scene.moved, scene.refire, scene.hour = quiet, time, refire, self._clock.hour(time)
        scene.previous, scene.sensor, scene.room = scene.sensor, sensor, self._room_of[sensor]
        scene.since_door += 1
        if sensor in self._handled:
            self._handle(time, sensor)
        for name, hook in self._after[moves][quiet > time % MINUTE]:
            if finding := hook():
                self.found.append((name, finding))

    def _handle(self, time: float, sensor: str) -> None:
        scene, layout = self.scene, self.layout
        if sensor in layout.contacts:
            scene.handled = time
        if sensor in layout.exits:
            scene.door, scene.door_used, scene.since_door = sensor, time, 0
        if sensor in layout.outer_doors:
            scene.confirmed = time

    def judge(self, verdict: Verdict) -> None:
        for name, hook in self._on_verdict:
            if finding := hook(verdict):
                self.found.append((name, finding))

    def expire(self, time: float) -> float:
        """Fire the timers that are due at `time`, and return the next deadline."""
        self.scene.now = time
        soonest = inf
        for name, deadline in self._deadlines:
            while (due := deadline()) <= time:
                if finding := self.detectors[name].on_deadline():
                    self.found.append((name, finding))
            if due < soonest:
                soonest = due
        return soonest
