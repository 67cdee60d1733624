"""Publishes stored alerts, and makes up for a broker that lost them."""

from collections import deque
from collections.abc import Iterable

from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.wire import Bus
from services.runtime.clock import Clock
from services.store.alerts import Change

RECENT_SECONDS = 60.0
"""A broker that dies forgets what it queued since it last saved, which is at most this long ago."""
GRACE_SECONDS = 5.0
"""Subscribers get this long to come back to a restarted broker before the recent alerts are repeated."""


class AlertPublisher:
    def __init__(self, bus: Bus, clock: Clock) -> None:
        self._bus, self._clock = bus, clock
        self._sent: list[int] = []
        self._recent: deque[tuple[float, Alert]] = deque()
        self._repeat_at: float | None = None

    def publish(self, changes: Iterable[Change]) -> None:
        for number, alert in changes:
            self._publish(alert)
            self._sent.append(number)
            self._recent.append((self._clock.elapsed(), alert))

    def confirmed(self) -> list[int]:
        """The numbers of the changes that the broker has taken. Empty the list once that is stored."""
        return [] if self._bus.unconfirmed else self._sent

    def connected(self) -> None:
        if self._bus.connections > 1:
            self._repeat_at = self._clock.elapsed() + GRACE_SECONDS

    def repeat_if_due(self) -> None:
        now = self._clock.elapsed()
        if not self._bus.ready or now < (self._repeat_at or now):
            return
        if self._repeat_at:
            self._repeat_at = None
            for _, alert in self._recent:
                self._publish(alert)
        while self._recent and self._recent[0][0] < now - RECENT_SECONDS:
            self._recent.popleft()

    def _publish(self, alert: Alert) -> None:
        self._bus.publish(topics.alerts(alert.site, alert.kind), alert, qos=1)
