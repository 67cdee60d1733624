"""Tells what has just happened from what is only being said again. No I/O: messages in, news out.

Home systems publish states, not events. They retain them, repeat them with each battery report, and send their caches
again after a restart. So movement is a change from the last value that a sensor gave, however long ago and whatever
has restarted since. Its very first value, a retained one, and one from a bridge's cache only say how things stand.

Alarms and temperatures matter however they are heard, even retained. A button has no state: each action is a press.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import partial
from math import inf
from typing import Literal, NamedTuple

from pydantic import BaseModel, JsonValue

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.readings import PRESS_SECONDS, pressed_at
from hallwatch.logs.states import switch_state
from hallwatch.messages.controls import Availability
from services.bus.wire import Message
from services.ingest.sources import values
from services.ingest.sources.presets import SensorTopics, SourceBridge
from services.runtime.clock import Clock, date_of

Part = tuple[Literal["device", "battery", "bridge", "agent"], str]

CACHE_SECONDS = 10.0
"""A bridge sends its cache within this long of starting."""

EVER_CHANGING = ("linkquality", "last_seen", "elapsed")
"""Zigbee2MQTT's own additions to any message."""


class Said(NamedTuple):
    """A sensor's latest value, whether or not that is movement."""

    sensor: str
    state: str
    topic: str


class Change(NamedTuple):
    sensor: str
    state: str
    time: float


News = Said | Change | Availability


class SourceState(BaseModel):
    """What is kept across a restart."""

    said: dict[str, str] = {}
    told: dict[str, str] = {}
    """Each sensor's last value, and the last that was passed on as a reading."""
    topics: dict[str, str] = {}
    """Where each was heard. Until then, one that no source lists may be behind any of them."""
    down: list[Availability] = []
    """What the journal has been told is out of order."""
    uptime: int | None = None
    reached: float = 0.0
    """Of a home that dials us: its broker's uptime at the last beat, and the earliest that this can have been."""

    def keep(self, news: News) -> None:
        if isinstance(news, Said):
            self.said[news.sensor], self.topics[news.sensor] = news.state, news.topic
        elif isinstance(news, Change):
            self.told[news.sensor] = news.state
        else:
            self.down = [out for out in self.down if (out.part, out.name) != (news.part, news.name)]
            self.down += [] if news.ok else [news]

    def lost(self) -> set[str]:
        """The sensors behind lost bridges."""
        return {sensor for out in self.down for sensor in out.sensors}


