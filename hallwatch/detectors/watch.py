"""Runs a set of detectors over readings. Training and the monitor share it, so both see a home in the same way."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any

from hallwatch.detectors.base import AnyDetector, Detector, Finding
from hallwatch.detectors.layout import Layout
from hallwatch.detectors.scene import MINUTE, LocalClock, Scene
from hallwatch.events import ON
from hallwatch.messages.aadp import Verdict

Found = tuple[str, Finding]
"""A finding, after the name of its detector."""


class Watch:
    """Keeps the scene up to date, and calls the hooks that each detector has. Findings gather in `found`."""

    def __init__(self, layout: Layout, scene: Scene, detectors: Sequence[AnyDetector]) -> None:
        self.layout = layout
        self.scene = scene
        self.detectors = {detector.name: detector for detector in detectors}
        self.found: list[Found] = []
        self._clock = LocalClock(layout)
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
        if state == ON and sensor in self.layout.room_of and sensor not in scene.faulty:
            self._move(time, sensor)

    def _move(self, time: float, sensor: str) -> None:
        scene = self.scene
        quiet = time - scene.moved
        if quiet >= MINUTE:
            for name, hook in self._on_quiet_end:
                if finding := hook(sensor):
                    self.found.append((name, finding))
        hooks = self._after[sensor != scene.sensor][quiet > time % MINUTE]
        scene.quiet, scene.moved, scene.hour = quiet, time, self._clock.hour(time)
        scene.previous, scene.sensor, scene.room = scene.sensor, sensor, self.layout.room_of[sensor]
        if sensor in self.layout.outer_doors:
            scene.door, scene.door_used, scene.since_door = sensor, time, 0
        else:
            scene.since_door += 1
        for name, hook in hooks:
            if finding := hook():
                self.found.append((name, finding))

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
            soonest = min(soonest, due)
        return soonest
