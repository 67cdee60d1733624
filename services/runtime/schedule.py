"""Something to do for each site, again and again, without doing them all at once."""

from collections import deque
from collections.abc import Collection, Iterator

from services.runtime.clock import Clock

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
