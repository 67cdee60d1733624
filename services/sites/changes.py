"""Adding, changing and removing a site. Each is checked and audited here, under the name given as `by`."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from sqlalchemy import Connection

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.amending import SECRET_SECTIONS, without_secrets
from hallwatch.floorplan.contacts import Notify
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model
from services.bus.topics import REPLAY_SUFFIX, replay_site
from services.sites.reconciling import reconcile
from services.store import audit, erasure, groups, journal, sites
from services.store.accounts import OWNER
from services.store.database import PIECE_ROWS, Store
from services.store.schema import history as history_table
from services.store.sites import Site

log = logging.getLogger(__name__)


class ConflictError(InputError):
    """What was asked makes sense, but not for the site as it stands."""


def check(plan: Floorplan) -> None:
    """Refuse what the floorplan's schema can't see to be wrong."""
    if plan.site.endswith(REPLAY_SUFFIX):
        raise InputError(f"a site's id cannot end in {REPLAY_SUFFIX}, which is kept for replays")
    if plan.notify or plan.responses:
        from services.notifier.transports import unusable  # Apprise is slow to import.

        for target, cause in unusable(plan).items():
            raise InputError(f"the floorplan's {target}: {cause}")


def check_group(name: str, group: groups.Group) -> None:
    try:
        check(Floorplan.model_construct(sensors={}, notify=Notify(contacts=group.contacts) if group.contacts else None))
    except InputError as error:
        raise InputError(str(error).replace("the floorplan's", f"group {name!r},", 1)) from None


def change_group(store: Store, name: str, change: groups.Group, *, by: str) -> None:
    check_group(name, change)
    with store.writing() as connection:
        groups.save(connection, name, change, by=by)


def preview(connection: Connection, given: Floorplan) -> list[str] | None:
    """The keys that `enrol` would change, or None if it would add the site."""
    check(given)
    site = sites.find(connection, given.site)
    return differences(_merged(connection, site, given)[1], site.own) if site and site.live else None


def enrol(
    store: Store,
    floorplan: Floorplan | None,
    model: Model | None = None,
    *,
    history: Sequence[Event] | None = None,
    alerts_per_week: float | None = None,
    live: bool = True,
    notify: bool | None = None,
    run: str | None = None,
    update: bool = True,
    by: str = OWNER.name,
    say: Callable[[str], None] = log.info,
) -> Site:
    """Add a site or, with `update`, apply to a live one what differs from what it was given last time.

    So giving it the same again, as at a restart, undoes nothing. Without a model, the miner trains one.
    A replay site is made anew, unless it is already in this `run`.
    """
    given = floorplan or (_stated(model) if model else None)
    if given is None:
        raise InputError("give --floorplan, --model or both; `hallwatch floorplan LOG` drafts one")
    check(given)
    with store.reading() as connection:
        site = sites.find(connection, given.site)
    if site and site.run == run:
        return _take_history(store, site.id, history, retrain=not model)
    make_way(store, given.site)
    with store.writing() as connection:
        site = sites.find(connection, given.site)
        if site and site.live and not live:
            raise ConflictError(f"{site.id!r} is a live site here; use `hallwatch replay`, or another --data folder")
        if site and site.live and not update:
            raise ConflictError(f"there is already a site called {site.id!r}; choose another `site`, or update it")
        if not (site and site.live):
            site = sites.add(connection, given.site, given, live=live, notify=notify, run=run)
            if live:
                audit.record(connection, by, "add site", site.id)
        fresh = model if model and model.version != site.given_model else None
        if floorplan or (fresh and fresh.floorplan.sensors.keys() != site.floorplan.sensors.keys()):
            _apply_file(connection, site, given, by, say, with_secrets=bool(floorplan))
        dial = alerts_per_week or (fresh.detectors.alerts_per_week if fresh else None)
        _take_dial(connection, site.id, dial)
        if fresh:
            _take_model(connection, sites.get(connection, site.id), fresh, say, fit=bool(floorplan))
        elif live and site.model is None:
            _hear_alarms_at_once(connection, sites.get(connection, site.id))
        elif history and not live:  # A replay starts on its first model, so the miner must wait for all the history.
            sites.change(connection, site.id, trained=store.clock.wall())
    return _take_history(store, site.id, history, retrain=not fresh)


def make_way(store: Store, name: str) -> None:
    """Before a replay site is made anew: empty the earlier one, without holding other sites up."""
    with store.reading() as connection:
        old = sites.find(connection, name)
    if old and not old.live:
        store.in_pieces(erasure.shortening(store, name))


def instruct(store: Store, name: str, *, history: Sequence[Event] | None, alerts_per_week: float | None) -> Site:
    """Give a stored site a history or another ceiling, and leave its floorplan as it is."""
    with store.writing() as connection:
        _take_dial(connection, name, alerts_per_week)
    return _take_history(store, name, history, retrain=True)


def edit(store: Store, name: str, change: Callable[[Floorplan], Floorplan], *, by: str = OWNER.name) -> Site:
    """Change a live site's floorplan. `change` gets the one in force, and returns a checked one."""
    with store.writing() as connection:
        site = _live(connection, name)
        if connection.dialect.name != "sqlite":  # Two edits at once must not undo each other.
            sites.change(connection, name)
            site = sites.get(connection, name)
        plan = change(site.own)
        if set(differences(plan, site.own)) & set(SECRET_SECTIONS):
            check(plan)
        _set_floorplan(connection, site, plan, by)
        return sites.get(connection, name)


def set_sensitivity(store: Store, name: str, alerts_per_week: float, *, by: str = OWNER.name) -> None:
    with store.writing() as connection:
        sites.change(connection, _live(connection, name).id, alerts_per_week=alerts_per_week, trained=None)
        audit.record(connection, by, "change site", name, f"{alerts_per_week:g} alerts a week")


