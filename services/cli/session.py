"""What `up` and `demo` both do: run a mesh in the foreground, say where it is, and print its alerts."""

import logging
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from services.bus import topics
from services.cli.output import notice
from services.cli.watching import AlertFeed, alert_printer, play, subscribe_command
from services.deploy.full_disk import wait_for_room
from services.deploy.local_mesh import Agents, Mesh
from services.deploy.settings import Settings
from services.runtime.process import log_as_json
from services.runtime.replay import Replay
from services.store.sites import Site


class Session:
    def __init__(self, mesh: Mesh, *, as_json: bool) -> None:
        self.mesh = mesh
        self.interrupted = False
        self._as_json = as_json

    def start(self, site: Site | None) -> None:
        """Start the mesh. Its alerts are printed: those of `site` if that is a replay, and otherwise everyone's."""
        only = site.id if site and not site.live else None
        self.mesh.start()
        show = alert_printer(self.mesh.store, as_json=self._as_json, with_site=only is None)
        self._feed = AlertFeed(self.mesh.connect(), only or topics.ANY, show)
        self._greet(site)

    def replay(self, site: Site, events: Sequence[Event], *, speed: float | None, until: float | None = None) -> None:
        with closing(self.mesh.connect()) as bus:
            replay = Replay(bus, site.id, events, run=site.run, speed=speed, until=until)
            play(replay, self._feed, self.mesh.store, self.mesh.stop)

    def stay(self) -> None:
        notice("Watching. Ctrl-C stops it.")
        self._feed.follow(self.mesh.stop)

    def _greet(self, site: Site | None) -> None:
        mesh, data = self.mesh, self.mesh.settings.data
        notice(f"Page:   {mesh.gateway.url}  (log in with the token in {data / 'token'})")
        if (address := mesh.address("operator")) is None:
            notice("Broker: none. Mosquitto is not installed, so this runs on an in-process bus that nothing can join.")
        elif mesh.private and site:
            notice(f"Alerts: {subscribe_command(mesh.private.viewer(site.id), mesh.settings.tls_cert, site.id)}")
        else:
            notice(f"Broker: {address}")


@contextmanager
def session(
    settings: Settings,
    *,
    scratch: bool,
    agents: Agents = "packed",
    as_json: bool = False,
    live: Floorplan | None = None,
) -> Iterator[Session]:
    """A `scratch` run takes a temporary folder and free ports, unless the user chose them, so it disturbs nothing.

    `live` is a floorplan whose contacts are to hear if the disk is full.
    """
    log_as_json(logging.WARNING)
    with ExitStack() as stack:
        if scratch:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hallwatch-")))
            spare = {"data": folder, "http_port": 0, "mqtt_port": 0}
            settings = settings.model_copy(
                update={k: v for k, v in spare.items() if k not in settings.model_fields_set}
            )
        running = Session(Mesh(settings, agents), as_json=as_json)

        def interrupt(*_: object) -> None:
            running.interrupted = True
            running.mesh.stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt)
        if not (scratch or wait_for_room(settings, running.mesh.stop, live)):
            sys.exit(0)
        stack.enter_context(running.mesh)
        yield running
        if running.mesh.stop.is_set() and not running.interrupted:
            sys.exit(1)
