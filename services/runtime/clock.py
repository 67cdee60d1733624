"""What time it is, and what falls due. Every service is handed a `Clock`, and nothing else reads the machine's."""

import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from datetime import datetime, tzinfo
from math import inf

from pydantic import TypeAdapter, ValidationError

STEP_SECONDS = 5.0
"""A change of the wall clock that is larger than any drift."""
SETTLE_SECONDS = 60.0
"""How long a step must last to be believed. A bad answer from a time server or a satellite is put right sooner."""
EARLIEST_DATE = 1e9
"""September 2001. Anything earlier is from a clock that has never been set, or is a count since starting."""
_DATE = TypeAdapter(datetime)


class Clock:
    """One for each process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._offset: float | None = None
        self._stepped_at = inf

    def wall(self) -> float:
        """Seconds since 1970, for dating things. It follows a step of the machine's clock once that has lasted."""
        with self._lock:
            now = self.elapsed()
            offset = self.machine() - now
            self._stepped_at = min(self._stepped_at, now)
            lasted = now - self._stepped_at > SETTLE_SECONDS
            if self._offset is None or lasted or abs(offset - self._offset) < STEP_SECONDS:
                self._offset, self._stepped_at = offset, inf
            return now + self._offset

    def machine(self) -> float:
        """The wall clock as it stands, which is what another process would compare with."""
        return time.time()

    def elapsed(self) -> float:
        """Seconds since some moment before this process began, for timing things. It never steps."""
        return time.monotonic()

    def sleep(self, seconds: float, unless: threading.Event | None = None) -> bool:
        """Returns whether the event cut it short."""
        return (unless or threading.Event()).wait(seconds)


SYSTEM_CLOCK = Clock()


class ForwardClock(Clock):
    """For deadlines that are stored. Where the other's wall is set back, this one runs on, and so stays ahead of it."""

    def __init__(self, other: Clock) -> None:
        self._other, self._lead = other, -inf

    def wall(self) -> float:
        self.reach(self._other.wall())
        return self.elapsed() + self._lead

    def elapsed(self) -> float:
        return self._other.elapsed()

    def reach(self, wall: float) -> None:
        """Be no earlier than this."""
        self._lead = max(self._lead, wall - self.elapsed())


def date_of(given: object, zone: tzinfo) -> float | None:
    """What a device means by ISO 8601, or by seconds or milliseconds since 1970. None if that is no date."""
    try:
        moment = None if given is None else _DATE.validate_python(given)
    except ValidationError:
        return None
    at = moment.replace(tzinfo=moment.tzinfo or zone).timestamp() if moment else 0.0
    return at if at > EARLIEST_DATE else None


class Timer:
    """Falls due `seconds` of elapsed time after it is started. One that is not `started` is due at once."""

    def __init__(self, clock: Clock, seconds: float, *, started: bool = False) -> None:
        self._clock, self._seconds = clock, seconds
        self._due_at = clock.elapsed() + seconds if started else -inf

    @property
    def due(self) -> bool:
        return self._clock.elapsed() >= self._due_at

    def start(self, seconds: float | None = None) -> None:
        self._due_at = self._clock.elapsed() + (self._seconds if seconds is None else seconds)

    def hasten(self, seconds: float) -> None:
        self._due_at = min(self._due_at, self._clock.elapsed() + seconds)

    def restart_if_due(self) -> bool:
        if due := self.due:
            self.start()
        return due


SITES_PER_SECOND = 100
"""A round slows down to keep to this, so that a thousand idle sites cost little."""
SLOWEST_SECONDS = 10.0
"""But it never takes longer than this: timers and heartbeats hang on it."""
GROUP = 10
"""Sites that fall due together, so that one wake-up of each service serves them all."""
SLICE_SECONDS = 0.005
"""What is overdue after this much work waits for the next call, so that alerts can pass in between."""


class Schedule:
    """Hands out each site once a round, evenly spread. A round takes `seconds`, or longer when there are many."""

    def __init__(self, clock: Clock, seconds: float) -> None:
        self._clock, self._seconds = clock, seconds
        self._waiting: deque[str] = deque()
        self._next = 0.0
        self._gap = self._owed = 0.0
        self.behind = False
        """The last call left some sites that were due."""

    def due(self, sites: Collection[str]) -> Iterator[str]:
        now = self._clock.elapsed()
        if not self._waiting and sites and now >= self._next:
            self._waiting.extend(sites)
            self._gap = max(self._seconds, min(len(sites) / SITES_PER_SECOND, SLOWEST_SECONDS)) / len(sites)
            self._next = now
        while self._waiting and now >= self._next and self._clock.elapsed() < now + SLICE_SECONDS:
            site = self._waiting.popleft()
            self._owed += self._gap
            if len(self._waiting) % GROUP == 0:
                self._next, self._owed = self._next + self._owed, 0.0
            if site in sites:
                yield site
        self.behind = bool(self._waiting) and now >= self._next
