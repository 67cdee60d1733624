"""Table 1 of Dahmen et al. (2017): f.standard, over a sliding window of 30 events.

Training, `label`, the detectors and the live monitor all feed this one class, a reading at a time, so their features
cannot differ and none can use a later event.

What the recogniser knows beyond Table 1: the visit to the current room, and light and temperature levels.

Thirty events are a minute of cooking or a whole night in bed. How long the person has been in this room, what they have
touched there and where they were before say more about the activity, at any rate of events.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from math import log2

from hallwatch.days import seconds_past_midnight
from hallwatch.events import ON, Event, measurement
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.schema import Floorplan
from hallwatch.units import DAY

WINDOW_EVENTS = 30
"""The paper's window."""

MEMORY_EVENTS = 1000
"""No feature looks further back than this, so that feeding as many readings after a restart restores every feature."""

LONG_AGO_SECONDS = DAY
"""The most that a time since a reading can be. It also stands for a sensor that has not been heard."""

TIMING_FEATURES = 3
"""Day of the week, hour and seconds past midnight, which come first."""

WINDOW_FEATURES = 9

_ENTROPY_TERMS = [-n / WINDOW_EVENTS * log2(n / WINDOW_EVENTS) if n else 0.0 for n in range(WINDOW_EVENTS + 1)]

RETURN_SECONDS = 200.0
"""Coming back to a room within this time continues the visit: fetching something is part of cooking."""

STAY_SECONDS = 60.0
"""Less than this in a room is passing through."""

LAST_STAY_SECONDS = 7_200.0
"""The most that the time since a stay can be. Longer times would let a forest tell its training days apart."""

FRESH_SECONDS = 600.0
"""The same, for the time since a sensor was heard."""

MAX_LEVEL = 1e9
"""Light and temperature readings are clamped to this, which single precision can hold."""


class Window:
    """The latest readings of a home. Sensors are numbered by name, and a room by its first sensor.

    >>> window = Window(Floorplan(sensors=["hall", "kitchen"]))
    >>> window.push(Event(0.0, "hall", "ON")), window.push(Event(4.0, "kitchen", "ON"))
    (True, True)
    >>> window.standard()[-4:]  # Each sensor's count, then the seconds since each was heard.
    [1, 1, 4.0, 0.0]
    """

    def __init__(self, floorplan: Floorplan) -> None:
        self.sensors = sorted(floorplan.sensors)
        self.numbers = {name: number for number, name in enumerate(self.sensors)}
        self.kinds = [floorplan.sensors[name].kind for name in self.sensors]
        self.rooms = [floorplan.sensors[name].room or name for name in self.sensors]
        self._locations = [self.rooms.index(room) for room in self.rooms]
        self._watches = [shows(kind, Evidence.SIGHTING) for kind in self.kinds]
        self._zone = floorplan.zone
        self.seen = 0
        self.recent: deque[int] = deque(maxlen=WINDOW_EVENTS + 2)
        self.times: deque[float] = deque(maxlen=WINDOW_EVENTS)
        self._counts = [0] * len(self.sensors)
        self._heard = [(-MEMORY_EVENTS, 0.0)] * len(self.sensors)

    def push(self, event: Event) -> bool:
        """Slide on by one reading. False, and nothing changes, if the sensor is not in the floorplan."""
        number = self.numbers.get(event.sensor)
        if number is None:
            return False
        if self.seen >= WINDOW_EVENTS:
            self._counts[self.recent[-WINDOW_EVENTS]] -= 1
        self._counts[number] += 1
        self.seen += 1
        self.recent.append(number)
        self.times.append(event.time)
        self._heard[number] = (self.seen, event.time)
        return True

    def timing(self) -> list[float]:
        """The timing features of the latest reading, in the site's time zone."""
        local = datetime.fromtimestamp(self.times[-1], self._zone)
        return [local.weekday(), local.hour, seconds_past_midnight(local)]

    def standard(self) -> list[float]:
        """f.standard: 3 timing features, 9 window features, then each sensor's count and time since it was heard."""
        recent, times, now = self.recent, self.times, self.times[-1]
        forgotten, long_ago = self.seen - MEMORY_EVENTS, now - LONG_AGO_SECONDS
        return [
            *self.timing(),
            recent[-1],
            recent[-len(times)],
            now - times[0],
            *self._earlier_busiest(),
            self._locations[recent[-1]],
            self._last_motion_location(),
            sum([_ENTROPY_TERMS[count] for count in self._counts if count]),
            now - times[-2] if len(times) > 1 else 0.0,
            *self._counts,
            *[now - time if seen > forgotten and time > long_ago else LONG_AGO_SECONDS for seen, time in self._heard],
        ]

    def _earlier_busiest(self) -> list[int]:
        """The most frequent sensor of the windows that ended one and two readings ago."""
        counts, recent, busiest = self._counts.copy(), self.recent, []
        for back in (1, 2):
            if len(recent) >= back:
                counts[recent[-back]] -= 1
            if len(recent) >= WINDOW_EVENTS + back:
                counts[recent[-WINDOW_EVENTS - back]] += 1
            busiest.append(counts.index(max(counts)))
        return busiest

    def _last_motion_location(self) -> int:
        for number in reversed(self.recent):
            if self._watches[number]:
                return self._locations[number]
        return -1


