"""A whole mesh on this machine: a broker, every service in a thread, and the gateway."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Literal, Self

from broker import mosquitto
from broker.private import PrivateBroker
from hallwatch.errors import InputError
from services.bus import topics
from services.bus.address import Address
from services.bus.local import LocalBroker
from services.bus.mqtt import MqttBus
from services.bus.topics import REPLAY_SUFFIX
from services.bus.wire import Bus
from services.deploy import wiring
from services.deploy.data_folder import Running, claim, note, start_store
from services.deploy.settings import Settings
from services.sites.broker_cleanup import run_swept
from services.store import sites
from services.store.credentials import admin_token
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

log = logging.getLogger(__name__)

RETAINED_SECONDS = 0.3
REPORT_SECONDS = 3.0

Agents = Literal["packed", "processes"]


class Mesh:
    """A context manager. The broker is the one in the settings, else a private Mosquitto, else one in this process.

    Entering it claims the data folder and opens the store; `start` sets the services going.
    """

    def __init__(self, settings: Settings, agents: Agents = "packed") -> None:
        self.settings = settings
        self.stop = threading.Event()
        """Set on leaving, or when a part has crashed."""
        self.private: PrivateBroker | None = None
        self.agent_processes: AgentProcesses | None = None
        self._agents = agents
        self._outside = settings.outside_broker
        self._local = LocalBroker()
        self._threads: list[threading.Thread] = []
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        data = self.settings.data
        with ExitStack() as undo:
            undo.enter_context(claim(data))
            self.store = start_store(self.settings)
            undo.callback(self.store.close)
            self.token = admin_token(data)
            self._undo = undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        for thread in self._threads:
            thread.join()
        self._undo.close()

    def start(self) -> None:
        settings = self.settings
        self._start_broker()
        self.gateway = wiring.gateway(self.store, lambda: self.connect("gateway"), settings)
        self.token = self.gateway.deployment.token
        for name in wiring.WORKERS:
            if name == "agents" and self._agents == "processes":
                self.agent_processes = AgentProcesses(self.store, self._agent_login)
                self._spawn(name, self.agent_processes.run)
            else:
                self._spawn(name, wiring.worker(name, partial(self.connect, name), self.store, settings).run)
        self._spawn("gateway", self.gateway.run)
        Running(broker=self.address("operator"), page=self.gateway.url).save(settings.data)
        self._undo.callback(note(settings.data).unlink, missing_ok=True)

    def address(self, name: str) -> Address | None:
        """A service's login, or None on the in-process bus."""
        return self.private.service(name) if self.private else self._outside

    def connect(self, name: str = "operator") -> Bus:
        address = self.address(name)
        return wiring.connect(name, address, self.settings) if address else self._local.connect()

    def _agent_login(self, site: str, sensor: str) -> Address:
        address = self.private.agent(site, sensor) if self.private else self._outside
        assert address
        return address

    def _start_broker(self) -> None:
        if self._outside:
            with closing(MqttBus(self._outside).connect()) as bus:
                self._check_sites_are_free(bus)
        elif mosquitto.find_mosquitto():
            self.private = self._undo.enter_context(wiring.private_broker(self.store, self.settings))
            self._spawn("broker", partial(run_swept, self.store, self.private))
        elif self._agents == "processes":
            raise InputError("agents in processes of their own need a broker: install Mosquitto, or give --broker")

    def _check_sites_are_free(self, bus: Bus) -> None:
        """Two meshes on one broker must not share a site's topics: a replay's alerts would pass for a live home's."""
        with self.store.reading() as connection:
            bus.subscribe(*map(topics.status, sites.revisions(connection)))
        deadline = time.monotonic() + RETAINED_SECONDS
        while time.monotonic() < deadline:
            for message in bus.receive(0.05):
                if message.retained:  # Left behind, perhaps. A mesh that is running soon says so again.
                    deadline = time.monotonic() + REPORT_SECONDS
                elif message.payload:
                    site = topics.split(message.topic)[0]
                    raise InputError(
                        f"another mesh is running the site {site!r} on {self._outside}; "
                        "use `hallwatch replay`, another broker, or another `site` in the floorplan"
                    )

    def _spawn(self, name: str, run: Callable[[threading.Event], None]) -> None:
        def guarded() -> None:
            try:
                run(self.stop)
            except Exception:  # Half a mesh would look alive and watch nothing.
                log.exception("%s has crashed", name)
                self.stop.set()

        self._threads.append(threading.Thread(target=guarded, name=name))
        self._threads[-1].start()


REVIEW_SECONDS = 1.0


class AgentProcesses:
    """`login` gives the broker's address for a site and a sensor. An agent that dies is started again."""

    def __init__(self, store: Store, login: Callable[[str, str], Address]) -> None:
        self.processes: dict[tuple[str, str], subprocess.Popen[bytes]] = {}
        self._store, self._login = store, login
        self._sites: Directory[list[str]] = Directory(
            store, lambda site: not site.endswith(REPLAY_SUFFIX), self._sensors, lambda *_: None
        )

    def run(self, stop: threading.Event) -> None:
        try:
            self._review()
            while not stop.wait(REVIEW_SECONDS):
                self._review()
        finally:
            self._end(set(self.processes))

    def _sensors(self, site: Site, _earlier: list[str] | None) -> list[str] | None:
        if site.model is None:
            return None
        with self._store.reading() as connection:
            return sites.model(connection, site.id, site.model).floorplan.movement_sensors()

    def _review(self) -> None:
        self._sites.refresh()
        wanted = {(site, sensor) for site, sensors in self._sites.held.items() for sensor in sensors}
        self._end({key for key, process in self.processes.items() if key not in wanted or process.poll() is not None})
        logins = {key: self._login(*key) for key in sorted(wanted - self.processes.keys())}
        for (site, sensor), address in logins.items():
            # The login goes in the environment, which other users can't read, as they can a command line.
            secrets = {"HALLWATCH_BROKER": address.url, "HALLWATCH_BROKER_CA": address.ca_file or ""}
            self.processes[site, sensor] = subprocess.Popen(
                [sys.executable, "-P", "-m", "node_agent", "--attached", f"--site={site}", f"--sensor={sensor}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                env=os.environ | secrets,
                start_new_session=True,
            )

    def _end(self, keys: set[tuple[str, str]]) -> None:
        """An agent keeps nothing that is worth waiting for."""
        ended = [self.processes.pop(key) for key in keys]
        for process in ended:
            process.kill()
        for process in ended:
            process.communicate()
