"""A process for each sensor's agent, started and stopped as sites and sensors come and go."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable

from services.bus.address import Address
from services.bus.topics import REPLAY_SUFFIX
from services.store import sites
from services.store.database import Store
from services.store.directory import Directory
from services.store.sites import Site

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
