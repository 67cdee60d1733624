"""What a sensor reports: the paper's atomic activity."""

from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from hallwatch.errors import InputError

ON = "ON"
OFF = "OFF"


class Event(NamedTuple):
    """One reading.

    `time` is in seconds since the epoch. `state` is `ON` (movement, or a contact opening), `OFF`, or the text of any
    other value, such as a temperature. Some sensors never report `OFF`, so every `ON` counts as an activation.
    `activity` is a label from the log, or empty.
    """

    time: float
    sensor: str
    state: str
    activity: str = ""


Span = tuple[float, float]
"""A stretch of time: start and end, in seconds since the epoch."""


def require_time_order(events: Sequence[Event]) -> None:
    times = list(map(itemgetter(0), events))
    if times != sorted(times):
        raise InputError("events must be in time order, as `read_log` gives them")