def capped(standard: list[float], seconds: float) -> list[float]:
    """f.standard, with no time since a sensor was heard longer than `seconds`."""
    since = (len(standard) + TIMING_FEATURES + WINDOW_FEATURES) // 2
    return standard[:since] + [elapsed if elapsed < seconds else seconds for elapsed in standard[since:]]


def standard_width(sensors: int) -> int:
    """How many numbers f.standard has in a home with so many sensors."""
    return TIMING_FEATURES + WINDOW_FEATURES + 2 * sensors


def standard_features(events: Iterable[Event], floorplan: Floorplan) -> Iterator[tuple[Event, list[float]]]:
    """Each reading of a known sensor, with f.standard of the window that it ends."""
    window = Window(floorplan)
    return ((event, window.standard()) for event in events if window.push(event))


class VisitWindow(Window):
    """A window that also follows the person from room to room."""

    def __init__(self, floorplan: Floorplan) -> None:
        super().__init__(floorplan)
        self.places = sorted(set(self.rooms))
        self.place_of = [self.places.index(room) for room in self.rooms]
        self.moves = [shows(kind, Evidence.PERSON) for kind in self.kinds]
        self._handled = [shows(kind, Evidence.HAND) for kind in self.kinds]
        self._levels = {number: 0.0 for number, kind in enumerate(self.kinds) if shows(kind, Evidence.SURROUNDINGS)}
        self._visits = [_Visit() for _ in self.places]
        self._stayed_until = [-1e18] * len(self.places)
        self._place = -1
        self._arrived = 0.0
        self._activated = False

    def push(self, event: Event) -> bool:
        if not super().push(event):
            return False
        number = self.recent[-1]
        self._activated = event.state == ON
        if self._activated and self.moves[number]:
            if self.place_of[number] != self._place:
                self._enter(self.place_of[number], event.time)
            visit = self._visits[self._place]
            visit.counts[number] = visit.counts.get(number, 0) + 1
            visit.handled += self._handled[number]
        elif number in self._levels and (level := measurement(event.state)) is not None:
            self._levels[number] = max(-MAX_LEVEL, min(level, MAX_LEVEL))
        return True

    def _enter(self, place: int, time: float) -> None:
        if self._place >= 0:
            self._visits[self._place].left = time
            if time - self._arrived >= STAY_SECONDS:
                self._stayed_until[self._place] = time
        if time - self._visits[place].left > RETURN_SECONDS:
            self._visits[place] = _Visit(time)
        self._place, self._arrived = place, time

    def extended(self, standard: list[float]) -> list[float]:
        """f.standard, as `standard` returned it, followed by the features of the visit and the levels."""
        now, visit = self.times[-1], self._visits[self._place]
        counts = [0] * len(self.sensors)
        for number, count in visit.counts.items():
            counts[number] = count
        length, movements = now - visit.began if visit.counts else 0.0, sum(visit.counts.values())
        horizon = now - LAST_STAY_SECONDS
        return [
            *standard,
            (standard[2] + DAY / 2) % DAY,  # Seconds past noon, so that one split can set the night apart.
            self._activated,
            self._place,
            length,
            movements,
            movements / (length + STAY_SECONDS),
            visit.handled,
            *counts,
            *[now - until if until > horizon else LAST_STAY_SECONDS for until in self._stayed_until],
            *self._levels.values(),
        ]

    def for_training(self) -> list[float]:
        """The extended features, less what only tells one training day from another.

        A forest grown on these never asks for the weekday, and compares times since a reading only with values under
        `FRESH_SECONDS`, so it gives the same answers on `extended`.
        """
        return self.extended([0, *capped(self.standard(), FRESH_SECONDS)[1:]])


@dataclass(slots=True)
class _Visit:
    began: float = 0.0
    left: float = -1e18
    counts: dict[int, int] = field(default_factory=dict)
    handled: int = 0


def extended_width(floorplan: Floorplan) -> int:
    """How many numbers `VisitWindow.extended` gives in this home."""
    window = VisitWindow(floorplan)
    window.push(Event(0.0, window.sensors[0], ON))
    return len(window.extended(window.standard()))
