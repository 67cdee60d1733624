"""Puts a site into the store from what a user gave: a floorplan, a model, a history. Changes its sensors."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.floorplan.editing import keep_edits
from hallwatch.floorplan.file import load_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model, load_model
from hallwatch.refitting import refit
from hallwatch.zones import find_zone
from services.bus.topics import REPLAY_SUFFIX
from services.cli.output import notice
from services.store import given_sensors, journal, sites
from services.store.database import Store
from services.store.sites import Site


def load_site(
    floorplan: Path | None, model_file: Path | None, timezone: str | None, alerts_per_week: float | None
) -> tuple[Floorplan | None, Model | None]:
    """The files that a user named. A floorplan without a time zone takes the model's, or else `timezone`."""
    if model_file and alerts_per_week:
        raise InputError("a model has its own ceiling; give --alerts-per-week to `hallwatch train`")
    model = load_model(model_file) if model_file else None
    plan = load_floorplan(floorplan) if floorplan else None
    if plan and not plan.timezone and (zone := model.floorplan.timezone if model else timezone):
        plan = plan.model_copy(update={"timezone": find_zone(zone).key})
    if plan and plan.notify:
        from services.notifier.transports import unusable

        for target, cause in unusable(plan).items():
            raise InputError(f"{floorplan}: {target}: {cause}")
    return plan, model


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
    plan = floorplan or (_stated(model) if model else None)
    assert plan, "a site needs a floorplan or a model"
    if plan.site.endswith(REPLAY_SUFFIX):
        raise InputError(f"a site's id can't end in {REPLAY_SUFFIX!r}, which is kept for replays")
    dial = alerts_per_week or (model.detectors.alerts_per_week if model else None)
    with store.writing() as connection:
        site = sites.find(connection, plan.site)
        if site and site.live and not live:
            raise InputError(f"{site.id!r} is a live site here; use `hallwatch replay`, or another --data folder")
        if not (site and site.live):
            site = sites.add(connection, plan.site, plan, live=live, notify=notify, alerts_per_week=dial or 1)
        fresh = model if model and model.version != site.given_model else None
        if floorplan:
            plan = _merge(connection, site, floorplan)
        else:
            plan = _with_sensors(connection, site, fresh) if fresh else site.floorplan
        if plan != site.floorplan or (dial and dial != site.alerts_per_week):
            sites.change(
                connection, site.id, floorplan=plan, alerts_per_week=dial or site.alerts_per_week, trained=None
            )
        if model and (floorplan or (fresh and plan.sensors.keys() != fresh.floorplan.sensors.keys())):
            model = refit(model, plan)
        if fresh and model:
            _mention_difference(fresh, plan)
            sites.install_model(connection, site.id, model)
            sites.change(connection, site.id, given_model=fresh.version)
        _take_history(connection, site.id, history, retrain=not model)
        return sites.get(connection, site.id)


def instruct(store: Store, site: Site, *, history: Sequence[Event] | None, alerts_per_week: float | None) -> Site:
    """Give a stored site a history or another ceiling, and leave its floorplan as it is."""
    with store.writing() as connection:
        if alerts_per_week and alerts_per_week != site.alerts_per_week:
            sites.change(connection, site.id, alerts_per_week=alerts_per_week, trained=None)
        _take_history(connection, site.id, history, retrain=True)
        return sites.get(connection, site.id)


def with_stored_zone(store: Store, plan: Floorplan | None) -> Floorplan | None:
    """A live site keeps its time zone until it is given another."""
    if plan is None or plan.timezone:
        return plan
    with store.reading() as connection:
        site = sites.find(connection, plan.site)
    return plan.model_copy(update={"timezone": site.floorplan.timezone}) if site and site.live else plan


def _take_history(connection: Connection, site: str, history: Sequence[Event] | None, *, retrain: bool) -> None:
    if history is not None and list(history) != journal.past_events(connection, site):
        journal.set_history(connection, site, history)
        if retrain:
            sites.change(connection, site, trained=None)


def change_sensors(connection: Connection, name: str, edit: Callable[[Floorplan], Floorplan]) -> Site:
    """Edit a live site's floorplan, and ask for its model to take over again, fitted to that."""
    site = sites.get(connection, name)
    if not site.live:
        raise InputError(f"{name!r} is a replay site, which keeps its sensors")
    plan = edit(site.floorplan)
    given_sensors.save(connection, name, given_sensors.load(connection, site))
    sites.change(connection, name, floorplan=plan, trained=None)
    if site.model and site.trained:  # Otherwise the miner is about to look, and has other changes to take up.
        with suppress(InputError):  # The floorplan contradicts the model, so the miner must train.
            sites.install_model(connection, name, refit(sites.model(connection, name, site.model), plan))
    return sites.get(connection, name)


def _stated(model: Model) -> Floorplan:
    if model.stated is None:
        return model.floorplan
    return model.stated.model_copy(update={"timezone": model.floorplan.timezone})


def _merge(connection: Connection, site: Site, given: Floorplan) -> Floorplan:
    """A file that knows nothing of what `hallwatch site sensor` did since must not undo it."""
    plan = keep_edits(given, site.floorplan, given_sensors.load(connection, site))
    given_sensors.save(connection, site.id, given.sensors)
    if odd := plan.sensors.keys() ^ given.sensors.keys():
        notice(
            f"notice: keeping the changes that were made to the sensors of {site.id!r} since this floorplan was "
            f"written ({', '.join(map(repr, sorted(odd)))}); `hallwatch site floorplan` prints the one in force"
        )
    return plan


def _with_sensors(connection: Connection, site: Site, model: Model) -> Floorplan:
    """The site's floorplan or, if the model is of other sensors, the model's with the site's contacts and sources."""
    if site.floorplan.sensors.keys() == model.floorplan.sensors.keys():
        return site.floorplan
    plan = _merge(connection, site, _stated(model))
    return plan.model_copy(update={name: getattr(site.floorplan, name) for name in SECRET_SECTIONS})


def _mention_difference(model: Model, plan: Floorplan) -> None:
    if odd := plan.sensors.keys() ^ model.floorplan.sensors.keys():
        names = ", ".join(map(repr, sorted(odd)))
        notice(f"notice: the model and the floorplan differ in {names}; what it learned of the rest is kept")
