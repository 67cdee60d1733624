"""Puts a site into the store from what a user gave: a floorplan, a model, a history."""

from collections.abc import Sequence

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model
from services.bus.topics import REPLAY_SUFFIX
from services.store import journal, sites
from services.store.database import Store
from services.store.sites import Site


def enrol(
    store: Store,
    floorplan: Floorplan | None,
    model: Model | None = None,
    *,
    history: Sequence[Event] | None = None,
    alerts_per_week: float | None = None,
    live: bool = True,
    notify: bool | None = None,
) -> Site:
    """Add a site, or bring a live one up to date. Giving it the same again, as at a restart, changes nothing.

    Without a model, the miner trains one. A replay site is always made anew.
    """
    plan = floorplan or (model.floorplan if model else None)
    assert plan, "a site needs a floorplan or a model"
    if plan.site.endswith(REPLAY_SUFFIX):
        raise InputError(f"a site's id can't end in {REPLAY_SUFFIX!r}, which is kept for replays")
    if model and floorplan:
        model = model.under(floorplan)
    dial = alerts_per_week or (model.detectors.alerts_per_week if model else None)
    with store.writing() as connection:
        site = sites.find(connection, plan.site)
        if site and site.live and not live:
            raise InputError(f"{site.id!r} is a live site here; use `hallwatch replay`, or another --data folder")
        if not (site and site.live):
            site = sites.add(
                connection, plan.site, plan, live=live, notify=notify, model=model, alerts_per_week=dial or 1
            )
        if (floorplan and floorplan != site.floorplan) or (dial and dial != site.alerts_per_week):
            sites.change(
                connection, site.id, floorplan=floorplan, alerts_per_week=dial or site.alerts_per_week, trained=None
            )
        if model and model.version != site.given_model:
            sites.install_model(connection, site.id, model)
            sites.change(
                connection,
                site.id,
                floorplan=_with_sensors(floorplan or site.floorplan, model),
                given_model=model.version,
            )
        if history is not None and list(history) != journal.past_events(connection, site.id):
            journal.set_history(connection, site.id, history)
            if not model:
                sites.change(connection, site.id, trained=None)
        return sites.get(connection, site.id)


def _with_sensors(plan: Floorplan, model: Model) -> Floorplan:
    """The site's floorplan or, if the model is of other sensors, the model's with the site's contacts and sources."""
    if plan.sensors.keys() == model.floorplan.sensors.keys():
        return plan
    return model.floorplan.model_copy(update={name: getattr(plan, name) for name in SECRET_SECTIONS})
