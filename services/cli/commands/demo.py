"""`hallwatch demo`."""

from datetime import datetime
from typing import Annotated

import typer

from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import run_simulation
from hallwatch.training import train
from hallwatch.units import DAY
from services.cli.options import AsJson
from services.cli.output import notice
from services.cli.session import session
from services.cli.watching import Speed, parse_speed
from services.deploy.settings import Settings
from services.sites.changes import enrol

LEARNING_DAYS = 21
REPLAYED_DAYS = 5
"""An ordinary day, then one for each of the simulator's incidents."""


def command(
    speed: Speed = "43200",
    stay: Annotated[bool, typer.Option("--stay", help="Keep the page up when the replay has ended.")] = False,
    seed: Annotated[int, typer.Option(help="Another seed gives other days.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Learn three weeks of a simulated flat, then replay five more days through the mesh. Nothing is kept."""
    pace, plan = parse_speed(speed), example_floorplan("flat")
    events, incidents = run_simulation(plan, days=LEARNING_DAYS + REPLAYED_DAYS, seed=seed, incidents=True)
    split = events[0].time + LEARNING_DAYS * DAY
    past = [event for event in events if event.time < split]
    notice(f"Learning a simulated flat: {len(plan.sensors)} sensors, {LEARNING_DAYS} days, {len(past):,} events.")
    model = train(past, plan)
    notice(f"The next {REPLAYED_DAYS} days hold these incidents, which the model has not been told of:")
    for incident in incidents:
        notice(f"  {datetime.fromtimestamp(incident.start, plan.zone):%a %Y-%m-%d %H:%M}  {incident.description}")

    # A demo must not touch a real deployment, whatever the environment points at.
    settings = Settings.load()
    ports = settings.model_dump(include={"http_host", "http_port", "mqtt_host", "mqtt_port"}, exclude_unset=True)
    with session(Settings.model_construct(**ports), scratch=True, as_json=as_json) as running:
        site = enrol(running.mesh.store, None, model, live=False)
        running.start(site)
        running.replay(site, events[len(past) :], speed=pace)
        if stay:
            running.stay()
        else:
            notice("To look round the page afterwards, run `hallwatch demo --stay`.")
