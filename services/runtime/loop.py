"""The loop that every service runs: take messages, do the work, acknowledge, prove that it is alive."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from hallwatch.errors import InputError, explain
from services.bus import topics
from services.bus.payloads import Health
from services.bus.wire import Bus, Message
from services.runtime.clock import Clock, Timer
from services.runtime.process import COLLECTOR
from services.runtime.share import EVERY_SITE, Share

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.5
"""The longest that timers, and a request to stop, wait when no message comes. Waking is most of an idle mesh's cost."""
HEALTH_SECONDS = 5.0
CROWDED_PER_SECOND = 300
GATHER_SECONDS = 0.008
"""Above that rate of messages, a round lasts at least this long, so that one commit serves many of them."""


class Service:
    """Subclasses fill in the four steps. One bad message, or one failed round of work, never stops the loop."""

    def __init__(self, name: str, bus: Bus, clock: Clock, share: Share = EVERY_SITE) -> None:
        self.name = share.name(name)
        self.bus, self.clock, self.share = bus, clock, share
        self.counts: Counter[str] = Counter()
        self.health_topic = topics.health(self.name)
        self.health_file: Path | None = None
        """Touched whenever our own health message comes back from the broker, for a container's health check."""
        self.check_turn: Callable[[], None] = lambda: None
        """Called before each round's work. It raises if this worker is no longer the one to do it."""
        self.busy = False
        """Set by `work` when it left something undone, so that the loop doesn't wait."""
        self.echoed = False
        """Our health message has come back on this connection, and so has all that the broker had queued for us."""
        self._connections = 0
        self.health_report = Timer(clock, HEALTH_SECONDS)
        self._tally, self._crowded = (clock.elapsed(), 0), False
        self._unacknowledged: list[Message] = []

    def connected(self) -> None:
        """Publish whatever should be retained: the broker may have lost it."""

    def handle(self, message: Message) -> None:
        """Take one message in. Raise `InputError` or `ValidationError` to refuse it."""

    def work(self) -> None:
        """Store and publish what the messages led to, and run the timers. They are acknowledged once this returns."""

    def close(self) -> None:
        """Save what is worth saving."""

    def stuck(self) -> tuple[str, ...]:
        """The sites that it is failing to serve."""
        return ()

    def behind(self) -> tuple[str, ...]:
        """The sites that it has not lately been up to date with."""
        return ()

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                began = self.clock.elapsed()
                self.turn(0 if self.busy else IDLE_SECONDS)
                crowded = self._is_crowded(began)
                COLLECTOR.tend(crowded=crowded)
                if crowded and not self.busy:
                    self.clock.sleep(began + GATHER_SECONDS - self.clock.elapsed())
            self.close()
        finally:
            self.bus.close()

    def turn(self, timeout: float) -> None:
        """One round of the loop."""
        try:
            messages = self.bus.receive(timeout)
            self.check_turn()
            if self.bus.connections != self._connections:
                self._unacknowledged.clear()
                self.bus.subscribe(self.health_topic)
                self.echoed = False
                self.health_report.start(0)
                self.connected()
                self._connections = self.bus.connections
            self._unacknowledged += (message for message in messages if message.qos)
            for message in messages:
                self._take(message)
            self.work()
            self.bus.acknowledge(self._unacknowledged)
            self._unacknowledged.clear()
            self._prove_alive()
        except Exception as error:
            self.complain("failures", error)
            self.clock.sleep(IDLE_SECONDS)

    def complain(self, cause: str, error: Exception | str) -> None:
        """Count a problem. It is logged the 1st, 2nd, 4th, 8th time and so on, so a flood can't fill the log."""
        self.counts[cause] += 1
        count = self.counts[cause]
        if count & (count - 1) == 0:
            trace = error if isinstance(error, Exception) else None
            log.warning("%s: %s (%s: %d so far)", self.name, error, cause, count, exc_info=trace)

    def _is_crowded(self, now: float) -> bool:
        since, count = self._tally
        if now - since >= 1:
            self._crowded = self.counts["messages"] - count > CROWDED_PER_SECOND * (now - since)
            self._tally = now, self.counts["messages"]
        return self._crowded

    def _take(self, message: Message) -> None:
        if message.topic == self.health_topic:
            self.echoed |= not message.retained
            if self.health_file and not message.retained:
                self.health_file.touch()
            return
        self.counts["messages"] += 1
        try:
            self.handle(message)
        except (InputError, ValidationError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            self.complain("refused", f"{message.topic[:200]!r}: {cause}")
        except Exception as error:
            self.complain("failures", error)

    def _prove_alive(self) -> None:
        if self.bus.ready and self.health_report.restart_if_due():
            now, workers = self.clock.machine(), self.share.workers
            sites = {"stuck": frozenset(self.stuck()), "behind": frozenset(self.behind())}
            health = Health(service=self.name, time=now, counts=self.counts, workers=workers, **sites)
            self.bus.publish(self.health_topic, health, retain=True)
