"""`hallwatch demo`."""

from typing import Annotated

import typer

from hallwatch.simulation.examples import example_floorplan
from hallwatch.training import train
from services.cli.options import AsJson
from services.cli.output import notice
from services.cli.session import session
from services.cli.site_files import simulated_logs
from services.cli.watching import Speed, parse_speed
from services.deploy.settings import Settings
from services.sites.changes import enrol


def command(
    speed: Speed = "43200",
    stay: Annotated[bool, typer.Option("--stay", help="Keep the page up when the replay has ended.")] = False,
    seed: Annotated[int, typer.Option(help="Another seed gives other days.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Learn three weeks of a simulated flat, then replay five more days through the mesh. Nothing is kept."""
    pace, plan = parse_speed(speed), example_floorplan("flat")
    past, future = simulated_logs(plan, seed)
    model = train(past, plan)

    # A demo must not touch a real deployment, whatever the environment points at.
    settings = Settings.load()
    ports = settings.model_dump(include={"http_host", "http_port", "mqtt_host", "mqtt_port"}, exclude_unset=True)
    with session(Settings.model_construct(**ports), scratch=True, as_json=as_json) as running:
        site = enrol(running.mesh.store, None, model, live=False)
        running.start(site)
        running.replay(site, future, speed=pace)
        if stay:
            running.stay()
        else:
            notice("To look round the page afterwards, run `hallwatch demo --stay`.")
