"""The last 30 readings are unlike any in the home's history, by an isolation forest over f.standard.

Weakness: it knows how much each sensor fired, not what that means. It sees a burst of rarely used sensors, and is blind
to stillness. It also costs more for each reading than the other detectors together.
"""

from array import array
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from hallwatch.activity.features import WINDOW_EVENTS, Window, standard_width
from hallwatch.activity.forest import Forest
from hallwatch.activity.isolation import feature_vector, fit_isolation, outlier_score, score_many
from hallwatch.detectors.base import Detector, Finding, Learned, Sample
from hallwatch.detectors.calibration import Tail, peaks, tail_limit
from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import MAX_SENSORS, Floorplan, Name, Sensor
from hallwatch.units import DAY, MINUTE
from hallwatch.wording import duration

if TYPE_CHECKING:
    from hallwatch.detectors.history import History

STRIDE_EVENTS = 5
"""One window in this many is scored. Neighbouring windows share 29 of their 30 readings."""

MIN_WEEKS = 1.0
MIN_WINDOWS = 100
"""With less history than either, most of ordinary life would still be new."""

SCORES = Tail(limit=0.7, scale=0.012, floor=0.55)
"""An ordinary window scores about 0.45, and a week's oddest a little over 0.6."""

ALERT_SECONDS = 15 * MINUTE


class Isolation(Learned):
    forest: Forest | None = None
    sensors: dict[Name, Sensor] = Field({}, max_length=MAX_SENSORS)
    limit: float = Field(1.0, gt=0)

    @model_validator(mode="after")
    def _features_fit(self) -> Self:
        if self.forest and not (self.sensors and self.forest.width == standard_width(len(self.sensors))):
            raise ValueError("the forest and its list of sensors don't match")
        return self


@dataclass(slots=True)
class Readings:
    """Enough to rebuild the window."""

    count: int = 0
    recent: list[tuple[float, str]] = field(default_factory=list)
    heard: dict[str, float] = field(default_factory=dict)


class Outlier(Detector[Isolation, Readings]):
    name = "outlier"
    share = 0.1
    learned_type = Isolation
    state_type = Readings

    def prepare(self) -> None:
        plan = self.layout.floorplan
        self._window = Window(Floorplan(sensors=self.learned.sensors or plan.sensors, timezone=plan.timezone))
        state = self.state
        state.heard = {sensor: time for sensor, time in state.heard.items() if sensor in self._window.numbers}
        if state.count > len(state.recent):
            for sensor, time in state.heard.items():
                self._window.push(Event(time, sensor, ON))
        for time, sensor in state.recent:
            self._window.push(Event(time, sensor, ON))

    def on_reading(self, sensor: str, state: str) -> Finding | None:
        now, readings, forest = self.scene.now, self.state, self.learned.forest
        if forest is None or sensor in self.scene.faulty or not self._window.push(Event(now, sensor, state)):
            return None
        readings.count += 1
        readings.recent = [*readings.recent[-WINDOW_EVENTS - 1 :], (now, sensor)]
        readings.heard[sensor] = now
        if readings.count < WINDOW_EVENTS or readings.count % STRIDE_EVENTS:
            return None
        score = outlier_score(forest, feature_vector("standard", self._window.standard()))
        return self._finding(sensor, score) if score > self.limit("", self.learned.limit) else None

    def _finding(self, sensor: str, score: float) -> Finding:
        window = self.state.recent[-WINDOW_EVENTS:]
        since, sensors = window[0][0], Counter(name for _, name in window)
        reason = (
            f"An unusual mix of readings: {len(sensors)} sensors in {duration(self.scene.now - since)}, most often "
            f"{sensors.most_common(1)[0][0]}. It scores {score:.2f}; this home stays under {self.learned.limit:.2f}."
        )
        return Finding(self.name, "security", "medium", sensor, since, reason, "commotion", ALERT_SECONDS, value=score)

    @classmethod
    def learn(cls, history: "History", budget: float) -> Isolation:
        """The forest grows on every second day, and the rest set the limit: windows that it grew on score too low."""
        plan = history.layout.floorplan
        halves: tuple[dict[float, array[float]], ...] = ({}, {})
        for stretch in history.stretches:
            window = Window(plan)
            for event in stretch:
                if window.push(event) and window.seen >= WINDOW_EVENTS and window.seen % STRIDE_EVENTS == 0:
                    features = array("f", feature_vector("standard", window.standard()))
                    halves[int(event.time // DAY % 2)][event.time] = features
        if history.weeks < MIN_WEEKS or min(map(len, halves)) < MIN_WINDOWS:
            return Isolation()
        from hallwatch.activity.forest_export import export_isolation

        growing, judging = halves
        fitted = fit_isolation(list(growing.values()))
        scores = zip(judging, score_many(fitted, judging.values()), strict=True)
        highest = peaks(Sample(time, "", score) for time, score in scores)
        return Isolation(
            forest=export_isolation(fitted),
            sensors={name: Sensor(kind=sensor.kind, room=sensor.room) for name, sensor in plan.sensors.items()},
            limit=tail_limit(highest, history.weeks / 2, budget, SCORES),
        )
