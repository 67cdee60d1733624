import gc
import sys
import weakref

from hallwatch.units import HOUR
from services.runtime.process import GROWTH, Collector
from tests.clock import FakeClock


class Cycle:
    def __init__(self):
        self.itself = self


def test_what_was_set_aside_is_collected_only_once_the_heap_has_grown(monkeypatch):
    clock, cycle = FakeClock(), Cycle()
    collector, alive = Collector(clock), weakref.ref(cycle)

    def after_an_hour_with(blocks):
        monkeypatch.setattr(sys, "getallocatedblocks", lambda: blocks)
        clock.advance(HOUR)
        collector.tend(crowded=False)

    try:
        after_an_hour_with(1000)
        del cycle
        after_an_hour_with(1000 * GROWTH - 1)
        assert alive()
        after_an_hour_with(1000 * GROWTH + 1)
        assert not alive()
    finally:
        gc.unfreeze()
