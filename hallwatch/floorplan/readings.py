"""What a reading means, given its sensor's kind: watts become uses, and a device's own words become `ON` and `OFF`.

Training, `detect` and ingest all read through one `Interpreter`, so a log and a live home are understood alike, and
only what it lets through is journalled. What it has let through, it lets through again unchanged.

>>> watts = [Event(10.0 * n, "kettle", state) for n, state in enumerate(["0.4", "1980", "2010", "0.5", "0.4"])]
>>> [(event.time, event.state) for event in interpret(watts, {"kettle": Sensor(kind="appliance")})]
[(10.0, 'ON'), (30.0, 'OFF')]
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from hallwatch.events import OFF, ON, Event, measurement
from hallwatch.floorplan.kinds import Evidence, SensorKind, shows
from hallwatch.floorplan.schema import Sensor
from hallwatch.units import MINUTE

RESUMED = "RESUMED"
"""On again after a short pause, as a thermostat does with nobody there. Unlike `ON`, it is no sign of life."""


class Meter(NamedTuple):
    on_above: float
    """Watts, well above any standby; or a flow of water in any unit."""
    pause: float
    """Seconds. Going on again within this is the same use."""


METERS: dict[SensorKind, Meter] = {
    "appliance": Meter(25.0, 10 * MINUTE),
    "cooker": Meter(100.0, 20 * MINUTE),
    "tap": Meter(0.0, MINUTE),
    "flush": Meter(0.0, MINUTE),
    "water": Meter(0.0, MINUTE),
}

LEVEL_SECONDS = 5 * MINUTE
LEVEL_SHARE = 0.25
"""Any other number is kept once in that time, or sooner if it has moved by this share and by more than 1."""
DEGREES = 0.5
"""The same for a temperature."""

PRESS_SECONDS = 5 * MINUTE
"""Home Assistant gives a button's last press as a time. One older than this is only being said again."""

_CALM = {"none", "normal", "idle", "clear", "ok", "safe", "dry", "absence", "absent", "unoccupied", "low_posture"}
_MOVING = {"move", "moving", "motion", "motion_and_presence", "large", "medium"}
_STILL = {"presence", "present", "occupied", "stationary", "static", "small", "sitting", "on_the_bed", "sensor_close"}
_DOUBTFUL = {"maybe_fall", "fall_warning"}
_ALARMED = {"alarm", "alarming", "fall", "falling", "fall_alarm", "smoke", "gas", "leak", "wet", "emergency", "sos"}
_WORDS = _CALM | _MOVING | _STILL | _DOUBTFUL | _ALARMED

Last = dict[str, tuple[float, str]]
"""The time and state of each sensor's last reading that was let through."""


def word_state(kind: SensorKind | None, state: str) -> str | None:
    """`ON` or `OFF` for a word of a radar, an alarm or a button. A radar that says `static` is on only as presence."""
    word = state.lower().replace(" ", "_")
    if shows(kind, Evidence.BUTTON):
        return OFF if word in ("off", "false", "0", "none", "idle", "clear") or word.endswith("release") else ON
    if word not in _WORDS:
        return None
    if shows(kind, Evidence.ALARM):
        return ON if word in _ALARMED else OFF
    if shows(kind, Evidence.PRESENCE):
        return OFF if word in _CALM - {"low_posture"} else ON
    return (ON if word in _MOVING else OFF) if shows(kind, Evidence.MOVEMENT) else None


def pressed_at(state: str) -> float | None:
    """The time that a state spells, if it is one."""
    try:
        return datetime.fromisoformat(state).timestamp() if ":" in state else None
    except ValueError:
        return None


class Interpreter:
    """A reading needs `read` only if its sensor is in `always`, or its state is neither `ON` nor `OFF`."""

    def __init__(self, sensors: Mapping[str, Sensor], last: Last) -> None:
        self._sensors, self._last = sensors, last
        self.always = frozenset(name for name, sensor in sensors.items() if sensor.shows(Evidence.METER))

    def read(self, time: float, name: str, state: str) -> str | None:
        """The state to go by, or None if the reading is no news."""
        sensor, value = self._sensors[name], measurement(state)
        if sensor.kind in METERS:
            return self._use(time, name, state, value, METERS[sensor.kind])
        if sensor.shows(Evidence.BUTTON) and (pressed := pressed_at(state)) is not None:
            return ON if abs(time - pressed) <= PRESS_SECONDS else None
        if value is None or sensor.shows(Evidence.BUTTON):
            return word_state(sensor.kind, state) or state
        if sensor.shows(Evidence.ALARM | Evidence.PERSON):
            switch = ON if (value == 1 if sensor.on_above is None else value > sensor.on_above) else OFF
            return None if self._last.get(name, (0.0, OFF))[1] == switch else self._keep(time, name, switch)
        then, before = self._last.get(name, (0.0, ""))
        if (old := measurement(before)) is not None and time - then < LEVEL_SECONDS:
            step = DEGREES if sensor.shows(Evidence.TEMPERATURE) else max(1.0, LEVEL_SHARE * abs(old))
            if abs(value - old) <= step:
                return None
        return self._keep(time, name, state)

    def _use(self, time: float, name: str, state: str, value: float | None, meter: Meter) -> str | None:
        limit = self._sensors[name].on_above
        then, before = self._last.get(name, (time - meter.pause, OFF))
        if value is not None:
            if (state := ON if value > (meter.on_above if limit is None else limit) else OFF) == ON and before != OFF:
                return None
        elif state not in (ON, OFF, RESUMED):
            return None
        if state == OFF:
            return None if before == OFF else self._keep(time, name, OFF)
        if state == ON and before != OFF:  # A switch that never says `OFF`: each use is an `ON`.
            return self._keep(time, name, ON) if time - then >= meter.pause else None
        return self._keep(time, name, RESUMED if time - then < meter.pause else state)

    def _keep(self, time: float, name: str, state: str) -> str:
        self._last[name] = time, state
        return state


def interpret(events: Sequence[Event], sensors: Mapping[str, Sensor]) -> list[Event]:
    """The readings of these sensors, as the journal would hold them."""
    interpreter, kept = Interpreter(sensors, {}), []
    always = interpreter.always
    for event in events:
        time, name, state, _ = event
        if name not in sensors:
            continue
        if state in (ON, OFF) and name not in always:
            kept.append(event)
        elif meant := interpreter.read(time, name, state):
            kept.append(event._replace(state=meant))
    return kept
