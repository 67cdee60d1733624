"""A limit on how often something may be done: a token bucket for each key."""

import math
import threading

from hallwatch.errors import InputError
from services.runtime.clock import Clock

MAX_KEYS = 50_000
"""Past this the key that has been idle longest is forgotten, so that made-up keys can't fill the memory."""


class TooOftenError(InputError):
    def __init__(self, what: str, wait: int) -> None:
        super().__init__(f"too many {what}; try again in {wait} s")
        self.wait = wait


class RateLimit:
    """Allows `burst` turns at once, and then one every `seconds`."""

    def __init__(self, clock: Clock, burst: int, seconds: float, what: str) -> None:
        self._clock, self._burst, self._seconds, self._what = clock, burst, seconds, what
        self._lock = threading.Lock()
        self._full_at: dict[str, float] = {}

    def take(self, key: str, turns: int = 1) -> None:
        """Use them up, or raise `TooOftenError`. A negative number gives turns back."""
        with self._lock:
            now = self._clock.elapsed()
            full_at = max(self._full_at.pop(key, now), now)
            wait = math.ceil(full_at - now - (self._burst - turns) * self._seconds)
            self._full_at[key] = full_at if wait > 0 else full_at + turns * self._seconds
            if len(self._full_at) > MAX_KEYS:
                del self._full_at[next(iter(self._full_at))]
        if wait > 0:
            raise TooOftenError(self._what, wait)
