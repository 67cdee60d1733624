"""Keeps Python's garbage collector from stopping a service.

A full collection walks every object: half a second with a thousand sites' models in memory. So whatever has survived
for a moment is set aside, and only looked at again once in a long while.
"""

import gc
import time

SET_ASIDE_SECONDS = 0.3
FULL_SECONDS = 3600.0


class Collector:
    def __init__(self) -> None:
        self._due = 0.0
        self._full_due = time.monotonic() + FULL_SECONDS

    def tend(self, now: float) -> None:
        if now < self._due:
            return
        self._due = now + SET_ASIDE_SECONDS
        if now >= self._full_due:
            self._full_due = now + FULL_SECONDS
            gc.unfreeze()
        gc.collect()
        gc.freeze()


COLLECTOR = Collector()
"""One for the process, however many services it runs."""
