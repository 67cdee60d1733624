"""A limit on how often something may be done: a token bucket for each key."""

import math
import threading
import time
from collections.abc import Callable

from fastapi import HTTPException

MAX_KEYS = 50_000
"""Past this the key that has been idle longest is forgotten, so that made-up keys can't fill the memory."""


class Throttle:
    """Allows `burst` at once, and then one every `seconds`."""

    def __init__(self, burst: int, seconds: float, what: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._burst, self._seconds, self._what, self._clock = burst, seconds, what, clock
        self._lock = threading.Lock()
        self._full_at: dict[str, float] = {}

    def take(self, key: str) -> None:
        """Use up one turn, or refuse with 429."""
        with self._lock:
            now = self._clock()
            full_at = max(self._full_at.pop(key, now), now)
            wait = math.ceil(full_at - now - (self._burst - 1) * self._seconds)
            self._full_at[key] = full_at if wait > 0 else full_at + self._seconds
            if len(self._full_at) > MAX_KEYS:
                del self._full_at[next(iter(self._full_at))]
        if wait > 0:
            raise HTTPException(429, f"too many {self._what}; try again in {wait} s", {"Retry-After": str(wait)})

    def give_back(self, key: str) -> None:
        with self._lock:
            if key in self._full_at:
                self._full_at[key] -= self._seconds
