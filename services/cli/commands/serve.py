"""`hallwatch serve`: one part of the mesh, as its container runs it."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from broker import rules
from hallwatch.errors import InputError
from services.cli.options import DataFolder, group
from services.deploy.containers import SERVICES, serve_broker, serve_service
from services.deploy.data_folder import start_store
from services.deploy.settings import Settings
from services.runtime.process import log_as_json, stop_on_signal
from services.runtime.share import EVERY_SITE, Share

command = group(
    "Run one part of the mesh, with JSON logs. Parts start in any order; settings are HALLWATCH_* variables."
)

HealthFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Touched every 5 s while messages flow.")]
File = Annotated[Path | None, typer.Option(metavar="FILE")]


def _service(
    context: typer.Context,
    share: Annotated[
        str,
        typer.Option(
            metavar="N/M", help="Which sites to take, as worker N of M. Replicas given any/M divide the M shares."
        ),
    ] = "1/1",
    broker_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Holds the broker's URL, and is waited for.")
    ] = None,
    health_file: HealthFile = None,
    data: DataFolder = None,
) -> None:
    log_as_json(logging.INFO)
    stop, name, part = stop_on_signal(), str(context.info_name), Share.parse(share)
    if part != EVERY_SITE and name == "gateway":
        raise InputError("the gateway serves every site, so it takes no --share")
    if part.workers > rules.MAX_WORKERS:
        raise InputError(f"a service has at most {rules.MAX_WORKERS} workers")
    serve_service(name, Settings.load(data=data), part, broker_file, health_file, stop)


for _name in SERVICES:
    command.command(_name, help=f"Run the {_name} service.")(_service)


@command.command()
def broker(
    logins: Annotated[Path, typer.Option(metavar="DIR", help="Its subfolders are given the logins.")] = Path("/logins"),
    site: Annotated[str, typer.Option(help="The site of the agents.")] = "home",
    agent: Annotated[
        list[str] | None, typer.Option(metavar="SENSOR", help="One that has its own agent. May be repeated.")
    ] = None,
    health_file: HealthFile = None,
    data: DataFolder = None,
) -> None:
    """Run Mosquitto, with logins that follow the sites and accounts."""
    log_as_json(logging.INFO)
    stop = stop_on_signal()
    serve_broker(Settings.load(data=data), logins, [(site, sensor) for sensor in agent or ()], health_file, stop)


@command.command()
def migrate(data: DataFolder = None) -> None:
    """Make the database's tables, or bring them up to this release, and stop. Every part also does so as it starts."""
    start_store(Settings.load(data=data)).close()


@command.command()
def console(
    floorplan: Annotated[Path, typer.Option(metavar="FILE")],
    model: File = None,
    history: File = None,
    replay: File = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Make up the history and the replay.")] = False,
    speed: Annotated[str, typer.Option(metavar="N|max")] = "max",
    health_file: HealthFile = None,
    data: DataFolder = None,
) -> None:
    """Add the site, say how to reach it, replay its log if it has one, and print alerts."""
    log_as_json(logging.WARNING)
    stop = stop_on_signal()
    from services.cli.console import Inputs, serve_console
    from services.cli.watching import parse_speed

    settings, inputs = Settings.load(data=data), Inputs(floorplan, model, history, replay)
    if simulate:
        inputs = inputs.simulated(settings.data / "example")
    serve_console(settings, inputs, parse_speed(speed), health_file, stop)


@command.command()
def addon(
    options: Annotated[Path, typer.Option(metavar="FILE", help="The add-on's options.")] = Path("/data/options.json"),
    supervisor: Annotated[str, typer.Option(metavar="URL")] = "http://supervisor",
    data: DataFolder = None,
) -> None:
    """Run the whole mesh as a Home Assistant add-on, and offer its broker to the page's guide."""
    from services.cli.session import session
    from services.deploy.addon import find_broker, follow_login, set_password

    found = find_broker(supervisor)
    with session(Settings.load(data=data, home_broker=found.url if found else None), scratch=False) as running:
        set_password(running.mesh.store, options)
        if found:
            follow_login(running.mesh.store, found)
        running.start(None)
        running.stay()
