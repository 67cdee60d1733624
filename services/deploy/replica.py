"""One of any number of like processes, which divide a service's shares among themselves: `--share any/M`.

The number of shares is fixed, and each has a `Worker` of its own. So a share moves whole, with its lease, its name and
the session in which the broker queues its readings, and the other shares are not disturbed.
"""

import logging
import threading
from collections.abc import Callable, Collection
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError

from services.deploy.worker import Worker
from services.runtime.share import Share
from services.store.database import Store
from services.store.leases import LOOK_SECONDS
from services.store.replicas import Presence

log = logging.getLogger(__name__)

HUNG_SECONDS = 120.0
"""A worker turns twice a second. One that has not for this long ends the process, so that its share can move."""


def divide(shares: int, names: Collection[str]) -> dict[Share, str]:
    """Evenly, and by rendezvous hashing, so that most shares stay where they are when a replica comes or goes."""
    pairs = sorted(product(range(1, shares + 1), names), key=lambda pair: sha256(repr(pair).encode()).digest())
    holders: dict[Share, str] = {}
    for most in (shares // len(names), shares // len(names) + 1):
        for number, name in pairs:
            if list(holders.values()).count(name) < most:
                holders.setdefault(Share(number, shares), name)
    return holders


class _Running(NamedTuple):
    worker: Worker
    thread: threading.Thread
    stop: threading.Event


class Replica:
    def __init__(self, name: str, store: Store, shares: int, build: Callable[[Share], Worker]) -> None:
        self.health_file: Path | None = None
        self.running: dict[Share, _Running] = {}
        self._name, self._clock, self._shares, self._build = name, store.clock, shares, build
        self._presence = Presence(store, name)
        self._alive = [self._presence.name]
        """As last seen. While the store fails, everybody keeps what they have."""

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                self.turn()
                self._clock.sleep(LOOK_SECONDS, unless=stop)
        finally:
            self.close()

    def turn(self) -> None:
        try:
            self._alive = self._presence.beat()
        except SQLAlchemyError as error:  # The workers say so, once each.
            log.debug("%s cannot see the other replicas: %s", self._name, error)
        ours = {share for share, name in divide(self._shares, self._alive).items() if name == self._presence.name}
        for share, (worker, thread, stop) in list(self.running.items()):
            if not (thread.is_alive() or stop.is_set()) or worker.idle_seconds() > HUNG_SECONDS:
                raise RuntimeError(f"{thread.name} has stopped working")
            if not thread.is_alive():
                del self.running[share]
            elif share not in ours:
                stop.set()
        for share in ours - self.running.keys():
            self._start(share)
        if self.health_file and not ours:  # There are more replicas than shares.
            self.health_file.touch()

    def close(self) -> None:
        for running in self.running.values():
            running.stop.set()
        self._presence.leave()
        for worker, thread, _ in self.running.values():
            thread.join(HUNG_SECONDS - worker.idle_seconds())

    def _start(self, share: Share) -> None:
        worker, stop = self._build(share), threading.Event()
        worker.health_file = self.health_file
        thread = threading.Thread(target=worker.run, args=(stop,), name=share.name(self._name), daemon=True)
        self.running[share] = _Running(worker, thread, stop)
        thread.start()
