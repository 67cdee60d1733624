"""The engine, copied along the way, so that many planted futures share the work of one untouched past."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple, Self

from hallwatch.alerts.monitor import Monitor
from hallwatch.evaluation.split import Split, through
from hallwatch.events import Event
from hallwatch.messages.aadp import Step, Verdict
from hallwatch.messages.alert import DEVICE_KINDS, Alert
from hallwatch.messages.controls import Clock, Control
from hallwatch.model import Model
from hallwatch.trajectory.walk import Walk


class Future(NamedTuple):
    """The log is untouched up to and including `start`. `events` follow, and the clock runs to `end`."""

    start: float
    end: float
    events: Sequence[Event]
    alerts: int | None = None
    """How many of its alerts are wanted, if not all."""


class Replay:
    """Gives the alerts of `detect`, each as it opens."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._walk = Walk(model.floorplan, model.trajectory, model.version)
        self.monitor = Monitor(model, model.floorplan.site)

    def read(self, events: Sequence[Event], until: float) -> Iterator[Alert]:
        """These are all the readings since the last call, up to and including `until`."""
        return self._opened(self._walk.read(events))

    def note(self, time: float, control: Control) -> Iterator[Alert]:
        return self._opened(self._walk.note(time, control))

    def finish(self, events: Sequence[Event], until: float) -> Iterator[Alert]:
        """Read on to this time, and let the timers run out that are due by then."""
        yield from self.read(events, until)
        yield from self.note(until, Clock())

    def fork(self) -> Self:
        """Another that carries on from here, and leaves this one as it is."""
        other = copy(self)
        other._walk = self._walk.fork()
        other.monitor = self.monitor.fork()
        return other

    def _opened(self, judged: Iterable[tuple[Step, Verdict | None]]) -> Iterator[Alert]:
        handle = self.monitor.handle
        return (alert for step, verdict in judged for alert in handle(step, verdict) if alert.revision == 0)


class Played(NamedTuple):
    alerts: list[Alert]
    """All that the untouched days raise, `system` alerts too."""
    futures: list[list[Alert]]
    """The `care` and `security` alerts of each future, after its start."""


def play(replay: Replay, split: Split, futures: Sequence[Future]) -> Played:
    """The test days once, and each future from where it branches off them."""
    played, done = Played([], [[] for _ in futures]), 0
    for number, (start, end, events, wanted) in sorted(enumerate(futures), key=lambda pair: pair[1].start):
        reached = through(split.test, start)
        played.alerts.extend(replay.read(split.test[done:reached], start))
        done = reached
        rung = (alert for alert in replay.fork().finish(events, end) if rings(alert))
        played.futures[number].extend(islice((alert for alert in rung if alert.time.timestamp() > start), wanted))
    played.alerts.extend(replay.finish(split.test[done:], split.end))
    return played


def rings(alert: Alert) -> bool:
    """Whether it is about the resident or an intruder, and neither about the sensors nor a device's own alarm."""
    return alert.category != "system" and alert.kind not in DEVICE_KINDS
