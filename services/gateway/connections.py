"""Bounds what stalled clients can hold. uvicorn waits for ever for a request, and accepts without limit.

Under `hallwatch up` the web server shares its file descriptors with the services that raise alerts. So a client that
keeps us waiting is cut off, and when there are too many, the one nearest to its deadline makes way for the newcomer.
It is done at the listening socket, because that also sees the clients who never finish a TLS handshake.
"""

import asyncio
import logging
import resource
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.runtime.clock import SYSTEM_CLOCK

PATIENCE_SECONDS = 20.0
"""For a request to arrive, or for a part of an answer to be taken. Longer than an idle connection is kept alive."""
SLOWEST_BYTES_PER_SECOND = 1000
"""A body earns more time as it arrives, so that a log can be uploaded over a poor line."""
SHARE_OF_DESCRIPTORS = 0.25
"""A connection may also hold a file open, and the rest are for the database, brokers and deliveries."""
MAX_CONNECTIONS = 4096
CLOSING = 16
"""Connections that may have been cut off and not yet closed before we stop accepting."""
SWEEP_SECONDS = 1.0


@dataclass
class _Client:
    link: socket.socket
    due: float
    """When it is cut off, if we are waiting for it then."""
    waits: int = 1
    """How many things we are waiting on it for: none while an answer is being worked out."""
    cut: bool = False

    def cut_off(self) -> None:
        """The server reads the end of the stream, and closes it as usual."""
        self.cut = True
        with suppress(OSError):
            self.link.shutdown(socket.SHUT_RDWR)

    def renew(self) -> None:
        self.due = SYSTEM_CLOCK.elapsed() + PATIENCE_SECONDS

    @contextmanager
    def counting(self, waits: int) -> Iterator[None]:
        self.waits += waits
        try:
            yield
        finally:
            self.waits -= waits


class GuardedListener(socket.socket):
    """A listening socket, for an application that is wrapped in its `watching`. Only the server's thread uses it."""

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self.limit = min(MAX_CONNECTIONS, int(resource.getrlimit(resource.RLIMIT_NOFILE)[0] * SHARE_OF_DESCRIPTORS))
        self._clients: dict[tuple[str, int], _Client] = {}
        self._sweeping = False

    def accept(self) -> tuple[socket.socket, Any]:
        if len(self._clients) >= self.limit:
            self._forget_closed()
        if len(self._clients) >= self.limit + CLOSING:
            raise BlockingIOError
        link, address = super().accept()
        self._clients[address[:2]] = _Client(link, SYSTEM_CLOCK.elapsed() + PATIENCE_SECONDS)
        if len(self._clients) > self.limit:
            min(self._awaited(), key=lambda client: client.due).cut_off()
        if not self._sweeping:
            self._sweep()
        return link, address

    def watching(self, app: ASGIApp) -> ASGIApp:
        """Tells us whose turn it is. It goes outside anything that rewrites the client's address."""

        async def watched(scope: Scope, receive: Receive, send: Send) -> None:
            client = self._clients.get(scope["client"])
            if client is None:  # It has already gone.
                return
            arriving = True

            async def hear() -> Message:
                nonlocal arriving
                with client.counting(int(arriving)):
                    message = await receive()
                arriving = message.get("more_body", False)
                client.due += len(message.get("body", b"")) / SLOWEST_BYTES_PER_SECOND
                return message

            async def say(message: Message) -> None:
                client.renew()
                with client.counting(+1):
                    await send(message)

            client.renew()
            with client.counting(-1):
                await app(scope, hear, say)

        return watched

    def _awaited(self) -> list[_Client]:
        return [client for client in self._clients.values() if client.waits > 0 and not client.cut]

    def _forget_closed(self) -> None:
        self._clients = {address: client for address, client in self._clients.items() if client.link.fileno() >= 0}

    def _sweep(self) -> None:
        self._forget_closed()
        for client in self._awaited():
            if client.due < SYSTEM_CLOCK.elapsed():
                client.cut_off()
        self._sweeping = bool(self._clients)
        if self._sweeping:
            asyncio.get_running_loop().call_later(SWEEP_SECONDS, self._sweep)


_complaints: Counter[tuple[object, ...]] = Counter()


def sparingly(record: logging.LogRecord) -> bool:
    """A log filter for what a stranger can cause: each complaint passes the 1st, 2nd, 4th and 8th time, and so on."""
    kind = record.pathname, record.lineno, record.exc_info and record.exc_info[0]
    _complaints[kind] += 1
    return _complaints[kind].bit_count() == 1
