"""The container that puts a stack's site into the store, says how to reach it, replays its log and prints alerts."""

import hashlib
import threading
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from broker.logins import Keyring
from hallwatch.floorplan.file import load_floorplan
from hallwatch.logs.writing import write_events
from hallwatch.model import load_model
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.cli.options import load_log
from services.cli.output import notice
from services.cli.site_files import simulated_logs
from services.cli.watching import AlertFeed, alert_printer, play, subscribe_command
from services.deploy.containers import probe
from services.deploy.data_folder import find_running, note, start_store
from services.deploy.settings import Settings
from services.runtime.process import appears
from services.runtime.replay import Replay
from services.sites.changes import enrol
from services.store.sites import Site

EXAMPLE_SEED = 1
_EVERYWHERE = ("0.0.0.0", "::", "[::]")


class Inputs(NamedTuple):
    """A site's files. With `replay` it is a replay site, and otherwise live."""

    floorplan: Path
    model: Path | None = None
    history: Path | None = None
    replay: Path | None = None

    def simulated(self, folder: Path) -> "Inputs":
        """With a made-up history and a log with incidents, which are written to `folder` as CSV."""
        plan = load_floorplan(self.floorplan)
        folder.mkdir(exist_ok=True)
        for name, events in zip(("history.csv", "replay.csv"), simulated_logs(plan, EXAMPLE_SEED), strict=True):
            with (folder / name).open("w", encoding="utf-8", newline="") as file:
                write_events(events, file, plan.zone)
        return self._replace(history=folder / "history.csv", replay=folder / "replay.csv")

    def run(self) -> str | None:
        """A replay of the same files is the same run, so that a restart carries on with it."""
        contents = b"\0".join(file.read_bytes() if file else b"" for file in self) if self.replay else None
        return hashlib.sha256(contents).hexdigest()[:12] if contents else None


def serve_console(
    settings: Settings, inputs: Inputs, speed: float | None, health_file: Path | None, stop: threading.Event
) -> None:
    """Here, the settings' hosts and ports are those that the stack publishes."""
    plan = load_floorplan(inputs.floorplan)
    model = load_model(inputs.model, partial=True) if inputs.model else None
    history = load_log([inputs.history], floorplan=plan).events if inputs.history else None
    with closing(start_store(settings)) as store:
        site = enrol(store, plan, model, history=history, live=not inputs.replay, run=inputs.run(), say=notice)
        if not appears(note(settings.data), stop):
            return
        operator = find_running(settings).broker
        assert operator
        probe("console", operator, health_file, stop)
        notice(greeting(settings, site))
        show = alert_printer(store, as_json=False, with_site=site.live)
        with closing(MqttBus(operator)) as listening:
            feed = AlertFeed(listening, topics.ANY if site.live else site.id, show)
            if inputs.replay:
                events = load_log([inputs.replay], floorplan=plan).events
                with closing(MqttBus(operator)) as feeding:
                    play(Replay(feeding, site.id, events, run=site.run, speed=speed), feed, store, stop)
            feed.follow(stop)


def greeting(settings: Settings, site: Site) -> str:
    page, broker = ("127.0.0.1" if host in _EVERYWHERE else host for host in (settings.http_host, settings.mqtt_host))
    viewer = Address(broker, settings.mqtt_port, *Keyring(settings.data).viewer(site.id, site.run))
    cert = settings.tls_cert
    unless = "give --cafile your own copy; or, as it is" if cert else "without mosquitto_sub on this machine"
    return (
        f"Page:   {'https' if cert else 'http'}://{page}:{settings.http_port}\n"
        "Token:  docker compose exec console cat token\n"
        f"Alerts: {subscribe_command(viewer, cert, topics.ANY)}\n"
        f"        ({unless}, put `docker compose exec broker` in front)\n"
        "Logins: docker compose exec console hallwatch site login"
    )
