"""What time it is. Every service is handed a `Clock`, and nothing else reads the machine's."""

import threading
import time
from math import inf


class Clock:
    def wall(self) -> float:
        """Seconds since 1970, for dating things. It may be set back or forward."""
        return time.time()

    def elapsed(self) -> float:
        """Seconds since some moment before this process began, for timing things. It never steps."""
        return time.monotonic()

    def sleep(self, seconds: float, unless: threading.Event | None = None) -> bool:
        """Returns whether the event cut it short."""
        return (unless or threading.Event()).wait(seconds)


SYSTEM_CLOCK = Clock()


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

    def restart_if_due(self) -> bool:
        if due := self.due:
            self.start()
        return due
