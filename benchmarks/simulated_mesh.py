"""The real services, under their leases and on a real SQLite file, in one thread and in simulated time.

Only the edges are stand-ins: the machine's clock, two brokers, the phone, and threads, whose work is done in turn.
"""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

from paho.mqtt.client import topic_matches_sub
from pydantic import BaseModel
from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from miner_service import training
from services.bus.wire import Message, encode
from services.deploy import wiring
from services.deploy.settings import Settings
from services.gateway.deployment import Deployment
from services.ingest.sources.bridge import Link
from services.notifier.delivery_pool import UndeliveredError
from services.notifier.notice import Notice
from services.runtime.clock import Clock
from services.runtime.loop import Service
from services.store.database import Store, SupersededError

SERVICES = ("agents", "miner", "ingest", "monitor", "notifier", "gateway")
ROUNDS = 12
"""The most turns that a process gets in one moment, while messages keep coming."""

_matches = cache(topic_matches_sub)


class Broker:
    """As Mosquitto: retained messages, and sessions that queue QoS 1 until it is acknowledged."""

    def __init__(self, random: Random) -> None:
        self.up, self.loss = True, 0.0
        """The share of QoS 0 messages that are lost. As many again are repeated."""
        self.lost = 0
        self.clients: list[Client] = []
        self.retained: dict[str, bytes] = {}
        self.session: dict[str, int] = {}
        self.queued: dict[int, Message] = {}
        self._random, self._mid = random, 0

    def route(self, topic: str, payload: bytes, qos: int = 0, retain: bool = False) -> None:
        if not self.up:
            return
        if retain:
            self.retained[topic] = payload
        self._mid += 1
        if qos and any(level and _matches(name, topic) for name, level in self.session.items()):
            self.queued[self._mid] = Message(topic, payload, redelivered=True, mid=self._mid, qos=1)
        for client in self.clients:
            if any(_matches(name, topic) for name in client.filters):
                luck = self._random.random() if self.loss and not qos else 0.5
                copies = 0 if luck < self.loss else 2 if luck > 1 - self.loss else 1
                self.lost += not copies
                client.inbox += [Message(topic, payload, mid=self._mid, qos=qos)] * copies

    def kill(self, *, wipe: bool) -> None:
        """What it had queued is lost either way."""
        self.up = False
        self.queued.clear()
        for client in list(self.clients):
            client.close()
        if wipe:
            self.retained.clear()
            self.session.clear()


class Client:
    """A `Bus` that connects, as `MqttBus` does, whenever it is read and can."""

    def __init__(self, broker: Broker, *, durable: bool = False) -> None:
        self.connections, self.failure = 0, ""
        self.filters: dict[str, int] = {}
        self.inbox: list[Message] = []
        self.durable, self._broker = durable, broker
        self._unsent: list[tuple[str, bytes, int, bool]] = []

    @property
    def ready(self) -> bool:
        return self in self._broker.clients

    connected = ready

    @property
    def unconfirmed(self) -> int:
        return len(self._unsent)

    def subscribe(self, *filters: str, qos: int = 0) -> None:
        fresh = dict.fromkeys(sorted(set(filters) - self.filters.keys()), qos)
        self.filters |= fresh
        if self.ready:
            self._request(fresh)

    def unsubscribe(self, *filters: str) -> None:
        for name in filters:
            self.filters.pop(name, None)

    def publish(self, topic: str, payload: BaseModel | str, *, qos: int = 0, retain: bool = False) -> None:
        if self.ready:
            self._broker.route(topic, encode(payload), qos, retain)
        elif qos:
            self._unsent.append((topic, encode(payload), qos, retain))

    def receive(self, _timeout: float) -> list[Message]:
        broker = self._broker
        self.failure = "" if broker.up else "Connection refused"
        if broker.up and not self.ready:
            if self.durable:  # It takes the session from whoever has it.
                broker.clients = [client for client in broker.clients if not client.durable]
            broker.clients.append(self)
            self.connections += 1
            self.inbox = list(broker.queued.values()) if self.durable else []
            self._request(self.filters)
            while self._unsent:
                broker.route(*self._unsent.pop(0))
        messages, self.inbox = self.inbox, []
        return messages

    def acknowledge(self, messages: Iterable[Message]) -> None:
        for message in messages if self.durable and self.ready else ():
            self._broker.queued.pop(message.mid, None)

    def close(self) -> None:
        self._broker.clients = [client for client in self._broker.clients if client is not self]
        self.inbox = []

    def _request(self, filters: dict[str, int]) -> None:
        self._broker.session |= filters if self.durable else {}
        for topic, payload in sorted(self._broker.retained.items()):
            if payload and any(_matches(name, topic) for name in filters):
                self.inbox.append(Message(topic, payload, retained=True))


class _ProcessClock(Clock):
    def __init__(self, mesh: "SimulatedMesh") -> None:
        super().__init__()
        self._mesh = mesh

    def machine(self) -> float:
        return self._mesh.date + self._mesh.now + self._mesh.clock_error

    def elapsed(self) -> float:
        return self._mesh.now

    def sleep(self, seconds: float, unless: object = None) -> bool:
        self._mesh.now += min(seconds, 0.02)
        return False


