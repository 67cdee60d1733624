"""Runs jobs on threads, so that a slow target holds up neither the service nor another target."""

import logging
import queue
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

from hallwatch.errors import InputError

MAX_THREADS = 64
PER_SERVER = 8
"""One dead server, which a thousand sites may share, can hold only this many of the threads."""
TIMEOUT_SECONDS = 10.0
"""For each step of a job, such as connecting."""
RETRY_SECONDS = (2.0, 5.0, 15.0, 30.0, 60.0, 120.0)
"""The wait after each failure. The last repeats, so an alert is out within two minutes of a link coming back."""

Ticket = TypeVar("Ticket")


class UndeliveredError(Exception):
    """A job failed. The message says why, and never holds a URL."""


class Job(NamedTuple):
    server: str
    run: Callable[[], None]


def retry_wait(failures: int) -> float:
    return RETRY_SECONDS[min(failures, len(RETRY_SECONDS)) - 1]


def keep_urls_out_of_logs() -> None:
    """These libraries log the URLs that they fetch."""
    for name in ("httpx", "httpcore", "urllib3", "apprise"):
        library = logging.getLogger(name)
        library.propagate = False
        library.handlers = library.handlers or [logging.NullHandler()]


class DeliveryPool(Generic[Ticket]):
    """A lane has one job at a time. A thread lasts as long as its job, and never keeps the process alive."""

    def __init__(self) -> None:
        self._lanes: dict[Hashable, str] = {}
        self._servers: Counter[str] = Counter()
        self._back: queue.SimpleQueue[tuple[Hashable, Ticket, str]] = queue.SimpleQueue()

    def __len__(self) -> int:
        return len(self._lanes)

    def is_busy(self, lane: Hashable) -> bool:
        return lane in self._lanes

    def has_room(self, server: str) -> bool:
        return len(self._lanes) < MAX_THREADS and self._servers[server] < PER_SERVER

    def send(self, lane: Hashable, ticket: Ticket, job: Job) -> bool:
        """Returns False, and does nothing, if the job has to wait."""
        if self.is_busy(lane) or not self.has_room(job.server):
            return False
        threading.Thread(target=self._run, args=(lane, ticket, job), name="delivery", daemon=True).start()
        self._lanes[lane] = job.server
        self._servers[job.server] += 1
        return True

    def collect(self) -> list[tuple[Ticket, str]]:
        """The jobs that have ended, each with why it failed, or with "" if it didn't."""
        ended = [self._back.get() for _ in range(self._back.qsize())]
        for lane, _, _ in ended:
            self._servers[self._lanes.pop(lane)] -= 1
        return [(ticket, failure) for _, ticket, failure in ended]

    def _run(self, lane: Hashable, ticket: Ticket, job: Job) -> None:
        failure = ""
        try:
            job.run()
        except (UndeliveredError, InputError) as error:
            failure = str(error)
        except Exception as error:  # A library's own message may quote the URL.
            failure = f"unexpected {type(error).__name__}"
        self._back.put((lane, ticket, failure))