def retrain(store: Store, name: str, *, by: str = OWNER.name) -> None:
    with store.writing() as connection:
        sites.change(connection, _live(connection, name).id, trained=None)
        audit.record(connection, by, "retrain", name)


def remove(store: Store, name: str, *, by: str = OWNER.name) -> tuple[list[str], bool]:
    """Erase a site and its replay site. Returns their ids, and whether the database's old pages were wiped too."""
    doomed = sorted({name, replay_site(name)})
    return doomed, erasure.erase(store, doomed, by)


def differences(one: Floorplan, other: Floorplan) -> list[str]:
    """The keys in which two floorplans differ."""
    return [key for key, value in one if value != getattr(other, key)]


def _live(connection: Connection, name: str) -> Site:
    if not (site := sites.get(connection, name)).live:
        raise ConflictError(f"{name!r} is a replay site, which keeps its settings, sensors and model")
    return site


def _stated(model: Model) -> Floorplan:
    return (model.stated or model.floorplan).model_copy(update={"timezone": model.floorplan.timezone})


def _merged(
    connection: Connection, site: Site, given: Floorplan, with_secrets: bool = True
) -> tuple[Floorplan, Floorplan]:
    """What the file is taken to say, and the floorplan that results.

    A site keeps its time zone until it is given another, and a model says nothing of sources and contacts.
    """
    applied = sites.applied(connection, site.id).floorplan
    unsaid = ["timezone"] * (not given.timezone) + ([] if with_secrets else list(SECRET_SECTIONS))
    given = given.model_copy(update={key: getattr(applied, key) for key in unsaid})
    return given, reconcile(site.own, applied, given)


def _apply_file(
    connection: Connection, site: Site, given: Floorplan, by: str, say: Callable[[str], None], *, with_secrets: bool
) -> None:
    given, plan = _merged(connection, site, given, with_secrets)
    sites.note_applied(connection, site.id, floorplan=given)
    _set_floorplan(connection, site, plan, by)
    if kept := differences(plan, given):
        say(
            f"notice: keeping the changes made at {site.id!r} since this floorplan was written ({', '.join(kept)}); "
            "`hallwatch site floorplan` prints the one in force"
        )


def _set_floorplan(connection: Connection, site: Site, plan: Floorplan, by: str) -> None:
    """The miner trains anew, unless only addresses changed, or the model can be fitted to other sensors at once."""
    if not (keys := differences(plan, site.own)) and not site.salvaged:
        return
    same_home = without_secrets(plan) == without_secrets(site.floorplan)
    sites.change(connection, site.id, floorplan=plan, trained=site.trained if same_home else None)
    sensors = sorted(plan.sensors.keys() ^ site.floorplan.sensors.keys())
    audit.record(connection, by, "change site", site.id, ", ".join([*keys, *map(repr, sensors)]))
    if sensors and site.model and site.trained:  # Untrained, the miner is about to look, and has more to take up.
        from hallwatch.refitting import refit

        with suppress(InputError):  # The floorplan contradicts the model.
            sites.install_model(connection, site.id, refit(sites.model(connection, site.id, site.model), plan))


def _take_dial(connection: Connection, name: str, dial: float | None) -> None:
    if dial and dial != sites.applied(connection, name).alerts_per_week:
        sites.change(connection, name, alerts_per_week=dial, trained=None)
        sites.note_applied(connection, name, alerts_per_week=dial)


def _take_history(store: Store, name: str, log: Sequence[Event] | None, *, retrain: bool) -> Site:
    with store.reading() as connection:
        had = sites.applied(connection, name).history
    if log is not None and (digest := sha256(repr(list(log)).encode()).hexdigest()) != had:
        store.in_pieces(_replacing_history(store, name, log))
        with store.writing() as connection:
            sites.change(connection, name, **{"trained": None} if retrain else {})
            sites.note_applied(connection, name, history=digest)
    with store.reading() as connection:
        return sites.get(connection, name)


def _replacing_history(store: Store, name: str, log: Sequence[Event]) -> Iterator[None]:
    """The newest part goes in first. If this is cut short, the site learns from that, and giving it again mends it."""
    with store.writing() as connection:
        sites.note_applied(connection, name, history=None)
    yield from erasure.deleting(store, name, history_table.c.time)
    for first in reversed(range(0, len(log), PIECE_ROWS)):
        with store.writing(derived=True) as connection:
            journal.add_history(connection, name, log[first : first + PIECE_ROWS], first)
        yield


def _hear_alarms_at_once(connection: Connection, site: Site) -> None:
    """Nothing is heard without a model, and a press is not said again. So one that knows nothing comes first."""
    with suppress(InputError):  # Only the history can make sense of this floorplan.
        if infer_floorplan([], site.floorplan).showing(Evidence.ALARM):
            from hallwatch.training import train

            sites.install_model(connection, site.id, train([], site.floorplan, alerts_per_week=site.alerts_per_week))
            sites.change(connection, site.id, trained=None)


def _take_model(connection: Connection, site: Site, model: Model, say: Callable[[str], None], *, fit: bool) -> None:
    from hallwatch.refitting import refit

    odd = sorted(site.floorplan.sensors.keys() ^ model.floorplan.sensors.keys())
    sites.install_model(connection, site.id, refit(model, site.floorplan) if fit or odd else model)
    sites.change(connection, site.id, given_model=model.version)
    if odd:
        names = ", ".join(map(repr, odd))
        say(f"notice: the model and the floorplan differ in {names}; what it learned of the rest is kept")
