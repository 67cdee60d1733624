"""A cooker or a tap is left on: for long with nobody in its room, or for longer than any meal or shower takes."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.events import OFF, ON
from hallwatch.floorplan.kinds import Evidence, SensorKind
from hallwatch.floorplan.readings import METERS
from hallwatch.home.state import EMPTY
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration, sensor_place


class Patience(NamedTuple):
    kind: str
    what: str
    unattended: float
    """Seconds with nobody seen in its room."""
    longest: float


COOKER = Patience("cooker_left_on", "The cooker has been on", HOUR, 3 * HOUR)
WATER = Patience("tap_left_on", "Water has been running", 25 * MINUTE, HOUR)
"""A bath fills in a quarter of an hour."""

BLINK_SECONDS = 10.0
"""What goes off again this soon was never running: it may be a motion sensor that is named after the stove."""

AWAY_SECONDS = 10 * MINUTE
"""In a home that is marked away. Long enough for somebody who waters the plants."""


@dataclass(slots=True)
class Run:
    since: float
    attended: float
    paused: float | None = None
    """When it went off, while that may only be a thermostat's doing."""
    reported: bool = False


@dataclass(slots=True)
class Runs:
    runs: dict[str, Run] = field(default_factory=dict)
    ends: dict[str, bool] = field(default_factory=dict)
    """Whether each sensor says `OFF`. One that only ever says `ON` can't be seen to be left on."""


class LeftOn(Detector[Learned, Runs]):
    name = "left_on"
    needs = Evidence.RUNNING
    state_type = Runs

    def prepare(self) -> None:
        plan = self.layout.floorplan
        running = plan.showing(self.needs)
        self._kinds: dict[str, SensorKind] = {name: plan.sensors[name].kind or "other" for name in running}
        self.state.runs = {name: run for name, run in self.state.runs.items() if name in self._kinds}
        self._rooms = {name: plan.sensors[name].room for name in plan.movement_sensors()}

    def on_reading(self, sensor: str, state: str) -> Finding | None:
        runs, now = self.state.runs, self.scene.now
        if runs and state == ON and sensor in self._rooms:
            for name, run in runs.items():
                if self._rooms[sensor] == self._rooms.get(name, self._rooms[sensor]):
                    run.attended = now
        if sensor not in self._kinds:
            return None
        if state == OFF:
            self.state.ends[sensor] = True
            if sensor in runs and now - runs[sensor].since < BLINK_SECONDS:
                del runs[sensor]
            elif sensor in runs:
                runs[sensor].paused = now
        elif sensor in runs and runs[sensor].paused is None:
            self.state.ends.setdefault(sensor, False)
        elif state == ON or sensor not in runs:
            runs[sensor] = Run(now, now)
        else:
            runs[sensor].paused = None
            if self._due(sensor) <= now:  # It may be off again before the timers are next looked at.
                return self._report(sensor)
        return None

    def _patience(self, sensor: str) -> Patience:
        limits, is_cooker = self.layout.floorplan.limits, self._kinds[sensor] == "cooker"
        usual, minutes = (COOKER, limits.max_cooker_minutes) if is_cooker else (WATER, limits.max_water_minutes)
        return usual._replace(unattended=inf, longest=minutes * MINUTE) if minutes else usual

    def _due(self, sensor: str) -> float:
        run, patience = self.state.runs[sensor], self._patience(sensor)
        if run.paused is not None:
            return run.paused + METERS[self._kinds[sensor]].pause
        if run.reported or not self.state.ends.get(sensor, True):
            return inf
        longest = min(patience.longest, AWAY_SECONDS) if self.scene.mode in EMPTY else patience.longest
        return min(run.attended + patience.unattended, run.since + longest)

    def deadline(self) -> float:
        return min(map(self._due, self.state.runs), default=inf)

    def on_deadline(self) -> Finding | None:
        sensor = min(self.state.runs, key=self._due)
        if self.state.runs[sensor].paused is None:
            return self._report(sensor)
        del self.state.runs[sensor]
        return None

    def _report(self, sensor: str) -> Finding:
        run, patience, now = self.state.runs[sensor], self._patience(sensor), self.scene.now
        run.reported = True
        reason = f"{patience.what} {sensor_place(sensor, self.layout.floorplan)} for {duration(now - run.since)}."
        if now - run.attended >= patience.unattended:
            reason += f" Nobody has been seen there for {duration(now - run.attended)}."
        return Finding(patience.kind, "care", "high", sensor, run.since, reason, context=sensor, unmutable=True)

    def is_over(self, finding: Finding) -> bool:
        run = self.state.runs.get(finding.sensor)
        return run is None or run.since != finding.since