class ChangeFilter:
    """The sensors of one broker, called `broker` in alerts. What is `known` of them held until `since`."""

    def __init__(
        self, broker: str, sensors: Sequence[SensorTopics], known: SourceState, clock: Clock, since: float | None = None
    ) -> None:
        self._broker, self._sensors, self._clock = broker, sensors, clock
        self._down: set[Part] = {(out.part, out.name) for out in known.down}
        self._said, self._told = dict(known.said), dict(known.told)
        self._heard_on = known.topics
        self._heard: set[str] = set()
        """The sensors that have given a value since their bridge, or our connection, was last new."""
        self._started: dict[SourceBridge | None, float] = {}
        """When each bridge last said that it had started, in elapsed time."""
        self._enrolled: dict[SensorTopics, bool] = {sensor: True for sensor in sensors if sensor.feed}
        """For sensors known to be a bridge's own, whether it still lists them."""
        self._batteries: defaultdict[str, dict[str, bool | None]] = defaultdict(dict)
        self._ranks: dict[SensorTopics, int] = {}
        """For a sensor whose fields come apart, the place in its `paths` of the best that it has sent."""
        self._pressed: dict[SensorTopics, float] = {}
        self._documents: dict[SensorTopics, JsonValue] = {}
        self._news: list[News] = []
        self._sent = 0.0
        """When the message in hand was sent."""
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
        self._release(sensors, since)

    @property
    def topics(self) -> list[str]:
        return list(self._readers)

    def reads(self, topic: str) -> bool:
        return topic in self._readers

    def news(self) -> list[News]:
        """What has come of the calls since the last time."""
        news, self._news = self._news, []
        return news

    def interrupt(self) -> None:
        """The connection is new, so anything may have been missed."""
        self._heard.clear()
        self._release(self._sensors)

    def connection(self, up: bool) -> None:
        if self._report(("bridge", self._broker), up, self._sensors) and not up:
            self.interrupt()

    def handle(self, message: Message, sent: float | None = None) -> None:
        """Raises `InputError` for a payload that makes no sense, after those who could use it have done so."""
        self._sent = sent or self._clock.wall()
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
            seen = date_of(values.pick(document, "last_seen"), UTC)
            if (
                found == ("sos", "True")
                and self._is_same_again(sensor, document)
                and not retained
                and not self._is_cached(sensor, seen)
            ):
                self._tell(sensor.name, ON, self._clock.wall())
            self._value(sensor, *found, retained, seen)

    def _is_same_again(self, sensor: SensorTopics, document: JsonValue) -> bool:
        """Some buttons leave `sos` set. A message with no other news, such as of the battery, may be another press."""
        assert isinstance(document, dict)
        rest = {field: value for field, value in document.items() if field not in EVER_CHANGING}
        before, self._documents[sensor] = self._documents.get(sensor, rest), rest
        return self._said.get(sensor.name) == ON and before == rest

    def _one_field(self, sensor: SensorTopics, field: str, document: JsonValue, retained: bool) -> None:
        """Other JSON on such a topic is another device's, whose name happens to end like a field."""
        text = values.pick(document, "event_type") if isinstance(document, dict | list) else document
        if isinstance(text, str):
            rank = sensor.paths.index(field) if field in sensor.paths and not shows(sensor.kind, Evidence.BUTTON) else 0
            if rank < self._ranks.setdefault(sensor, rank):
                self._ranks[sensor] = rank
                self._said.pop(sensor.name, None)
            if rank == self._ranks[sensor]:
                self._value(sensor, field, text, retained)

    def _value(self, sensor: SensorTopics, field: str, text: str, retained: bool, seen: float | None = None) -> None:
        if sensor.bridge and not retained:  # Home Assistant's birth message is not retained, so it is easily missed.
            self._bridge_is(sensor.bridge, True)
        if not sensor.availability:
            self._device_is(sensor, text != "unavailable")
        if text in ("unavailable", "unknown"):
            self._release([sensor])
            return
        if shows(sensor.kind, Evidence.BUTTON) and (field == "action" or not switch_state(text)):
            self._press(sensor, field, text, retained)
        elif state := values.state_of(sensor, field, text):
            before = OFF if sensor.feed and sensor.feed.momentary and state == ON else self._said.get(sensor.name)
            changed = before not in (None, state) and not retained and not self._is_cached(sensor, seen)
            time = seen or self._sent
            if not retained:
                self._heard.add(sensor.name)
            self._settle(sensor, state, time, changed=changed)
            alarming = state == ON and shows(sensor.kind, Evidence.ALARM)
            if self._told.get(sensor.name) != state and (alarming or shows(sensor.kind, Evidence.TEMPERATURE)):
                self._tell(sensor.name, state, time)

    def _press(self, sensor: SensorTopics, field: str, text: str, retained: bool) -> None:
        """Home Assistant gives the time of the last press, and gives it again whenever it starts."""
        if (pressed := pressed_at(text)) is None:
            is_press = not retained and values.state_of(sensor, field, text) == ON
        else:
            before, self._pressed[sensor] = self._pressed.get(sensor), pressed
            is_press = abs(self._sent - pressed) <= PRESS_SECONDS if before is None else pressed != before
        if is_press:
            self._report(("device", sensor.name), True)
            self._news.append(Change(sensor.name, ON, self._sent))

    def _is_cached(self, sensor: SensorTopics, seen: float | None) -> bool:
        """Whether this may be what a bridge had saved some time before it stopped, rather than something new."""
        running = self._clock.elapsed() - self._started.get(sensor.bridge, -inf)
        is_new = seen is not None and self._sent - seen <= running + 1
        return sensor.name not in self._heard and running < CACHE_SECONDS and not is_new

    def _settle(self, sensor: SensorTopics, state: str, time: float, *, changed: bool) -> None:
        name = sensor.name
        if self._said.get(name) != state:
            self._said[name] = state
            self._news.append(Said(name, state, sensor.topic))
        if changed:
            self._report(("device", name), True)
        shut_unheard = state == OFF and self._told.get(name) == ON  # Or the door would stay open.
        if (changed and (state != OFF or self._told.get(name) != OFF)) or shut_unheard:
            self._tell(name, state, time)

    def _tell(self, sensor: str, state: str, time: float) -> None:
        self._told[sensor] = state
        self._news.append(Change(sensor, state, time))

    def _release(self, sensors: Sequence[SensorTopics], time: float | None = None) -> None:
        """A motion sensor that stays on means continued movement. That ends where our knowledge does, not later."""
        for sensor in sensors:
            held = self._told.get(sensor.name) == ON and not (sensor.feed and sensor.feed.momentary)
            if held and shows(sensor.kind, Evidence.MOVEMENT):
                self._tell(sensor.name, OFF, time or self._clock.wall())

    def _bridge_status(self, bridge: SourceBridge, document: JsonValue, retained: bool) -> None:
        if (online := values.is_online(document)) is not None:
            self._bridge_is(bridge, online)
            if online and not retained:
                self._started[bridge] = self._clock.elapsed()

    def _bridge_is(self, bridge: SourceBridge, online: bool) -> None:
        theirs = [sensor for sensor in self._sensors if sensor.bridge == bridge]
        if self._report(("bridge", bridge.name), online, theirs):
            self._heard -= {sensor.name for sensor in theirs}
            self._release(theirs)

    def _device_status(self, sensor: SensorTopics, document: JsonValue, _retained: bool) -> None:
        if (online := values.is_online(document)) is not None:
            self._device_is(sensor, online and self._enrolled.get(sensor, True))

    def _device_is(self, sensor: SensorTopics, online: bool) -> None:
        if self._report(("device", sensor.name), online):
            self._release([sensor])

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

    def _report(self, part: Part, ok: bool, behind: Sequence[SensorTopics] = ()) -> bool:
        """Returns whether that is news."""
        if ok != (part in self._down):
            return False
        self._down ^= {part}
        behind = [one for one in behind if self._heard_on.get(one.name, one.topic) == one.topic] or behind
        sensors = tuple(sensor.name for sensor in behind)
        self._news.append(Availability(part=part[0], name=part[1], ok=ok, sensors=sensors))
        return True
