"""One connection to somebody else's broker, in a thread of its own, so that a slow or dead one holds nothing up."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from hallwatch.errors import InputError
from services.bus.mqtt import MqttBus
from services.ingest.sources.edges import Edges, News
from services.ingest.sources.presets import Broker

WAIT_SECONDS = 0.5
"""The longest that a link takes to notice that it is stopped."""
RETRY_SECONDS = 2.0
"""Between attempts, so that a wrong password doesn't fill the broker's log."""
CONNECT_SECONDS = 5.0
"""A first connection that takes longer counts as lost."""


class Trouble(NamedTuple):
    cause: str
    explanation: str


def open_bus(broker: Broker) -> MqttBus:
    """There is no session: a queued state would be taken for movement at the time that it arrived."""
    try:
        return MqttBus(broker.address, f"hallwatch{secrets.token_hex(6)}", legacy=broker.legacy)
    except OSError as error:
        raise InputError(f"{broker.address.ca_file}: no certificate authority there ({error.strerror})") from None


def listen(broker: Broker, edges: Edges, tell: Callable[[News | Trouble], None], stop: threading.Event) -> None:
    """Pass on the news of a broker until stopped, whatever goes wrong."""
    while not stop.is_set():
        try:
            with closing(open_bus(broker)) as bus:
                _follow(bus, edges, tell, stop)
        except Exception as error:
            tell(Trouble("source_failures", f"{broker.name}: {error}"))
            edges.connection(False)
            for news in edges.news():
                tell(news)
            stop.wait(RETRY_SECONDS)


def _follow(bus: MqttBus, edges: Edges, tell: Callable[[News | Trouble], None], stop: threading.Event) -> None:
    bus.subscribe(*edges.topics, qos=1)
    connections, failure, patience = 0, "", time.monotonic() + CONNECT_SECONDS
    while not stop.is_set():
        messages = bus.receive(WAIT_SECONDS)
        if bus.connections != connections:
            connections = bus.connections
            edges.interrupt()
        for message in messages:
            try:
                edges.handle(message)
            except InputError as error:
                tell(Trouble("source_refused", f"{message.topic[:200]!r}: {error}"))
        if bus.ready or bus.failure or time.monotonic() > patience:
            edges.connection(bus.ready)
            patience = 0
        for news in edges.news():
            tell(news)
        if bus.failure and bus.failure != failure:
            tell(Trouble("source_failures", f"cannot use the broker at {bus.address}: {bus.failure}"))
        if (failure := bus.failure) and not messages:
            stop.wait(RETRY_SECONDS)
