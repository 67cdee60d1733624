"""A Mosquitto of our own, whose logins and rules follow the sites and accounts in the store."""

import logging
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from broker import rules
from broker.logins import Keyring, Login, Roll
from broker.mosquitto import Listener, Mosquitto, check_certificate
from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.topics import REPLAY_SUFFIX
from services.runtime.clock import Timer
from services.store.database import Store

log = logging.getLogger(__name__)

SYNC_SECONDS = 1.0
SITES_PER_SECOND = 300
"""A reload stops Mosquitto for over a second at 10,000 sites. So the more there are, the longer the next one waits."""
START_SECONDS = 30.0
"""Mosquitto starts in milliseconds; this allows for a large file of sessions on a busy machine."""
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class PrivateBroker:
    """Keeps its files in `data`/broker, and its secret in `data`/keys.

    Everyone comes to `host` and `port`, unless TLS is on. A certificate names the machine as others know it, so the
    services then get a plain listener on loopback. `inner` puts theirs elsewhere, such as on a network of containers.
    """

    def __init__(
        self,
        data: Path,
        store: Store,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        tls_cert: Path | None = None,
        tls_key: Path | None = None,
        inner: Listener | None = None,
    ) -> None:
        self._folder, self._store = data / "broker", store
        self._listeners = [Listener(host, port, check_certificate(tls_cert, tls_key))]
        if inner or tls_cert:
            self._listeners.append(inner or Listener("127.0.0.1", 0))
        self._keyring = Keyring(data)
        self._agents: frozenset[tuple[str, str]] = frozenset()
        self._roll: Roll | None = None
        self._mosquitto: Mosquitto | None = None
        self._lock = threading.RLock()

    @property
    def port(self) -> int:
        return self._listeners[0].port

    @property
    def pid(self) -> int | None:
        return self._mosquitto.pid if self._mosquitto else None

    def __enter__(self) -> "PrivateBroker":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once it accepts logins."""
        with self._lock:
            self._listeners = [listener.claim() for listener in self._listeners]
            self._write(self._read())
            self._launch()

    def stop(self) -> None:
        with self._lock:
            if self._mosquitto:
                self._mosquitto.stop()
                self._mosquitto = None

    def sync(self) -> None:
        """Bring the logins into line with the store. A client whose login has gone is disconnected."""
        with self._lock:
            if (roll := self._read()) != self._roll:
                self._write(roll)
                if self._mosquitto:
                    self._mosquitto.reload()

    def run(self, stop: threading.Event, removed: Callable[[set[str]], object] = lambda _: None) -> None:
        """After `start`: follow the store, and start Mosquitto again if it dies, until `stop` is set."""
        assert self._roll
        known, rest = self._roll, Timer(self._store.clock, 0)
        while not stop.wait(SYNC_SECONDS):
            try:
                self._revive()
                if rest.due:
                    self.sync()
                if self._roll is not known:
                    rest.start(len(self._roll.runs) / SITES_PER_SECOND)
                if gone := known.runs.keys() - self._roll.runs.keys():
                    removed(gone)
                known = self._roll
            except (InputError, OSError, SQLAlchemyError) as error:
                log.error("broker: %s", error)

    def service(self, name: str) -> Address:
        """The login of one of `rules.SERVICES`. Its workers share it."""
        if name not in rules.SERVICES:
            raise InputError(f"there is no service called {name!r}")
        return _address(self._listeners[-1], self._keyring.service(name))

    def agent(self, site: str, sensor: str) -> Address:
        """An agent's login. It exists only once asked for: packed agents need none, and thousands slow a reload."""
        site = site.removesuffix(REPLAY_SUFFIX)
        with self._lock:
            self._agents |= {(site, sensor)}
            if self._mosquitto:
                self.sync()
        return _address(self._listeners[-1], self._keyring.agent(site, sensor))

    def device(self, site: str) -> Address:
        """May write this site's readings, and read the commands of its responses."""
        return _address(self._listeners[0], self._keyring.device(*self._site(site)))

    def viewer(self, site: str) -> Address:
        """May read the alerts of this site and of its replays, and nothing else."""
        return _address(self._listeners[0], self._keyring.viewer(*self._site(site)))

    def _site(self, site: str) -> tuple[str, str]:
        self.sync()
        assert self._roll
        return self._roll.site(site)

    def _read(self) -> Roll:
        with self._store.reading() as connection:
            return Roll.read(connection, self._agents)

    def _write(self, roll: Roll) -> None:
        passwords, access = roll.files(self._keyring)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        write_privately(self._folder / "passwords", passwords)
        write_privately(self._folder / "access", access)
        self._roll = roll

    def _revive(self) -> None:
        with self._lock:
            if self._mosquitto and not self._mosquitto.alive:
                log.warning("Mosquitto has died; starting it again")
                self._mosquitto.stop()
                self._write(self._roll or self._read())  # Its folder may have been wiped.
                self._launch()

    def _launch(self) -> None:
        """A file of sessions that was cut short stops Mosquitto from starting. The mesh can do without it."""
        sessions = self._folder / "sessions.db"
        while not self._answers(mosquitto := Mosquitto(self._folder, self._listeners)):
            mosquitto.stop()
            said = " ".join(mosquitto.last_words)
            if not (sessions.exists() and "database" in said):
                raise InputError(f"Mosquitto did not start: {said}")
            log.warning("%s is damaged, and is dropped", sessions)
            sessions.unlink()
        sessions.unlink(missing_ok=True)  # It has been read, and after a crash it would be out of date.
        self._mosquitto = mosquitto

    def _answers(self, mosquitto: Mosquitto) -> bool:
        operator, deadline = self.service(rules.OPERATOR), time.monotonic() + START_SECONDS
        while mosquitto.alive and time.monotonic() < deadline:
            try:
                socket.create_connection((operator.host, operator.port)).close()  # Unlike the bus, it logs no failure.
                MqttBus(operator).connect().close()
            except (InputError, OSError):
                time.sleep(0.01)
            else:
                return True
        return False


def _address(listener: Listener, login: Login) -> Address:
    return Address(_LOOPBACK.get(listener.host, listener.host), listener.port, *login, tls=bool(listener.tls))
