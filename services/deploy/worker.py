"""A service that runs only while it holds the lease on its share, and otherwise waits as a standby."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from services.runtime.loop import IDLE_SECONDS, Service
from services.runtime.share import Share
from services.store.database import Store, SupersededError
from services.store.leases import Lease

log = logging.getLogger(__name__)


class _TermOver(threading.Event):
    """Stops one term's service: when the lease is lost, and also when the worker is stopped."""

    def __init__(self, stop: threading.Event) -> None:
        super().__init__()
        self._stop = stop

    def is_set(self) -> bool:
        return super().is_set() or self._stop.is_set()


class Worker:
    """`build` makes the service anew for each term, so that it starts from what is stored.

    A standby stays off the broker, where it would take the holder's session. A service that is `needed_in_doubt` also
    runs, unable to write, while the store is too broken to say who holds the lease.
    """

    def __init__(
        self, name: str, store: Store, share: Share, build: Callable[[Store], Service], *, needed_in_doubt: bool = False
    ) -> None:
        self.service: Service | None = None
        self.health_file: Path | None = None
        self._name, self._store, self._share = name, store, share
        self._build, self._needed_in_doubt = build, needed_in_doubt
        self._lease = Lease(store, name, share)
        self._stop = threading.Event()
        self._term_over = _TermOver(self._stop)
        self._said, self._turned = "", store.clock.elapsed()

    def idle_seconds(self) -> float:
        """How long ago it last came round its loop."""
        return self._store.clock.elapsed() - self._turned

    def run(self, stop: threading.Event) -> None:
        self._stop = stop
        while not stop.is_set():
            if service := self._start():
                try:
                    with suppress(SupersededError):
                        service.run(self._term_over)
                finally:
                    self._end_term()
            else:
                self._store.clock.sleep(IDLE_SECONDS, unless=stop)

    def turn(self, timeout: float) -> None:
        """One round of `run`, for a caller with a loop of its own."""
        if service := self.service or self._start():
            service.turn(timeout)
            if self._term_over.is_set():
                self.close()

    def close(self) -> None:
        if self.service:
            with suppress(SupersededError):
                self.service.close()
            self.service.bus.close()
        self._end_term()

    def _start(self) -> Service | None:
        if self._may_run():
            self._term_over = _TermOver(self._stop)
            self.service = self._build(self._lease.store)
            self.service.health_file, self.service.check_turn = self.health_file, self._check_turn
            self._say(logging.INFO, "has started")
        return self.service

    def _end_term(self) -> None:
        self._term_over.set()
        self._lease.release()
        self.service, self._lease = None, Lease(self._store, self._name, self._share)

    def _check_turn(self) -> None:
        if not self._may_run():
            self._lease.store.lost = True
            self._term_over.set()
            raise SupersededError("another worker has taken over")

    def _may_run(self) -> bool:
        self._turned = self._store.clock.elapsed()
        try:
            self._lease.tend()
        except (SQLAlchemyError, SupersededError, OSError) as error:
            self._say(logging.WARNING, f"cannot see to its lease: {getattr(error, 'orig', error)}")
        else:
            if not (self.service or self._lease.held):
                self._say(logging.INFO, "is standing by, until the worker that holds its share stops answering")
                if self.health_file:
                    self.health_file.touch()
        return self._lease.held or (self._needed_in_doubt and self._lease.is_in_doubt)

    def _say(self, level: int, text: str) -> None:
        if text != self._said:
            log.log(level, "%s %s", self._share.name(self._name), text)
        self._said = text
