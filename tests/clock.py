"""A clock that the test moves."""

import threading
import time

from services.runtime.clock import Clock


class FakeClock(Clock):
    """It starts at the real date, unless given another. Sleeping in the test's own thread takes no real time."""

    def __init__(self, start=None):
        super().__init__()
        self._elapsed, self._lead = 1000.0, (start or time.time()) - 1000.0
        self._owner = threading.current_thread()
        self.while_sleeping = lambda: None

    def machine(self):
        return self._elapsed + self._lead

    def elapsed(self):
        return self._elapsed

    def advance(self, seconds):
        self._elapsed += seconds

    def step(self, seconds):
        """Set the wall forward or back, with no time passing."""
        self._lead += seconds

    def restart(self):
        """As a new process would, believe whatever the machine says."""
        Clock.__init__(self)

    def sleep(self, seconds, unless=None):
        """Another thread wakes when the test has moved the clock that far, or else in real time."""
        unless, due = unless or threading.Event(), self._elapsed + seconds
        if threading.current_thread() is self._owner:
            self.advance(max(0.0, seconds))
            self.while_sleeping()
        else:
            latest = time.monotonic() + seconds
            while self._elapsed < due and time.monotonic() < latest and not unless.wait(min(seconds, 0.01)):
                pass
        return unless.is_set()


class SkippingClock(Clock):
    """The real one, for services on threads of their own, which the test can put further `ahead`."""

    ahead = 0.0

    def machine(self):
        return super().machine() + self.ahead

    def elapsed(self):
        return super().elapsed() + self.ahead
