"""Runs jobs on threads, so that a slow target holds up neither the service nor another target."""

import logging
import queue
import threading
from collections.abc import Callable, Hashable
from functools import partial
from operator import countOf
from typing import NamedTuple

from hallwatch.errors import InputError

MAX_THREADS = 64
PER_SERVER = 8
"""One dead server, which a thousand sites may share, can hold only this many of the threads."""
TIMEOUT_SECONDS = 10.0
"""For each step of a job, such as connecting."""
RETRY_SECONDS = (2.0, 5.0, 15.0, 30.0, 60.0, 120.0)
"""The wait after each failure. The last repeats, so an alert is out within two minutes of a link coming back."""


class UndeliveredError(Exception):
    """A job failed. The message says why, and never holds a URL."""


class Job(NamedTuple):
    server: str
    run: Callable[[], None]


def refusal(status: int) -> str:
    redirect = ", a redirect, which is not followed: give the address that it leads to, such as the one with TLS"
    return f"the server answered {status}{redirect if status // 100 == 3 else ''}"


def retry_wait(failures: int) -> float:
    return RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1]


def keep_urls_out_of_logs() -> None:
    """These libraries log the URLs that they fetch."""
    for name in ("httpx", "httpcore", "urllib3", "apprise"):
        library = logging.getLogger(name)
        library.propagate = False
        library.handlers = library.handlers or [logging.NullHandler()]


class DeliveryPool:
    """A lane has one job at a time. A thread lasts as long as its job, and never keeps the process alive."""

    def __init__(self) -> None:
        self.lanes: dict[Hashable, str] = {}
        """Those that are busy, each with its server."""
        self._ended: queue.SimpleQueue[tuple[Hashable, Callable[[], None]]] = queue.SimpleQueue()

    def has_room(self, server: str) -> bool:
        return len(self.lanes) < MAX_THREADS and countOf(self.lanes.values(), server) < PER_SERVER

    def send(self, lane: Hashable, job: Job, then: Callable[[str], None]) -> bool:
        """Returns False, and does nothing, if the job has to wait. `then` is told why it failed, if it did."""
        if lane in self.lanes or not self.has_room(job.server):
            return False
        threading.Thread(target=self._run, args=(lane, job, then), name="delivery", daemon=True).start()
        self.lanes[lane] = job.server
        return True

    def collect(self) -> None:
        """Call `then`, on this thread, for each job that has ended."""
        while not self._ended.empty():
            lane, then = self._ended.get()
            del self.lanes[lane]
            then()

    def _run(self, lane: Hashable, job: Job, then: Callable[[str], None]) -> None:
        failure = ""
        try:
            job.run()
        except Exception as error:
            failure = cause_of(error)
        self._ended.put((lane, partial(then, failure)))


def cause_of(error: Exception) -> str:
    """A library's own message may quote the URL."""
    return str(error) if isinstance(error, UndeliveredError | InputError) else f"unexpected {type(error).__name__}"
