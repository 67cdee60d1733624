"""`hallwatch site sensor`: thin editors of a stored floorplan."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from pydantic import ValidationError

from hallwatch.errors import InputError, explain
from hallwatch.floorplan.editing import add_sensors, remove_sensors, rename_sensors
from hallwatch.floorplan.kinds import SensorKind
from hallwatch.floorplan.schema import Floorplan, Sensor
from services.bus import topics
from services.cli.options import DataFolder, SiteId
from services.cli.output import notice
from services.deploy.data_folder import choose_site, open_store
from services.deploy.settings import Settings
from services.sites.broker_cleanup import announce
from services.sites.changes import change_sensors
from services.store import accounts, audit, sites
from services.store.sites import Site

command = typer.Typer(
    help="Change a site's sensors, keeping what was learned.",
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Name = Annotated[str, typer.Argument(metavar="NAME")]
Old = Annotated[str, typer.Argument(metavar="OLD")]
New = Annotated[str, typer.Argument(metavar="NEW")]


@command.command()
def add(
    name: Name,
    kind: Annotated[SensorKind | None, typer.Option(help="Left out, it is inferred.")] = None,
    room: Annotated[str | None, typer.Option(help="Left out, it is inferred.")] = None,
    neighbour: Annotated[list[str] | None, typer.Option(help="A sensor one step away. Repeat for more.")] = None,
    outer_door: Annotated[bool, typer.Option("--outer-door", help="It is on a door that leads outside.")] = False,
    site: SiteId = None,
    data: DataFolder = None,
) -> None:
    """Add a sensor. It starts on the built-in limits."""
    try:
        sensor = Sensor(kind=kind, room=room, neighbours=neighbour and tuple(neighbour))
    except ValidationError as error:
        raise InputError(explain(error)) from None

    def edit(plan: Floorplan, learned: Floorplan) -> Floorplan:
        for stranger in sorted(set(neighbour or ()) - plan.sensors.keys()):
            raise InputError(f"there is no sensor called {stranger!r} to be its neighbour")
        inferred = (learned.outer_doors or ()) if plan.outer_doors is None else ()
        return add_sensors(plan, {name: sensor}, (*inferred, name) if outer_door else ())

    _say_where(_change(data, site, "add sensor", name, edit), name)


@command.command(help="Give a sensor a new name, which its readings must now come under.")
@command.command("replace", help="Put a new device in the place of an old one. It inherits all that was learned.")
def rename(context: typer.Context, old: Old, new: New, site: SiteId = None, data: DataFolder = None) -> None:
    action = f"{context.info_name} sensor"
    _say_where(_change(data, site, action, f"{old} to {new}", lambda plan, _: rename_sensors(plan, {old: new})), new)


@command.command()
def remove(name: Name, site: SiteId = None, data: DataFolder = None) -> None:
    """Stop listening to a sensor. Its past readings stay in the journal."""
    _change(data, site, "remove sensor", name, lambda plan, _: remove_sensors(plan, [name]))
    notice(f"Removed {name!r}.")


def _change(
    data: Path | None, name: str | None, action: str, detail: str, edit: Callable[[Floorplan, Floorplan], Floorplan]
) -> Site:
    """`edit` gets the floorplan as it was stated, and with its blanks filled in."""
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        site = choose_site(store, name)
        with store.writing() as connection:
            learned = sites.model(connection, site.id, site.model).floorplan if site.model else site.floorplan
            site = change_sensors(connection, site.id, lambda plan: edit(plan, learned))
            audit.record(connection, accounts.OWNER.name, action, site.id, detail)
    announce(settings, [site.id])
    return site


def _say_where(site: Site, name: str) -> None:
    feeds = (source.sensors[name] for source in site.floorplan.sources if name in source.sensors)
    if fixed := next((feed.topic or feed.name for feed in feeds), None):
        notice(f"{name!r} is still heard as {fixed!r}. For another device, edit the floorplan's `sources`.")
    else:
        sources = ", or from a source under that name" if site.floorplan.sources else ""
        notice(f"{name!r} is heard on {topics.readings(site.id, name)}{sources}.")
