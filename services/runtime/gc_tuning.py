"""Keeps Python's garbage collector from stopping a service.

A full collection walks every object: half a second with a thousand sites' models in memory. So whatever has survived
for a moment is set aside, and only looked at again once an hour.
"""

import gc

from hallwatch.units import HOUR
from services.runtime.clock import SYSTEM_CLOCK, Timer

SET_ASIDE_SECONDS = 3.0
CROWDED_SECONDS = 0.3
"""The same for a service with many messages, which leave more to look at."""

_set_aside, _in_full = Timer(SYSTEM_CLOCK, SET_ASIDE_SECONDS), Timer(SYSTEM_CLOCK, HOUR, started=True)


def tend_collector(*, crowded: bool) -> None:
    """Its timers are the process's, however many services call it."""
    if _set_aside.due:
        _set_aside.start(CROWDED_SECONDS if crowded else None)
        if _in_full.restart_if_due():
            gc.unfreeze()
        gc.collect()
        gc.freeze()
