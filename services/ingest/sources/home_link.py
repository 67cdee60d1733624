"""A home whose own Mosquitto dials us: whether its link is up, and when each of its messages was sent. No I/O.

MQTT dates nothing, and a bridge that comes back sends its queue as if it were new. But the home's broker publishes
its uptime every few seconds, and those beats wait in the same queue. Adding them up gives the time that the stream
has reached, which is never later than the truth. The link is up while that time is the present.
"""

from collections.abc import Sequence

from hallwatch.errors import InputError
from services.bus.topics import LINK_BEAT, LINK_STATE
from services.bus.wire import Message
from services.ingest.sources.changes import ChangeFilter, News, SourceState
from services.ingest.sources.presets import LINK, SensorTopics
from services.runtime.clock import Clock

BEAT_SECONDS = 10
SILENT_SECONDS = 3 * BEAT_SECONDS
"""With the minute that a lost bridge is given to come back, people are told within two."""
PACE_SECONDS = 2.0
"""Two beats that arrive as far apart as they were sent, to within this, have not waited. Uptime is in whole seconds."""


class HomeLink:
    """It keeps its place in `known`, which is saved with the readings."""

    def __init__(self, sensors: Sequence[SensorTopics], known: SourceState, clock: Clock, since: float | None) -> None:
        self.changes = ChangeFilter(LINK.name, sensors, known, clock, since)
        self._known, self._clock = known, clock
        known.reached = known.reached or clock.wall()
        self._beat_arrived: float | None = None
        self._dropped = known.uptime is None

    @property
    def behind(self) -> bool:
        return self._clock.wall() - self._known.reached > SILENT_SECONDS

    def handle(self, message: Message) -> None:
        """One under the topic that it has in the home."""
        if message.topic == LINK_STATE:  # The bridge's birth and will.
            self._beat_arrived, self._dropped = None, message.payload != b"1" or self._known.uptime is None
        elif message.topic == LINK_BEAT:
            self._beat(message)
        elif self.changes.reads(message.topic):
            self.changes.handle(message, sent=self._known.reached if self.behind else None)

    def news(self) -> list[News]:
        self.changes.connection(not (self._dropped or self.behind))
        return self.changes.news()

    def _beat(self, message: Message) -> None:
        if not (seconds := message.payload.removesuffix(b" seconds")).isdigit() or len(seconds) > 10:
            raise InputError("not Mosquitto's uptime")
        known, uptime, arrived = self._known, int(seconds), self._clock.elapsed()
        passed = 0 if known.uptime is None else uptime - known.uptime
        if passed < 0 and uptime <= SILENT_SECONDS:  # It has restarted, after a time that only the pace can make up.
            passed = uptime
        gap = 0.0 if self._beat_arrived is None else arrived - self._beat_arrived
        on_pace = 0 < passed < 2 * gap and abs(gap - passed) <= PACE_SECONDS
        known.reached = self._clock.wall() if on_pace else min(self._clock.wall(), known.reached + passed)
        known.uptime, self._beat_arrived = uptime, arrived
        self._dropped &= message.retained
