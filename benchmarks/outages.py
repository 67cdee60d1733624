"""Hallwatch as it would run if it were down for six minutes of every hour."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from random import Random

from hallwatch.evaluation.replay import Replay
from hallwatch.evaluation.split import position
from hallwatch.events import Event
from hallwatch.messages.alert import Alert
from hallwatch.messages.controls import Downtime
from hallwatch.model import Model
from hallwatch.units import HOUR, MINUTE

OUTAGE_SECONDS = 6 * MINUTE


def outage_in(hour: int) -> tuple[float, float]:
    """At a random minute of this hour since the epoch, so that it meets no timer more often than another."""
    start = hour * HOUR + Random(hour).uniform(0, HOUR - OUTAGE_SECONDS)
    return start, start + OUTAGE_SECONDS


class Interrupted(Replay):
    """An outage's readings are lost, and a `Downtime` follows it. An alert that falls due in one waits for its end."""

    def __init__(self, model: Model, start: float) -> None:
        super().__init__(model)
        self._hour = int(start // HOUR)

    def read(self, events: Sequence[Event], until: float) -> Iterator[Alert]:
        while True:
            down, up = outage_in(self._hour)
            yield from super().read(events[: position(events, down)], down)
            if up > until:
                return
            for alert in self.note(up, Downtime(since=down)):
                late = alert.time.timestamp() > down
                yield alert.model_copy(update={"time": datetime.fromtimestamp(up, UTC)}) if late else alert
            events = events[position(events, up) :]
            self._hour += 1
