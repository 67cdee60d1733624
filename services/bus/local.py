"""A broker inside this process, for a machine that has no Mosquitto."""

import queue
import threading
from collections.abc import Iterable

from paho.mqtt.client import topic_matches_sub
from paho.mqtt.matcher import MQTTMatcher
from pydantic import BaseModel

from services.bus.wire import Message, encode


class LocalBroker:
    """Routes messages among the buses that `connect` hands out, and keeps what is retained."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers: dict[str, set[LocalBus]] = {}
        self._matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._retained: dict[str, bytes] = {}

    def connect(self) -> "LocalBus":
        return LocalBus(self)

    def route(self, topic: str, payload: bytes, retain: bool) -> None:
        with self._lock:
            if retain and payload:
                self._retained[topic] = payload
            elif retain:
                self._retained.pop(topic, None)
            for bus in set().union(*self._matcher.iter_match(topic)):  # type: ignore[no-untyped-call]
                bus.inbox.put(Message(topic, payload))

    def join(self, bus: "LocalBus", topic_filter: str) -> None:
        with self._lock:
            readers = self._matcher[topic_filter] = self._readers.setdefault(topic_filter, set())
            if bus not in readers:
                readers.add(bus)
                for topic, payload in self._retained.items():
                    if topic_matches_sub(topic_filter, topic):
                        bus.inbox.put(Message(topic, payload, retained=True))

    def leave(self, bus: "LocalBus", filters: Iterable[str] | None = None) -> None:
        with self._lock:
            for topic_filter in self._readers if filters is None else filters:
                self._readers.get(topic_filter, set()).discard(bus)


class LocalBus:
    """A `Bus` that is always connected and loses nothing."""

    connections = 1
    connected = ready = True
    unconfirmed = 0

    def __init__(self, broker: LocalBroker) -> None:
        self._broker = broker
        self.inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def subscribe(self, *filters: str, qos: int = 0) -> None:
        for topic_filter in filters:
            self._broker.join(self, topic_filter)

    def unsubscribe(self, *filters: str) -> None:
        self._broker.leave(self, filters)

    def publish(self, topic: str, payload: BaseModel | str, *, qos: int = 0, retain: bool = False) -> None:
        self._broker.route(topic, encode(payload), retain)

    def receive(self, timeout: float) -> list[Message]:
        try:
            first = self.inbox.get(timeout=timeout)
        except queue.Empty:
            return []
        return [first, *(self.inbox.get() for _ in range(self.inbox.qsize()))]

    def acknowledge(self, messages: Iterable[Message]) -> None:
        """Nothing is ever delivered twice here, so there is nothing to tell."""

    def close(self) -> None:
        self._broker.leave(self)
