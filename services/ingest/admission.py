"""What a live site lets in: well-formed readings of its own sensors, each once, at a rate that a sensor can have."""

from collections import Counter
from collections.abc import Collection, Iterable
from hashlib import blake2b

from pydantic import ValidationError

from hallwatch.errors import InputError, explain
from hallwatch.logs.states import reading_state
from services.bus import topics
from services.bus.payloads import MAX_READING_BYTES, Reading
from services.bus.wire import Message
from services.runtime.clock import Clock, Timer
from services.runtime.rate_limit import RateLimit, TooOftenError

READINGS_PER_SECOND = 20.0
BURST = 500
"""One sensor's limit. The fastest real ones report a few times a second."""
OVERSIZE_READINGS = 50
"""A message that is too large counts as this many, since it may be megabytes."""
MUTE_SECONDS = 60.0
"""A topic that goes over is not even subscribed to for this long, so that it costs the other sites nothing."""
BACKLOG_SECONDS = 5.0
"""After connecting there is no limit for this long: the broker delivers all that it queued meanwhile."""
RECEIPTS = 2000
"""Readings remembered in order to know a repeat: twice what can be unacknowledged at once."""
MARK_BYTES = 10
"""A new reading is taken for a repeat less than once in 10¹⁹."""

UNKNOWN_SENSORS = ""
"""All unknown sensors share one allowance, under this name."""


def _mark(receipt: str) -> bytes:
    return blake2b(receipt.encode(), digest_size=MARK_BYTES).digest()


class Admission:
    def __init__(self, site: str, muted: dict[str, float], clock: Clock) -> None:
        self.refused: Counter[str] = Counter()
        self.backlog = Timer(clock, BACKLOG_SECONDS, started=True)
        self._site, self._muted, self._clock = site, muted, clock
        self._limit = RateLimit(clock, BURST, 1 / READINGS_PER_SECOND, "readings")
        self._receipts = bytearray()
        """The `_mark` of each. As text they would be most of a home's memory."""

    def remember(self, receipts: Iterable[str]) -> None:
        self._receipts += b"".join(map(_mark, receipts))
        del self._receipts[: -MARK_BYTES * RECEIPTS]

    def admit(
        self, sensor: str, message: Message, known: Collection[str], switches: Collection[str]
    ) -> tuple[str, str, Reading] | None:
        """The reading's state, its receipt and itself, or None for one that was already taken."""
        cost = OVERSIZE_READINGS if len(message.payload) > MAX_READING_BYTES else 1
        self._charge(sensor if sensor in known else UNKNOWN_SENSORS, cost)
        if sensor not in known:
            raise self._refusal("unknown sensor", "the floorplan has no such sensor")
        if message.retained:
            raise self._refusal("retained", "a retained state is not a new reading")
        reading = self._parse(message.payload)
        if (state := reading_state(reading.state, switch=sensor in switches)) is None:
            raise self._refusal("malformed", f"{reading.state!r} is not a state")
        name = reading.time if reading.id is None else reading.id
        receipt = f"{sensor}|{state}|{name}" if name is not None else f"{sensor}|{state}|mid {message.mid}"
        if (name is not None or message.redelivered) and _mark(receipt) in self._receipts:
            self.refused["duplicate"] += 1
            return None
        if name is None and not message.qos:
            return state, "", reading
        self.remember([receipt])
        return state, receipt, reading

    def filters(self, known: Collection[str]) -> set[str]:
        """What to subscribe to: every reading of the site or, during a flood, those of each well-behaved sensor."""
        for name in [name for name, until in self._muted.items() if not 0 < until - self._clock.wall() <= MUTE_SECONDS]:
            del self._muted[name]
        if not self._muted:
            return {topics.readings(self._site, topics.ANY)}
        return {topics.readings(self._site, sensor) for sensor in known if sensor not in self._muted}

    def _parse(self, payload: bytes) -> Reading:
        if len(payload) > MAX_READING_BYTES:
            raise self._refusal("too large", f"a reading is at most {MAX_READING_BYTES} bytes")
        try:
            if payload.lstrip().startswith(b"{"):
                return Reading.model_validate_json(payload)
            return Reading(state=payload.decode())
        except ValidationError as error:
            raise self._refusal("malformed", explain(error)) from None
        except UnicodeDecodeError:
            raise self._refusal("malformed", "a reading is UTF-8 text") from None

    def _charge(self, name: str, cost: int) -> None:
        try:
            if self.backlog.due:
                self._limit.take(name, cost)
        except TooOftenError:
            self._muted[name] = self._clock.wall() + MUTE_SECONDS
            raise self._refusal("flood", f"more than {READINGS_PER_SECOND:.0f} readings a second") from None

    def _refusal(self, cause: str, explanation: str) -> InputError:
        self.refused[cause] += 1
        return InputError(explanation)
