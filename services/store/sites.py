"""The sites of a deployment, and their models."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError
from sqlalchemy import Connection, Text, bindparam, cast, delete, func, select, update

from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from hallwatch.model import Model
from services.store import groups, schema
from services.store.database import Store, now, upsert
from services.store.schema import models, sites

_REVISIONS = select(sites.c.id, sites.c.run, sites.c.revision).order_by(sites.c.id)
_RUNS = (
    select(sites.c.id, sites.c.run)
    .where(sites.c.id.in_(bindparam("ids", expanding=True)))
    .with_for_update(read=True, key_share=True)
)


@dataclass(frozen=True)
class Site:
    id: str
    run: str
    """Changes when a site is made anew under the same id, as a replay site is for each replay."""
    live: bool
    notify: bool
    """Whether people are told and responses fire. A replay does neither unless asked."""
    floorplan: Floorplan
    """As the user wrote it, with its secrets and its groups' contacts. The model's has the blanks filled in."""
    alerts_per_week: float
    model: str | None
    """The version that should be in force. Ingest changes over once the agents have their tables."""
    given_model: str | None
    """The version that a user last supplied. Supplying it again, at a restart, undoes no training."""
    trained: float | None
    """When the miner last looked at the site. None asks it to train now."""
    revision: int
    salvaged: bool = False
    """Its floorplan is damaged, so this is the one that it was last given, without the changes made since."""
    stored: Floorplan | None = None

    @property
    def own(self) -> Floorplan:
        """The floorplan without what its groups add: the one to show and to edit."""
        return self.stored or self.floorplan


class DamagedModelError(InputError):
    """A stored model is missing, or can't be read."""


class Applied(NamedTuple):
    """What a site was last given by files and options. Only what differs from this is taken from them next time."""

    floorplan: Floorplan
    alerts_per_week: float
    history: str | None
    """A digest of the log."""


def add(
    connection: Connection,
    site: str,
    floorplan: Floorplan,
    *,
    live: bool = True,
    notify: bool | None = None,
    alerts_per_week: float = 1.0,
    model: Model | None = None,
    run: str | None = None,
) -> Site:
    """A new site. It takes the place of a replay site with that id, but never of a live one."""
    connection.execute(delete(sites).where(sites.c.id == site, ~sites.c.live))
    if find(connection, site):
        raise InputError(f"there is already a live site called {site!r}")
    given = {"floorplan": floorplan.model_dump_json(exclude_defaults=True), "alerts_per_week": alerts_per_week}
    connection.execute(
        sites.insert().values(
            id=site,
            run=run or secrets.token_hex(6),
            live=live,
            notify=live if notify is None else notify,
            given_model=model.version if model else None,
            revision=0,
            **given,
        )
    )
    connection.execute(schema.applied.insert().values(site=site, **given))
    if model:
        install_model(connection, site, model)
    return get(connection, site)


def find(connection: Connection, site: str, *, grouped: bool = True) -> Site | None:
    """A database that is yet to be migrated may have no groups to look in."""
    row = connection.execute(select(sites).where(sites.c.id == site)).mappings().first()
    if row is None:
        return None
    try:
        own, salvaged = Floorplan.model_validate_json(row["floorplan"]), False
    except ValidationError:
        own, salvaged = applied(connection, site).floorplan, True
    plan = groups.with_contacts(connection, site, own) if grouped else own
    return Site(**{**row, "floorplan": plan}, salvaged=salvaged, stored=own)


def get(connection: Connection, site: str) -> Site:
    if found := find(connection, site):
        return found
    raise InputError(f"there is no site called {site!r}")


def revisions(connection: Connection, after: str = "", limit: int | None = None) -> dict[str, tuple[str, int]]:
    """Each site's run and revision, in order of id: enough to see what changed."""
    rows = connection.execute(_REVISIONS.where(sites.c.id > after).limit(limit)).all()
    return {site: (run, revision) for site, run, revision in rows}


def digest(connection: Connection) -> tuple[int, str]:
    """The number of sites, and a text that changes whenever `revisions` does. Thousands of sites cost us one row."""
    every = func.aggregate_strings(sites.c.run + cast(sites.c.revision, Text), " ")
    query = select(func.count(), func.md5(every) if connection.dialect.name == "postgresql" else every)
    count, text = connection.execute(query).one()
    return count, str(text)


def still_there(connection: Connection, runs: Iterable[tuple[str, str]]) -> set[str]:
    """Of these sites and runs, the sites that have been neither removed nor made anew."""
    wanted = dict(runs)
    return {site for site, run in connection.execute(_RUNS, {"ids": list(wanted)}) if wanted[site] == run}


def change(connection: Connection, site: str, *, floorplan: Floorplan | None = None, **columns: object) -> None:
    """Set some of a site's fields. Running services take the change up."""
    if floorplan:
        columns["floorplan"] = floorplan.model_dump_json(exclude_defaults=True)
    connection.execute(update(sites).where(sites.c.id == site).values(revision=sites.c.revision + 1, **columns))


def applied(connection: Connection, site: str) -> Applied:
    row = connection.execute(select(schema.applied).where(schema.applied.c.site == site)).one()
    return Applied(Floorplan.model_validate_json(row.floorplan), row.alerts_per_week, row.history)


def note_applied(connection: Connection, site: str, **columns: object) -> None:
    if isinstance(plan := columns.get("floorplan"), Floorplan):
        columns["floorplan"] = plan.model_dump_json(exclude_defaults=True)
    connection.execute(update(schema.applied).where(schema.applied.c.site == site).values(columns))


def remove(connection: Connection, site: str) -> None:
    connection.execute(delete(sites).where(sites.c.id == site))


def install_model(connection: Connection, site: str, model: Model) -> None:
    """Store a model and ask for it to take over."""
    save_model(connection, site, model, model.version)
    change(connection, site, model=model.version, trained=now(connection))


def save_model(connection: Connection, site: str, model: Model, version: str) -> None:
    row = {"site": site, "version": version, "created": now(connection), "body": model.model_dump_json()}
    connection.execute(upsert(connection, models), row)


def model(connection: Connection, site: str, version: str) -> Model:
    body = connection.scalar(select(models.c.body).where(models.c.site == site, models.c.version == version))
    try:
        return Model.parse(body or "")
    except ValidationError:
        raise DamagedModelError(f"site {site!r} has no model {version} that can be read") from None


def ask_for_repair(store: Store, site: Site) -> None:
    """Have the miner train now, which replaces each damaged model."""
    if site.trained is not None:
        with store.writing() as connection:
            change(connection, site.id, trained=None)


def drop_models(connection: Connection, site: str, *, before: float, keep: Collection[str]) -> None:
    connection.execute(
        delete(models).where(models.c.site == site, models.c.created < before, models.c.version.not_in(keep))
    )


def model_versions(connection: Connection, site: str) -> list[str]:
    return list(connection.scalars(select(models.c.version).where(models.c.site == site)))


def live_ids(connection: Connection) -> list[str]:
    return list(connection.scalars(select(sites.c.id).where(sites.c.live).order_by(sites.c.id)))
