"""Streams a log into a replay site, at any speed, losing nothing whatever restarts on the way."""

import secrets
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from hallwatch.errors import InputError
from hallwatch.events import Event
from services.bus import topics
from services.bus.payloads import Progress, Rehearsal, ReplayBatch, SiteStatus
from services.bus.wire import Bus
from services.runtime.clock import SYSTEM_CLOCK, Clock, Timer

BATCH = 1000
GENTLE_BATCH = 200
"""Beside a live site. Ingest takes a batch in one go, and live readings wait meanwhile."""
WINDOW = 3000
"""Events sent but not yet judged. It bounds every queue in the mesh, the agents' included."""
RESEND_SECONDS = 2.0
PACE_SECONDS = 0.05
"""How often a paced replay moves the site's clock."""
PATIENCE_SECONDS = 120.0
"""How long the mesh may make no progress at all before the replay gives up."""

_time = attrgetter("time")


class Replay:
    """One replay into `site`. `speed` is a multiple of real time, or None for as fast as the mesh can judge.

    With `run`, it feeds a replay site that already exists, and carries on from what that has received. Without,
    `site` is a live one, and ingest first sets up an empty replay site beside it.
    """

    def __init__(
        self,
        bus: Bus,
        site: str,
        events: Sequence[Event],
        *,
        run: str | None = None,
        speed: float | None = None,
        until: float | None = None,
        notify: bool = False,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self.site = site if run else topics.replay_site(site)
        self.run = run or secrets.token_hex(6)
        self.events = events if until is None else events[: bisect_right(events, until, key=_time)]
        self.status: SiteStatus | None = None
        self._bus, self._speed, self._until = bus, speed, until
        self._rehearsal = None if run else (topics.rehearse(site), Rehearsal(run=self.run, notify=notify))
        self._batch = GENTLE_BATCH if self.site.endswith(topics.REPLAY_SUFFIX) else BATCH
        self._window = WINDOW * self._batch // BATCH
        self._sent = self._judged = 0
        self._ended = False
        self._origin: tuple[float, float] | None = None
        self._clock, self._pace = clock, Timer(clock, PACE_SECONDS)

    def stream(self, stop: threading.Event) -> Iterator[int]:
        """Yield the number of events taken so far, several times a second, until all are judged or `stop` is set."""
        self._bus.subscribe(topics.status(self.site), topics.progress(self.site))
        patience, resend = Timer(self._clock, PATIENCE_SECONDS, started=True), Timer(self._clock, RESEND_SECONDS)
        seen = self._position()
        while not stop.is_set():
            self._listen()
            status = self.status
            if status and status.finished and self._judged >= status.seq:
                yield len(self.events)
                return
            if self._position() != seen:
                seen = self._position()
                patience.start()
                resend.start()
            elif patience.due:
                raise InputError(f"the mesh has stopped taking the replay into {self.site!r}; try `hallwatch doctor`")
            elif self._bus.ready and resend.restart_if_due():
                self._go_back()
            if status and (status.ready or status.received):
                self._feed(status)
            yield status.received if status else 0

    def _position(self) -> object:
        return self.status and (self.status.received, self.status.clock, self._judged)

    def _listen(self) -> None:
        for message in self._bus.receive(PACE_SECONDS):
            if message.topic == topics.status(self.site) and message.payload:
                status = SiteStatus.model_validate_json(message.payload)
                if status.run == self.run:
                    self.status = status
                elif self.status and not message.retained:
                    raise InputError(f"another replay has taken over {self.site!r}")
            elif message.topic == topics.progress(self.site):
                progress = Progress.model_validate_json(message.payload)
                if progress.run == self.run:
                    self._judged = progress.seq

    def _go_back(self) -> None:
        if self.status:
            self._sent, self._ended = self.status.received, False
        elif self._rehearsal:
            self._bus.publish(*self._rehearsal)

    def _feed(self, status: SiteStatus) -> None:
        self._sent = max(self._sent, status.received)
        clock = self._reached()
        due = len(self.events) if clock is None else bisect_right(self.events, clock, key=_time)
        while self._sent < due:
            if self._sent - status.received + status.seq - self._judged + self._batch > self._window:
                return
            self._send(self.events[self._sent : min(self._sent + self._batch, due)])
        if self._sent == len(self.events) and (clock is None or self._until is None or clock >= self._until):
            if not self._ended:
                self._ended = True
                self._send((), self._until, last=True)
        elif self._pace.restart_if_due():
            self._send((), clock)

    def _reached(self) -> float | None:
        """The log's time that a paced replay has reached."""
        if self._speed is None or not self.events:
            return None
        if self._origin is None:
            self._origin = self._clock.elapsed(), self.events[min(self._sent, len(self.events) - 1)].time
        return self._origin[1] + (self._clock.elapsed() - self._origin[0]) * self._speed

    def _send(self, events: Sequence[Event], clock: float | None = None, *, last: bool = False) -> None:
        batch = ReplayBatch.model_construct(
            run=self.run, offset=self._sent, events=tuple(events), clock=clock, last=last
        )
        self._bus.publish(topics.replay(self.site), batch)
        self._sent += len(events)
