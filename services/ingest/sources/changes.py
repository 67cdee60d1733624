"""Tells what has just happened from what is only being said again. No I/O: messages in, news out.

Home systems publish states, not events. They retain them, repeat them with each battery report, and send their caches
again after a restart. So movement is a change between two values heard over one unbroken connection, from the device
to us. After any break the next value only says how things stand.

Alarms and temperatures matter however they are heard, even retained. A button has no state: each action is a press.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Literal, NamedTuple

from pydantic import JsonValue

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.readings import PRESS_SECONDS, pressed_at
from hallwatch.logs.states import switch_state
from hallwatch.messages.controls import Availability
from services.bus.wire import Message
from services.ingest.sources import values
from services.ingest.sources.presets import SensorTopics, SourceBridge

Part = tuple[Literal["device", "battery", "bridge", "agent"], str]


class Change(NamedTuple):
    sensor: str
    state: str


News = Change | Availability


class ChangeFilter:
    """The sensors of one broker, called `broker` in alerts.

    `down` are the parts last reported out of order, and `left_on` the sensors last reported on.
    """

    def __init__(
        self,
        broker: str,
        sensors: Sequence[SensorTopics],
        down: Collection[Part] = (),
        left_on: Collection[str] = (),
        *,
        now: Callable[[], float],
    ) -> None:
        self._broker, self._sensors, self._now = broker, sensors, now
        self._down, self._left_on = set(down), set(left_on)
        self._states: dict[SensorTopics, str] = {}
        self._enrolled: dict[SensorTopics, bool] = {sensor: True for sensor in sensors if sensor.feed}
        """For sensors known to be a bridge's own, whether it still lists them."""
        self._batteries: defaultdict[str, dict[str, bool | None]] = defaultdict(dict)
        self._ranks: dict[SensorTopics, int] = {}
        """For a sensor whose fields come apart, the place in its `paths` of the best that it has sent."""
        self._pressed: dict[SensorTopics, float] = {}
        self._news: list[News] = []
        self._readers: defaultdict[str, list[Callable[[JsonValue, bool], None]]] = defaultdict(list)
        bridges = dict.fromkeys(sensor.bridge for sensor in sensors if sensor.bridge)
        self._device_lists = {bridge.device_list for bridge in bridges if bridge.device_list}
        for bridge in bridges:
            self._readers[bridge.status].append(partial(self._bridge_status, bridge))
            if bridge.device_list:
                self._readers[bridge.device_list].append(partial(self._device_list, bridge))
        for sensor in sensors:
            self._readers[sensor.topic].append(partial(self._state, sensor))
            for topic, field in sensor.also:
                self._readers[topic].append(partial(self._one_field, sensor, field))
            if sensor.availability:
                self._readers[sensor.availability].append(partial(self._device_status, sensor))
            for topic, path in sensor.batteries:
                self._readers[topic].append(partial(self._battery, sensor, topic, path))

    @property
    def topics(self) -> list[str]:
        return list(self._readers)

    def news(self) -> list[News]:
        """What has come of the calls since the last time."""
        news, self._news = self._news, []
        return news

    def interrupt(self) -> None:
        """The connection is new, so anything may have been missed."""
        self._forget(self._sensors)

    def connection(self, up: bool) -> None:
        if self._report(("bridge", self._broker), up) and not up:
            self.interrupt()

    def handle(self, message: Message) -> None:
        """Raises `InputError` for a payload that makes no sense, after those who could use it have done so."""
        limit = values.MAX_LIST_BYTES if message.topic in self._device_lists else values.MAX_PAYLOAD_BYTES
        document = values.decode(message.payload, limit)
        refusal = None
        for read in self._readers.get(message.topic, ()) if document is not None else ():
            try:
                read(document, message.retained)
            except InputError as error:
                refusal = error
        if refusal:
            raise refusal

    def _state(self, sensor: SensorTopics, document: JsonValue, retained: bool) -> None:
        if found := values.first_of(document, sensor.paths):
            self._value(sensor, *found, retained)

    def _one_field(self, sensor: SensorTopics, field: str, document: JsonValue, retained: bool) -> None:
        """Other JSON on such a topic is another device's, whose name happens to end like a field."""
        text = values.pick(document, "event_type") if isinstance(document, dict | list) else document
        if isinstance(text, str):
            rank = sensor.paths.index(field) if field in sensor.paths and not shows(sensor.kind, Evidence.BUTTON) else 0
            if rank < self._ranks.setdefault(sensor, rank):
                self._ranks[sensor] = rank
                self._states.pop(sensor, None)
            if rank == self._ranks[sensor]:
                self._value(sensor, field, text, retained)

    def _value(self, sensor: SensorTopics, field: str, text: str, retained: bool) -> None:
        if sensor.bridge and not retained:  # Home Assistant's birth message is not retained, so it is easily missed.
            self._bridge_is(sensor.bridge, True)
        if not sensor.availability:
            self._device_is(sensor, text != "unavailable")
        if text in ("unavailable", "unknown"):
            self._forget([sensor])
            return
        if shows(sensor.kind, Evidence.BUTTON) and (field == "action" or not switch_state(text)):
            self._press(sensor, field, text, retained)
        elif state := values.state_of(sensor, field, text):
            before = OFF if sensor.feed and sensor.feed.momentary and state == ON else self._states.get(sensor)
            is_change = before not in (None, state) and not retained
            alarming = state == ON and shows(sensor.kind, Evidence.ALARM) and sensor.name not in self._left_on
            self._settle(sensor, state, is_change=is_change)
            if not is_change and before != state and (alarming or shows(sensor.kind, Evidence.TEMPERATURE)):
                self._tell(sensor, state)

    def _press(self, sensor: SensorTopics, field: str, text: str, retained: bool) -> None:
        """Home Assistant gives the time of the last press, and gives it again whenever it starts."""
        if (pressed := pressed_at(text)) is None:
            is_press = not retained and values.state_of(sensor, field, text) == ON
        else:
            before, self._pressed[sensor] = self._pressed.get(sensor), pressed
            is_press = abs(self._now() - pressed) <= PRESS_SECONDS if before is None else pressed != before
        if is_press:
            self._report(("device", sensor.name), True)
            self._news.append(Change(sensor.name, ON))

    def _settle(self, sensor: SensorTopics, state: str, *, is_change: bool) -> None:
        self._states[sensor] = state
        if is_change:
            self._report(("device", sensor.name), True)
        if is_change or (state == OFF and sensor.name in self._left_on):  # Or a door that was shut unheard stays open.
            self._tell(sensor, state)

    def _tell(self, sensor: SensorTopics, state: str) -> None:
        self._left_on.discard(sensor.name)
        if state == ON and not (sensor.feed and sensor.feed.momentary):
            self._left_on.add(sensor.name)
        self._news.append(Change(sensor.name, state))

    def _forget(self, sensors: Sequence[SensorTopics]) -> None:
        """A motion sensor that stays on means continued movement. That ends where our knowledge does, not later."""
        for sensor in sensors:
            self._states.pop(sensor, None)
            if (
                shows(sensor.kind, Evidence.MOVEMENT)
                and sensor.name in self._left_on
                and not (sensor.feed and sensor.feed.momentary)
            ):
                self._tell(sensor, OFF)

    def _bridge_status(self, bridge: SourceBridge, document: JsonValue, _retained: bool) -> None:
        if (online := values.is_online(document)) is not None:
            self._bridge_is(bridge, online)

    def _bridge_is(self, bridge: SourceBridge, online: bool) -> None:
        if self._report(("bridge", bridge.name), online):
            self._forget([sensor for sensor in self._sensors if sensor.bridge == bridge])

    def _device_status(self, sensor: SensorTopics, document: JsonValue, _retained: bool) -> None:
        if (online := values.is_online(document)) is not None:
            self._device_is(sensor, online and self._enrolled.get(sensor, True))

    def _device_is(self, sensor: SensorTopics, online: bool) -> None:
        if self._report(("device", sensor.name), online):
            self._forget([sensor])

    def _device_list(self, bridge: SourceBridge, document: JsonValue, _retained: bool) -> None:
        """A device that is renamed, disabled or removed says nothing of it on its own topics."""
        if not isinstance(document, list):
            raise InputError("a list of devices that is no list")
        names = [values.pick(device, "friendly_name") for device in document if not values.pick(device, "disabled")]
        for sensor in self._sensors:
            listed = sensor.device in names
            if sensor.bridge == bridge and (listed or sensor in self._enrolled):
                if self._enrolled.get(sensor, True) != listed:
                    self._device_is(sensor, listed)
                self._enrolled[sensor] = listed

    def _battery(self, sensor: SensorTopics, topic: str, path: str, document: JsonValue, _retained: bool) -> None:
        """A device may have both a level and a warning. Either can say that it is low."""
        if (good := values.battery_is_good(document, path)) is not None:
            self._batteries[sensor.name][topic] = good
            self._report(("battery", sensor.name), all(self._batteries[sensor.name].values()))

    def _report(self, part: Part, ok: bool) -> bool:
        """Returns whether that is news."""
        if ok != (part in self._down):
            return False
        self._down ^= {part}
        self._news.append(Availability(part=part[0], name=part[1], ok=ok))
        return True
