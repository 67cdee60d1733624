"""What the recogniser knows beyond Table 1: the visit to the current room, and light and temperature levels.

Thirty events are a minute of cooking or a whole night in bed. How long the person has been in this room, what they have
touched there and where they were before say more about the activity, at any rate of events.
"""

from contextlib import suppress
from math import isfinite

from hallwatch.activity.features import Window, capped
from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.schema import Floorplan

ERRAND_SECONDS = 200.0
"""Coming back to a room within this time continues the visit: fetching something is part of cooking."""

STAY_SECONDS = 60.0
"""Less than this in a room is passing through."""

LAST_STAY_SECONDS = 7_200.0
"""The most that the time since a stay can be. Longer times would let a forest tell its training days apart."""

FRESH_SECONDS = 600.0
"""The same, for the time since a sensor was heard."""

MAX_LEVEL = 1e9
"""Light and temperature readings are clamped to this, which single precision can hold."""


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
        elif number in self._levels:
            with suppress(ValueError):  # Such as "unavailable": the last level stands.
                if isfinite(level := float(event.state)):
                    self._levels[number] = max(-MAX_LEVEL, min(level, MAX_LEVEL))
        return True

    def _enter(self, place: int, time: float) -> None:
        if self._place >= 0:
            self._visits[self._place].left = time
            if time - self._arrived >= STAY_SECONDS:
                self._stayed_until[self._place] = time
        if time - self._visits[place].left > ERRAND_SECONDS:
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
            (standard[2] + 43_200) % 86_400,  # Seconds past noon, so that one split can set the night apart.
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


class _Visit:
    __slots__ = ("began", "counts", "handled", "left")

    def __init__(self, began: float = 0.0) -> None:
        self.began, self.left = began, -1e18
        self.counts: dict[int, int] = {}
        self.handled = 0


def extended_width(floorplan: Floorplan) -> int:
    """How many numbers `VisitWindow.extended` gives in this home."""
    window = VisitWindow(floorplan)
    window.push(Event(0.0, window.sensors[0], ON))
    return len(window.extended(window.standard()))
