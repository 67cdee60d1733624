"""A home that is too cold or too hot. The limits are from public health guidance, so nothing is learned.

Homes should be heated to 18 °C (UKHSA). Resistance to infection falls below 16, blood pressure rises below 12,
and two hours at 9 cool an old person's core. The WHO would keep rooms under 32 by day.

Many sleep in a bedroom under 16 °C by choice, so that limit applies only when no room is warmer. Each limit must be
passed for a while, so that an open window, or the sun on a sensor, rings nobody.
"""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from hallwatch.detectors.base import Detector, Finding, Learned
from hallwatch.events import measurement
from hallwatch.floorplan.kinds import Evidence
from hallwatch.home.state import EMPTY
from hallwatch.messages.alert import Severity
from hallwatch.units import HOUR, MINUTE
from hallwatch.wording import duration, sensor_place


class Limit(NamedTuple):
    kind: str
    celsius: float
    seconds: float
    severity: Severity
    everywhere: bool = False

    def excess(self, celsius: float) -> float:
        return celsius - self.celsius if self.kind == "too_hot" else self.celsius - celsius


CHILLY = Limit("too_cold", 16.0, 3 * HOUR, "medium", everywhere=True)
COLD = Limit("too_cold", 12.0, 30 * MINUTE, "high")
HOT = Limit("too_hot", 32.0, 30 * MINUTE, "high")

RECOVERY_DEGREES = 1.0
"""An alert lasts until its limit is cleared by this much, so that a room which hovers there rings once."""

FIRST_GUESS_CELSIUS = 24.0
"""A reading is in whichever of °C and °F puts it nearer to the last. Against this, a first one over 42 is in °F."""


@dataclass(slots=True)
class Temperatures:
    celsius: dict[str, float] = field(default_factory=dict)
    since: dict[str, float] = field(default_factory=dict)
    """When each limit that is passed was first passed."""
    reported: dict[str, float] = field(default_factory=dict)


class Temperature(Detector[Learned, Temperatures]):
    name = "temperature"
    needs = Evidence.TEMPERATURE
    state_type = Temperatures

    def prepare(self) -> None:
        plan, state = self.layout.floorplan, self.state
        least, most = plan.limits.min_celsius, plan.limits.max_celsius
        self._sensors = frozenset(plan.showing(self.needs))
        self._limits = {"chilly": CHILLY, "cold": COLD} if least is None else {"cold": COLD._replace(celsius=least)}
        self._limits["hot"] = HOT if most is None else HOT._replace(celsius=most)
        state.celsius = {name: celsius for name, celsius in state.celsius.items() if name in self._sensors}
        state.since = {name: time for name, time in state.since.items() if name in self._limits and state.celsius}
        state.reported = {name: time for name, time in state.reported.items() if name in state.since}

    def on_reading(self, sensor: str, state: str) -> None:
        if sensor not in self._sensors or (value := measurement(state)) is None:
            return
        known = self.state
        last = known.celsius.get(sensor, FIRST_GUESS_CELSIUS)
        known.celsius[sensor] = min(value, (value - 32) / 1.8, key=lambda celsius: abs(celsius - last))
        for name, limit in self._limits.items():
            if limit.excess(known.celsius[self._telling(limit)]) > -RECOVERY_DEGREES * (name in known.reported):
                known.since.setdefault(name, self.scene.now)
            else:
                known.since.pop(name, None)
                known.reported.pop(name, None)

    def _telling(self, limit: Limit) -> str:
        """The sensor that decides whether a limit is passed."""
        celsius = self.state.celsius
        return (min if limit.everywhere else max)(sorted(celsius), key=lambda name: limit.excess(celsius[name]))

    def _due(self, name: str) -> float:
        state = self.state
        return inf if name in state.reported else state.since[name] + self._limits[name].seconds

    def deadline(self) -> float:
        """An empty home may be as cold as it likes."""
        return inf if self.scene.mode in EMPTY else min(map(self._due, self.state.since), default=inf)

    def on_deadline(self) -> Finding:
        state, now = self.state, self.scene.now
        name = min(state.since, key=self._due)
        limit, since = self._limits[name], state.since[name]
        state.reported[name], sensor = now, self._telling(limit)
        celsius = state.celsius[sensor]
        reason = (
            f"It is {celsius:.1f} °C {sensor_place(sensor, self.layout.floorplan)}, and has been "
            f"{'over' if limit.kind == 'too_hot' else 'under'} {limit.celsius:g} °C for {duration(now - since)}."
        )
        finding = Finding(limit.kind, "care", limit.severity, sensor, since, reason, family=limit.kind, context=name)
        return finding._replace(evidence={"celsius": round(celsius, 1)}, unmutable=True)

    def is_over(self, finding: Finding) -> bool:
        return self.state.since.get(finding.context) != finding.since
