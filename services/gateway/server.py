"""The gateway as a service: its socket, the web server's thread and the listener's."""

import logging
import os
import socket
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from hallwatch.errors import InputError
from services.bus.wire import Bus
from services.gateway.app import create_app, with_headers
from services.gateway.connections import GuardedListener, sparingly
from services.gateway.deployment import Deployment
from services.store.database import Store

STOP_SECONDS = 0.6
"""How long requests under way get to finish."""
TICK_SECONDS = 1.0


class Gateway:
    """Serves the API and the page. `connect` gives a new bus each time; `token` is the owner's."""

    name = "gateway"

    def __init__(
        self,
        store: Store,
        connect: Callable[[], Bus],
        *,
        token: str,
        host: str,
        port: int,
        tls_cert: Path | str | None = None,
        tls_key: Path | str | None = None,
    ) -> None:
        self.health_file: Path | None = None
        """Touched whenever our own health message comes back from the broker. Set it before `run`."""
        self.deployment = Deployment(store, connect, token)
        self._host, self._port = host, port
        self._tls = _tls_context(tls_cert, tls_key)
        self._socket: GuardedListener | None = None

    @property
    def url(self) -> str:
        """Where a browser on this machine finds the page. A port of 0 is known after `bind`."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self._host, self._host)
        return f"{'https' if self._tls else 'http'}://{f'[{host}]' if ':' in host else host}:{self._port}"

    def bind(self) -> "Gateway":
        """Take the port. From here on a request waits for `run`, and is not refused."""
        if self._socket is None:
            family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
            try:
                listening = socket.create_server((self._host, self._port), family=family, backlog=1024)
            except OSError as error:
                cause = (error.strerror or str(error)).partition(" (while")[0]
                where = f"{self._host}:{self._port}"
                raise InputError(f"cannot serve the page on {where}: {cause}; see HALLWATCH_HTTP_PORT") from None
            self._socket = GuardedListener(listening)
            # Connections inherit this. Without it a body waits 40 ms behind its headers.
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._port = self._socket.getsockname()[1]
        return self

    def run(self, stop: threading.Event) -> None:
        """Serve until `stop` is set. The server has a thread of its own, so it leaves the signal handlers alone."""
        self.bind()
        listener = self.deployment.listener
        listener.health_file = self.health_file
        server = uvicorn.Server(self._config())
        web = threading.Thread(target=server.run, args=([self._socket],), name="gateway-web", daemon=True)
        ending = threading.Event()
        threading.Thread(target=listener.run, args=(ending,), name="gateway-listener", daemon=True).start()
        web.start()
        try:
            while not stop.wait(TICK_SECONDS):
                if not web.is_alive():
                    raise RuntimeError("the web server has stopped")
        finally:
            ending.set()
            server.should_exit = True
            self.deployment.streams.end_all()
            self.deployment.uploads.close()
            web.join(STOP_SECONDS)
            server.force_exit = True

    def _config(self) -> uvicorn.Config:
        tls = self._tls
        assert self._socket is not None
        for name in ("uvicorn.error", "asyncio"):
            logging.getLogger(name).addFilter(sparingly)
        app: Any = with_headers(create_app(self.deployment))
        app = ProxyHeadersMiddleware(app, os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1"))
        return uvicorn.Config(
            self._socket.watching(app),
            proxy_headers=False,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=15,
            timeout_graceful_shutdown=1,
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )


def _tls_context(cert: Path | str | None, key: Path | str | None) -> ssl.SSLContext | None:
    if not cert and not key:
        return None
    if not cert or not key:
        raise InputError("TLS needs both HALLWATCH_TLS_CERT and HALLWATCH_TLS_KEY")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(cert, key, password="")
    except OSError as error:
        cause = "they are not a PEM certificate and its unencrypted key" if isinstance(error, ssl.SSLError) else error
        raise InputError(f"cannot use {cert} and {key} for TLS: {cause}") from None
    return context
