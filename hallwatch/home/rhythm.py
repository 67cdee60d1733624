"""The household's own day and night."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from math import cos, pi

from hallwatch.events import Event, Span
from hallwatch.home.layout import Layout
from hallwatch.units import DAY, HOUR

OFFSET_SECONDS = 900.0
"""Clocks change only on a quarter of an hour, so a zone's offset is looked up once for each."""

USUAL_MIDNIGHT = 2.5
"""The middle of the night in most homes, as a local hour."""

NIGHT_HOURS = 10
"""The width of the window that finds the quietest part of the day."""

DUSK = (19.0, 23.5)
DAWN = (4.5, 9.0)
"""By the household's rhythm: the hours over which day turns into night, and back."""


def ramp(value: float, low: float, high: float) -> float:
    """From 0 at `low` to 1 at `high`, with no step or corner.

    >>> ramp(0, 1, 3), ramp(2, 1, 3), ramp(9, 1, 3)
    (0.0, 0.5, 1.0)
    """
    along = (value - low) / (high - low)
    return 1.0 if along >= 1 else along * along * (3 - 2 * along) if along > 0 else 0.0


def night_share(hour: float, dusk: tuple[float, float] = DUSK, dawn: tuple[float, float] = DAWN) -> float:
    """How far an hour is one of the night, from 0 to 1. Hours past 24 are the next day's."""
    since_noon = (hour - 12) % 24 + 12
    return ramp(since_noon, *dusk) - ramp(since_noon - 24, *dawn)


class LocalClock:
    """Local time of day, without building a `datetime` for every reading."""

    def __init__(self, layout: Layout) -> None:
        self._zone = layout.zone
        self._from = self._until = self._offset = 0.0

    def hour(self, time: float) -> float:
        if not self._from <= time < self._until:
            self._from = time - time % OFFSET_SECONDS
            self._until = self._from + OFFSET_SECONDS
            offset = datetime.fromtimestamp(self._from, self._zone).utcoffset()
            self._offset = offset.total_seconds() if offset else 0.0
        return (time + self._offset) % DAY / HOUR


def learn_shift(activations: Sequence[Sequence[Event]], outings: Iterable[Span], layout: Layout) -> float:
    """How much later than usual the quietest hours at home are centred. Turning over on a mat is no bustle."""
    clock = LocalClock(layout)
    quarters = {event.time // 900 for stretch in activations for event in stretch if event.sensor not in layout.beds}
    quarters.update(*(range(int(left // 900), int(back // 900)) for left, back in outings if back - left < DAY))
    busy = Counter(int(clock.hour(quarter * 900) * 4) for quarter in quarters)
    reach = NIGHT_HOURS * 2

    def bustle(shift: int) -> float:
        middle = int(USUAL_MIDNIGHT * 4) + shift
        return sum(busy[(middle + off) % 96] * cos(off / reach * pi / 2) for off in range(1 - reach, reach))

    return min(sorted(range(-48, 48), key=abs), key=bustle) / 4
