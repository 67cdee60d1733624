"""What the sensors make of what people do: hold times, open doors, lamps and thermometers."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from math import cos, pi
from random import Random
from zlib import crc32

from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan

HOLD_SECONDS = range(3, 9)
"""How long a motion sensor stays on after a movement. It goes by the sensor's name, so it is the same for any seed."""

THERMOMETER_SECONDS = 1800
"""Between two temperature readings."""


class Recorder:
    """Collects the times at which each sensor had something to see, from any number of people in any order."""

    def __init__(self, floorplan: Floorplan) -> None:
        self._plan = floorplan
        self._seen: defaultdict[str, list[tuple[float, float, str]]] = defaultdict(list)

    def see(self, sensor: str, start: float, end: float, activity: str) -> None:
        self._seen[sensor].append((start, end, activity))

    def events(self, start: float, end: float, random: Random) -> list[Event]:
        """The readings from `start` until just before `end`, in time order."""
        events: list[Event] = []
        for name, sensor in self._plan.sensors.items():
            if sensor.shows(Evidence.TEMPERATURE):
                events += self._temperatures(name, start, end, random)
            else:
                held = sensor.shows(Evidence.SIGHTING)
                events += self._edges(name, HOLD_SECONDS[crc32(name.encode()) % len(HOLD_SECONDS)] if held else 0.1)
        events = [event for event in events if start <= event.time < end]
        events.sort()
        return events

    def _edges(self, sensor: str, hold: float) -> Iterator[Event]:
        """A sensor that is still on reports nothing new."""
        off, label = None, ""
        for start, end, activity in sorted(self._seen[sensor]):
            if off is not None and start <= off + 0.01:
                off = max(off, end + hold)
            else:
                if off is not None:
                    yield Event(round(off, 3), sensor, OFF, label)
                yield Event(round(start, 3), sensor, ON, activity)
                off = end + hold
            label = activity
        if off is not None:
            yield Event(round(off, 3), sensor, OFF, label)

    def _temperatures(self, sensor: str, start: float, end: float, random: Random) -> Iterator[Event]:
        """Warmest at four in the afternoon."""
        zone = self._plan.zone
        for time in range(int(start) + random.randrange(THERMOMETER_SECONDS), int(end), THERMOMETER_SECONDS):
            local = datetime.fromtimestamp(time, zone)
            swing = cos((local.hour + local.minute / 60 - 16) * pi / 12)
            yield Event(float(time), sensor, f"{19.5 + 1.5 * swing + random.gauss(0, 0.1):.1f}")
