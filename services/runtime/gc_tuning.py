"""Keeps Python's garbage collector from stopping a service.

A full collection walks every object: half a second with a thousand sites' models in memory. So whatever has survived
for a moment is set aside, and only looked at again once in a long while.
"""

import gc
import time

SET_ASIDE_SECONDS = 3.0
CROWDED_SECONDS = 0.3
"""The same for a service with many messages, which leave more to look at."""
FULL_SECONDS = 3600.0


class GcTuner:
    def __init__(self) -> None:
        self._tended = 0.0
        self._full_due = time.monotonic() + FULL_SECONDS

    def tend(self, now: float, *, crowded: bool) -> None:
        if now < self._tended + (CROWDED_SECONDS if crowded else SET_ASIDE_SECONDS):
            return
        self._tended = now
        if now >= self._full_due:
            self._full_due = now + FULL_SECONDS
            gc.unfreeze()
        gc.collect()
        gc.freeze()


GC_TUNER = GcTuner()
"""One for the process, however many services it runs."""
