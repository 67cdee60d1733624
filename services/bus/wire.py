"""What a service needs of a broker, whether that is Mosquitto or the in-process one."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from pydantic import BaseModel


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False
    redelivered: bool = False
    """The broker may have delivered this before, under the same `mid`."""
    mid: int = 0
    qos: int = 0


class Bus(Protocol):
    """One client of a broker. One thread calls `receive`; any may publish."""

    connections: int
    """How many times it has connected. What is retained must be published again whenever this grows."""

    @property
    def connected(self) -> bool: ...

    @property
    def ready(self) -> bool:
        """Connected, with every subscription confirmed."""

    @property
    def unconfirmed(self) -> int:
        """QoS 1 messages that the broker has not yet taken."""

    def subscribe(self, *filters: str, qos: int = 0) -> None:
        """Subscribe now, and again after every reconnection."""

    def unsubscribe(self, *filters: str) -> None: ...

    def publish(self, topic: str, payload: BaseModel | str, *, qos: int = 0, retain: bool = False) -> None:
        """While there is no connection, QoS 0 is dropped and QoS 1 is kept for the next one."""

    def receive(self, timeout: float) -> list[Message]:
        """Keep the connection going, and return what has arrived, waiting up to `timeout` for the first message."""

    def acknowledge(self, messages: Iterable[Message]) -> None:
        """Tell the broker that these are safe. Only a durable client needs to."""

    def close(self) -> None:
        """Let what was published get out, then leave."""


def encode(payload: BaseModel | str) -> bytes:
    return (payload if isinstance(payload, str) else payload.model_dump_json()).encode()
