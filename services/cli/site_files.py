"""The files that `up`, `site add`, `compose` and `demo` make a site from."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.file import load_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model, load_model
from hallwatch.simulation.resident import run_simulation
from hallwatch.units import DAY
from hallwatch.zones import find_zone
from services.cli.output import notice
from services.store import sites
from services.store.database import Store

LEARNING_DAYS = 21
REPLAYED_DAYS = 5
"""An ordinary day, then one for each of the simulator's incidents."""


def load_site(
    floorplan: Path | None, model_file: Path | None, timezone: str | None, alerts_per_week: float | None = None
) -> tuple[Floorplan | None, Model | None]:
    """A floorplan without a time zone takes the model's, or else `timezone`."""
    if model_file and alerts_per_week:
        raise InputError("a model has its own ceiling; give --alerts-per-week to `hallwatch train`")
    model = load_model(model_file, partial=True) if model_file else None
    plan = load_floorplan(floorplan) if floorplan else None
    if plan and not plan.timezone and (zone := model.floorplan.timezone if model else timezone):
        plan = plan.model_copy(update={"timezone": find_zone(zone).key})
    return plan, model


def plan_for_logs(store: Store, plan: Floorplan | None, model: Model | None) -> Floorplan | None:
    """What a log is read by. If the files name no time zone, it is the one that the live site has."""
    if plan is None or plan.timezone:
        return plan or (model.floorplan if model else None)
    with store.reading() as connection:
        site = sites.find(connection, plan.site)
    return plan.model_copy(update={"timezone": site.floorplan.timezone}) if site and site.live else plan


def warn_if_nobody_is_told(site: sites.Site) -> None:
    if site.live and not site.floorplan.notify:
        notice(f"notice: nobody is notified of alerts at {site.id!r}, whose floorplan has no `notify` section")


def simulated_logs(plan: Floorplan, seed: int) -> tuple[Sequence[Event], Sequence[Event]]:
    """A history, and the days after it with incidents, which are listed."""
    events, incidents = run_simulation(plan, days=LEARNING_DAYS + REPLAYED_DAYS, seed=seed, incidents=True)
    past = sum(event.time < events[0].time + LEARNING_DAYS * DAY for event in events)
    notice(f"Learning a simulated flat: {len(plan.sensors)} sensors, {LEARNING_DAYS} days, {past:,} events.")
    notice(f"The next {REPLAYED_DAYS} days hold these incidents, which the model has not been told of:")
    for incident in incidents:
        notice(f"  {datetime.fromtimestamp(incident.start, plan.zone):%a %Y-%m-%d %H:%M}  {incident.description}")
    return events[:past], events[past:]
