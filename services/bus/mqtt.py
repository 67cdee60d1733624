"""The connection to a real broker. paho's network loop runs inside `receive`, so a message crosses no thread."""

import logging
import select
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Iterable
from typing import Any, Literal

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import BaseModel

from hallwatch.errors import InputError
from hallwatch.units import WEEK
from services.bus.address import Address
from services.bus.wire import Message, encode

log = logging.getLogger(__name__)

KEEPALIVE_SECONDS = 10
"""A dead link is noticed within twice this, which is inside the wait for an agent."""
RETRY_SECONDS = 0.5
CONNECT_SECONDS = 1.5
"""Short enough that a service which is trying to connect still stops within two seconds."""
SESSION_SECONDS = int(WEEK)
"""How long the broker queues for a durable client that is away."""
IN_FLIGHT = 1000
"""Unacknowledged QoS 1 messages that we take at once. The default of 20 would cap a commit at 20 readings."""
WINDOW = 20
"""Unacknowledged QoS 1 messages that we send at once, unless the broker's Receive Maximum is lower."""
MAX_WAITING = 65_535
BATCH = 500
"""Messages that one `receive` returns at most, so that a flood can't starve the timers."""
FILTERS_PER_PACKET = 200
CORK_MESSAGES = 3


class MqttBus:
    """A `Bus` that connects when first used and reconnects for ever.

    A `durable` client has the broker queue its QoS 1 messages while it is away, and acknowledges them itself.
    Other people's brokers may speak only `protocol` 3.1.1. `will` is a topic and a payload to retain if we vanish.
    """

    def __init__(
        self,
        address: Address,
        client_id: str = "",
        *,
        durable: bool = False,
        protocol: Literal["3.1.1", "5"] = "5",
        will: tuple[str, str] | None = None,
    ) -> None:
        self.address = address
        self.connections = 0
        self.failure = ""
        """Why there is no connection, or why a subscription or a message was refused."""
        self._durable, self._mqtt5 = durable, protocol == "5"
        self._filters: dict[str, int] = {}
        self._dropped: set[str] = set()
        """Filters given up while there was no connection, which a durable session would still hold."""
        self._subscribing: set[int] = set()
        self._unconfirmed: set[int] = set()
        self._waiting: deque[tuple[str, bytes, int, bool]] = deque()
        """For room in the window. paho's own queue ignores the broker's limit, and is sent whole on reconnecting."""
        self._window = WINDOW
        self._inbox: list[Message] = []
        self._retry_at = 0.0
        self._corked = False
        self._lock = threading.RLock()
        self._client = client = paho.Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            clean_session=None if self._mqtt5 else not durable,
            protocol=paho.MQTTv5 if self._mqtt5 else paho.MQTTv311,
            reconnect_on_failure=False,
            manual_ack=durable,
        )
        client.connect_timeout = CONNECT_SECONDS
        client.username_pw_set(address.username, address.password)
        if address.tls:
            client.tls_set_context(accept_home_made(ssl.create_default_context(cafile=address.ca_file)))
        if will:
            client.will_set(*will, qos=1, retain=True)
        client.on_socket_open = _without_delay
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_publish = self._on_publish
        client.on_message = self._on_message

    @property
    def ready(self) -> bool:
        return self.connected and not self._subscribing

    @property
    def connected(self) -> bool:
        return self._client.is_connected() and self._client.socket() is not None

    @property
    def unconfirmed(self) -> int:
        return len(self._waiting) + len(self._unconfirmed)

    def connect(self, timeout: float = 5.0) -> "MqttBus":
        """For a command that should fail, not wait, when there is no broker."""
        deadline = time.monotonic() + timeout
        while not self.ready:
            if self.failure or time.monotonic() > deadline:
                self.close()
                raise InputError(f"cannot use the broker at {self.address}: {self.failure or 'no answer'}")
            self._turn(0.05)
        return self

    def subscribe(self, *filters: str, qos: int = 0) -> None:
        with self._lock:
            fresh = [(name, qos) for name in filters if name not in self._filters]
            self._filters.update(fresh)
            if self.connected:
                self._request(fresh)

    def unsubscribe(self, *filters: str) -> None:
        with self._lock:
            for name in filters:
                self._filters.pop(name, None)
            if not self.connected:
                self._dropped.update(filters)
            elif filters:
                self._client.unsubscribe(list(filters))

    def publish(self, topic: str, payload: BaseModel | str, *, qos: int = 0, retain: bool = False) -> None:
        with self._lock:
            if len(self._waiting) >= MAX_WAITING and qos:
                raise ConnectionError(f"too many messages are waiting for the broker at {self.address}")
            if qos:
                self._waiting.append((topic, encode(payload), qos, retain))
                self._send_waiting()
            elif self.connected:
                self._client.publish(topic, encode(payload), qos, retain)

    def receive(self, timeout: float) -> list[Message]:
        self._turn(0 if self._inbox else timeout)
        messages, self._inbox = self._inbox, []
        self._cork(self._durable and len(messages) >= CORK_MESSAGES)
        return messages

    def acknowledge(self, messages: Iterable[Message]) -> None:
        if self._durable:
            with self._lock:
                for message in messages:
                    if message.qos and self.connected:
                        self._client.ack(message.mid, message.qos)
            self._cork(False)

    def close(self) -> None:
        deadline = time.monotonic() + 1
        while self.connected and (self.unconfirmed or self._client.want_write()) and time.monotonic() < deadline:
            self._turn(0.02)
        with self._lock:
            self._client.disconnect()

    def _send_waiting(self) -> None:
        while self._waiting and len(self._unconfirmed) < self._window and self.connected:
            try:
                self._unconfirmed.add(self._client.publish(*self._waiting[0]).mid)
            finally:  # Only now, so that another thread never sees `unconfirmed` at 0 in between.
                self._waiting.popleft()

    def _cork(self, held: bool) -> None:
        """From a batch's arrival to its acknowledgement, what we send is held, and wakes the broker only once."""
        link: Any = self._client.socket()
        if held != self._corked and link is not None and hasattr(socket, "TCP_CORK"):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, held)
            self._corked = held

    def _turn(self, timeout: float) -> None:
        client, began = self._client, time.monotonic()
        link: Any = client.socket() or self._dial()
        if link is None:
            time.sleep(max(0.0, began + timeout - time.monotonic()))
            return
        readable = _wait(link, timeout, writing=client.want_write())
        with self._lock:
            while readable and len(self._inbox) < BATCH and client.socket() is link:
                client.loop_read()
                readable = _wait(link, 0, writing=False)
            if client.socket() is link:
                _acknowledge_at_once(link)
                self._send_waiting()
                client.loop_write()
                client.loop_misc()

    def _dial(self) -> object:
        if time.monotonic() < self._retry_at:
            return None
        self._retry_at = time.monotonic() + RETRY_SECONDS
        options: dict[str, Any] = {}
        if self._mqtt5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval = SESSION_SECONDS if self._durable else 0
            properties.ReceiveMaximum = IN_FLIGHT
            options = {"clean_start": not self._durable, "properties": properties}
        try:
            with self._lock:
                self._client.connect(self.address.host, self.address.port, KEEPALIVE_SECONDS, **options)
        except OSError as error:
            self._fail(error.strerror or str(error))
        return self._client.socket()

    def _request(self, filters: list[tuple[str, int]]) -> None:
        for start in range(0, len(filters), FILTERS_PER_PACKET):
            _, mid = self._client.subscribe(filters[start : start + FILTERS_PER_PACKET])
            if mid is not None:
                self._subscribing.add(mid)

    def _fail(self, cause: str) -> None:
        if cause != self.failure:
            log.info("broker %s: %s", self.address, cause)
        self.failure = cause

    def _on_connect(self, _client: object, _data: object, _flags: object, reason: ReasonCode, terms: object) -> None:
        if reason.is_failure:
            self._fail(str(reason))
            return
        self.failure = ""
        self.connections += 1
        self._window = min(WINDOW, getattr(terms, "ReceiveMaximum", WINDOW))
        for lost in reversed(self._client.drop_out_messages()):
            self._waiting.appendleft((lost.topic, bytes(lost.payload), lost.qos, lost.retain))
        self._unconfirmed.clear()
        self._subscribing.clear()
        self._request(list(self._filters.items()))
        self.unsubscribe(*self._dropped - self._filters.keys())
        self._dropped.clear()

    def _on_subscribe(self, _client: object, _data: object, mid: int, reasons: list[ReasonCode], _more: object) -> None:
        if any(reason.is_failure for reason in reasons):
            self._fail("a subscription was refused")
        else:
            self._subscribing.discard(mid)

    def _on_publish(self, _client: object, _data: object, mid: int, reason: ReasonCode, _more: object) -> None:
        self._unconfirmed.discard(mid)
        if reason.is_failure:
            self._fail(f"a message was refused: {reason}")

    def _on_message(self, _client: object, _data: object, message: paho.MQTTMessage) -> None:
        flags = bool(message.retain), bool(message.dup)
        self._inbox.append(Message(message.topic, bytes(message.payload), *flags, message.mid, message.qos))


def accept_home_made(context: ssl.SSLContext) -> ssl.SSLContext:
    """From 3.13, Python also demands extensions that an authority made as `mosquitto-tls(7)` says does not have."""
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _wait(link: Any, timeout: float, *, writing: bool) -> bool:
    """Whether there is something to read. Unlike `select`, `poll` takes descriptors above 1023."""
    if link.fileno() < 0:
        return False
    if isinstance(link, ssl.SSLSocket) and link.pending():
        return True
    poller = select.poll()
    poller.register(link, select.POLLIN | (select.POLLOUT if writing else 0))
    return any(flags & ~select.POLLOUT for _, flags in poller.poll(timeout * 1000))


def _without_delay(_client: object, _data: object, link: Any) -> None:
    """Nagle's algorithm would hold each hop back by 40 ms."""
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _acknowledge_at_once(link: Any) -> None:
    """The same remedy, for a broker that has Nagle's algorithm on. Linux alone has it, and forgets it after a read."""
    if hasattr(socket, "TCP_QUICKACK"):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
