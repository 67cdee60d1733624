"""The anomalies of Dahmen et al. (2017), section 5.2: a window's readings keep their times and get random sensors."""

from collections.abc import Sequence
from random import Random

from hallwatch.activity.features import WINDOW_EVENTS
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan

ANOMALIES_PER_WEEK = 20
"""As in the paper."""

ANOMALY_LABEL = "Anomaly"

_SLOT_EVENTS = 3 * WINDOW_EVENTS
"""Anomalies fall in separate slots of this size, so that no window holds parts of two."""


def plant_anomalies(
    events: Sequence[Event], floorplan: Floorplan, *, count: int, seed: int
) -> tuple[list[Event], list[range]]:
    """The log with `count` anomalies, or as many as fit, and the positions that each covers.

    Light and temperature readings are left alone, since a motion sensor can't report their values.
    """
    random, sensors = Random(seed), sorted(floorplan.movement_sensors())
    known = set(sensors)
    movements = [position for position, event in enumerate(events) if event.sensor in known]
    slots = range(WINDOW_EVENTS, len(movements) - WINDOW_EVENTS + 1, _SLOT_EVENTS)
    planted, covered = list(events), []
    for start in sorted(random.sample(slots, min(count, len(slots)))):
        positions = movements[start : start + WINDOW_EVENTS]
        for position in positions:
            planted[position] = events[position]._replace(sensor=random.choice(sensors), activity=ANOMALY_LABEL)
        covered.append(range(positions[0], positions[-1] + 1))
    return planted, covered