class _ProcessStore(Store):
    """It shares one engine with the rest, to save compiling each statement again at every restart."""

    def __init__(self, mesh: "SimulatedMesh", clock: Clock) -> None:
        vars(self).update(vars(mesh.store), clock=clock, engine=mesh.store.engine.execution_options(clock=clock))
        self._mesh = mesh

    @contextmanager
    def writing(self, *, derived: bool = False) -> Iterator[Connection]:
        with super().writing(derived=derived) as connection:
            yield connection
            if self._mesh.disk_is_full:
                raise OperationalError("COMMIT", None, sqlite3.OperationalError("database or disk is full"))

    def close(self) -> None:
        """The engine is not its own."""


class Process:
    """One service, from its start until it is stopped or killed."""

    def __init__(self, mesh: "SimulatedMesh", name: str) -> None:
        self.name, self.frozen = name, False
        self.store = _ProcessStore(mesh, _ProcessClock(mesh))
        self.clients: list[Client] = []
        self.links: list[tuple[Link, Callable[[], bool]]] = []
        connect = partial(self.connect, mesh.broker, durable=name == "ingest")
        if name == "gateway":
            self.gateway = Deployment(self.store, connect, "")
            self.worker = self.gateway.listener
        else:
            self.worker = wiring.worker(name, connect, self.store, mesh.settings)

    def connect(self, broker: Broker, *, durable: bool = False) -> Client:
        self.clients.append(Client(broker, durable=durable))
        return self.clients[-1]

    @property
    def service(self) -> Service | None:
        return getattr(self.worker, "service", self.worker)

    @property
    def has_work(self) -> bool:
        return any(client.inbox and client.ready for client in self.clients) or bool(self.service and self.service.busy)

    def turn(self) -> None:
        for link, is_stopped in list(self.links):
            if is_stopped():
                link.close()
                self.links.remove((link, is_stopped))
            else:
                link.turn(0)
        self.worker.turn(0)
        if watchdog := getattr(self.service, "watchdog", None):
            watchdog.check()


class SimulatedMesh:
    """`now` is the true time since `date`."""

    def __init__(self, store: Store, settings: Settings, date: float, random: Random) -> None:
        self.store, self.settings, self.date, self.now = store, settings, date, 0.0
        self.broker, self.home_broker = Broker(random), Broker(random)
        self.clock_error, self.disk_is_full, self.phone_is_up = 0.0, False, True
        self.processes: list[Process] = []
        self.phone: list[Notice] = []
        self.errors: list[Exception] = []
        """What a service failed on, that no fault explains."""
        self._turning: Process

    def start(self, name: str) -> Process:
        self.processes.append(Process(self, name))
        self.processes.sort(key=lambda process: SERVICES.index(process.name))
        return self.named(name)[-1]

    def named(self, name: str) -> list[Process]:
        return [process for process in self.processes if process.name == name]

    def stop(self, process: Process, *, cleanly: bool = False) -> None:
        if process in self.processes:
            self.processes.remove(process)
            if cleanly and not (process.frozen or self.disk_is_full):
                with suppress(SupersededError):
                    process.worker.close()
            for client in process.clients:
                client.close()

    def settle(self) -> None:
        """Every process has a turn, and then more for as long as it has something to do."""
        for round_number in range(ROUNDS):
            due = [one for one in self.processes if not one.frozen and (one.has_work or not round_number)]
            for self._turning in due:
                self._turning.turn()
            if not due:
                return

    @contextmanager
    def edges(self) -> Iterator[None]:
        """Put the stand-ins in place of sockets, threads and the training process."""
        stand_ins = {
            "services.ingest.sources.bridge.open_bus": lambda _: self._turning.connect(self.home_broker),
            "services.ingest.sources.bridge.Link.start": lambda link, stop: self._turning.links.append(
                (link, stop.is_set)
            ),
            "services.notifier.delivery_pool.threading": SimpleNamespace(Thread=_Inline),
            "services.notifier.transports.post": self._ring,
            "services.runtime.loop.Service.complain": lambda _service, _cause, error: self._note(error),
            "miner_service.service.ProcessPool": lambda *_, **__: _InlinePool(self._turning.store),
            "miner_service.service.child_context": lambda: None,
            "miner_service.training.train_site": lambda *_: None,
        }
        with ExitStack() as stack:
            for target, stand_in in stand_ins.items():
                stack.enter_context(patch(target, stand_in))
            logging.disable()
            stack.callback(logging.disable, logging.NOTSET)
            yield

    def _ring(self, _url: str, notice: Notice) -> None:
        if not self.phone_is_up:
            raise UndeliveredError("cannot connect")
        self.phone.append(notice)

    def _note(self, error: Exception | str) -> None:
        expected = isinstance(error, SupersededError) or (self.disk_is_full and isinstance(error, OperationalError))
        if isinstance(error, Exception) and not expected:
            self.errors.append(error)


class _Inline:
    def __init__(self, target: Callable[..., None], args: tuple[object, ...], **_: object) -> None:
        self.start = partial(target, *args)


class _InlinePool:
    """The miner's job, here and now. It trains nothing, but it does prune."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.stop = self.join = lambda: None

    def schedule(self, job: partial[None], timeout: float) -> Future[None]:
        done: Future[None] = Future()
        try:
            training.train_and_prune(lambda: self._store, *job.args[1:], urgent=True)
            done.set_result(None)
        except OperationalError as error:
            done.set_exception(error)
        return done


def copy_database(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
