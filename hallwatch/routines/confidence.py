"""Each sensor's confidence c: the floorplan's figure, or else the share of its triggers that others don't contradict.

A trigger is doubted when the triggers before and after it are both in one other room, and either they follow too
quickly for a walk there and back, or the home is still on both sides and nothing saw the person come or go.
Weakness: a second person, or a sensor that sees through a doorway, is doubted too.
"""

from collections import Counter
from collections.abc import Sequence

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.home.layout import activations_in, rooms_of

THERE_AND_BACK_SECONDS = 3.0
"""Nobody leaves a room and is back sooner."""

STILL_SECONDS = 300.0
"""Longer than any sensor's blind time, so a real walk would have fired another."""

TRUSTED_TRIGGERS = 10
"""Every sensor starts as if it had this many real triggers, so that one stray doesn't condemn a quiet one."""


def sensor_confidences(events: Sequence[Event], floorplan: Floorplan) -> dict[str, float]:
    room_of = rooms_of(floorplan)
    activations = activations_in(events, floorplan)
    fired = Counter(event.sensor for event in activations)
    doubted = Counter(
        event.sensor
        for before, event, after in zip(activations, activations[1:], activations[2:], strict=False)
        if room_of[before.sensor] == room_of[after.sensor] != room_of[event.sensor]
        and (
            after.time - before.time < THERE_AND_BACK_SECONDS
            or min(event.time - before.time, after.time - event.time) > STILL_SECONDS
        )
    )
    return {
        name: sensor.confidence or round(1 - doubted[name] / (fired[name] + TRUSTED_TRIGGERS), 3)
        for name, sensor in floorplan.sensors.items()
    }
