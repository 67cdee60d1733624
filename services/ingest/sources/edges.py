"""Tells what has just happened from what is only being said again. No I/O: messages in, news out.

Home systems publish states, not events. They retain them, repeat them with each battery report, and send their caches
again after a restart. So movement is a change between two values heard over one unbroken connection, from the device
to us. After any break the next value only says how things stand.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Literal, NamedTuple

from pydantic import JsonValue

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.sources import Feed
from hallwatch.messages.controls import Availability
from services.bus.wire import Message
from services.ingest.sources import values
from services.ingest.sources.presets import Gate, Tap

Part = tuple[Literal["device", "battery", "bridge", "agent"], str]


class Change(NamedTuple):
    sensor: str
    state: str


News = Change | Availability


class Edges:
    """The sensors of one broker, called `broker` in alerts.

    `down` are the parts last reported out of order, and `lit` the sensors last reported on.
    """

    def __init__(
        self, broker: str, taps: Sequence[Tap], down: Collection[Part] = (), lit: Collection[str] = ()
    ) -> None:
        self._broker, self._taps = broker, taps
        self._down, self._lit = set(down), set(lit)
        self._states: dict[Tap, str] = {}
        self._enrolled: dict[Tap, bool] = {tap: True for tap in taps if tap.feed}
        """For sensors known to be a gate's own, whether it still lists them."""
        self._batteries: defaultdict[str, dict[str, bool | None]] = defaultdict(dict)
        self._news: list[News] = []
        self._readers: defaultdict[str, list[Callable[[JsonValue, bool], None]]] = defaultdict(list)
        gates = dict.fromkeys(tap.gate for tap in taps if tap.gate)
        self._rolls = {gate.roll for gate in gates if gate.roll}
        for gate in gates:
            self._readers[gate.status].append(partial(self._gate_status, gate))
            if gate.roll:
                self._readers[gate.roll].append(partial(self._roll_call, gate))
        for tap in taps:
            self._readers[tap.topic].append(partial(self._state, tap))
            if tap.availability:
                self._readers[tap.availability].append(partial(self._device_status, tap))
            for topic, path in tap.batteries:
                self._readers[topic].append(partial(self._battery, tap, topic, path))

    @property
    def topics(self) -> list[str]:
        return list(self._readers)

    def news(self) -> list[News]:
        """What has come of the calls since the last time."""
        news, self._news = self._news, []
        return news

    def interrupt(self) -> None:
        """The connection is new, so anything may have been missed."""
        self._forget(self._taps)

    def connection(self, up: bool) -> None:
        if self._report(("bridge", self._broker), up) and not up:
            self.interrupt()

    def handle(self, message: Message) -> None:
        """Raises `InputError` for a payload that makes no sense, after those who could use it have done so."""
        limit = values.MAX_LIST_BYTES if message.topic in self._rolls else values.MAX_PAYLOAD_BYTES
        document = values.decode(message.payload, limit)
        refusal = None
        for read in self._readers.get(message.topic, ()) if document is not None else ():
            try:
                read(document, message.retained)
            except InputError as error:
                refusal = error
        if refusal:
            raise refusal

    def _state(self, tap: Tap, document: JsonValue, retained: bool) -> None:
        if (found := values.first_of(document, tap.paths)) is None:
            return
        path, text = found
        if tap.gate and not retained:  # Home Assistant's birth message is not retained, so it is easily missed.
            self._gate_is(tap.gate, True)
        if not tap.availability:
            self._device_is(tap, text != "unavailable")
        if text in ("unavailable", "unknown"):
            self._forget([tap])
            return
        feed = tap.feed or Feed()
        if state := values.switch(path, text, feed) if shows(tap.kind, Evidence.PERSON) or feed.on_value else text:
            before = OFF if feed.momentary and state == ON else self._states.get(tap)
            self._settle(tap, state, is_change=before not in (None, state) and not retained)

    def _settle(self, tap: Tap, state: str, *, is_change: bool) -> None:
        self._states[tap] = state
        if is_change:
            self._report(("device", tap.sensor), True)
        if is_change or (state == OFF and tap.sensor in self._lit):  # Or a door that was shut unheard stays open.
            self._tell(tap, state)

    def _tell(self, tap: Tap, state: str) -> None:
        self._lit.discard(tap.sensor)
        if state == ON and not (tap.feed and tap.feed.momentary):
            self._lit.add(tap.sensor)
        self._news.append(Change(tap.sensor, state))

    def _forget(self, taps: Sequence[Tap]) -> None:
        """A motion sensor that stays on means continued movement. That ends where our knowledge does, not later."""
        for tap in taps:
            self._states.pop(tap, None)
            if shows(tap.kind, Evidence.MOVEMENT) and tap.sensor in self._lit and not (tap.feed and tap.feed.momentary):
                self._tell(tap, OFF)

    def _gate_status(self, gate: Gate, document: JsonValue, _retained: bool) -> None:
        if (online := values.is_online(document)) is not None:
            self._gate_is(gate, online)

    def _gate_is(self, gate: Gate, online: bool) -> None:
        if self._report(("bridge", gate.name), online):
            self._forget([tap for tap in self._taps if tap.gate == gate])

    def _device_status(self, tap: Tap, document: JsonValue, _retained: bool) -> None:
        if (online := values.is_online(document)) is not None:
            self._device_is(tap, online and self._enrolled.get(tap, True))

    def _device_is(self, tap: Tap, online: bool) -> None:
        if self._report(("device", tap.sensor), online):
            self._forget([tap])

    def _roll_call(self, gate: Gate, document: JsonValue, _retained: bool) -> None:
        """A device that is renamed, disabled or removed says nothing of it on its own topics."""
        if not isinstance(document, list):
            raise InputError("a list of devices that is no list")
        names = [values.pick(device, "friendly_name") for device in document if not values.pick(device, "disabled")]
        for tap in self._taps:
            listed = tap.device in names
            if tap.gate == gate and (listed or tap in self._enrolled):
                if self._enrolled.get(tap, True) != listed:
                    self._device_is(tap, listed)
                self._enrolled[tap] = listed

    def _battery(self, tap: Tap, topic: str, path: str, document: JsonValue, _retained: bool) -> None:
        """A device may have both a level and a warning. Either can say that it is low."""
        if (good := values.battery_is_good(document, path)) is not None:
            self._batteries[tap.sensor][topic] = good
            self._report(("battery", tap.sensor), all(self._batteries[tap.sensor].values()))

    def _report(self, part: Part, ok: bool) -> bool:
        """Returns whether that is news."""
        if ok != (part in self._down):
            return False
        self._down ^= {part}
        self._news.append(Availability(part=part[0], name=part[1], ok=ok))
        return True
