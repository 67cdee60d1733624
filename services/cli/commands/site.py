"""`hallwatch site`: a deployment's sites. Every change takes effect in a running mesh."""

import sys
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from broker import rules
from broker.logins import SECRET_FILE, Keyring
from hallwatch.errors import InputError, validated
from hallwatch.floorplan.amending import without_secrets
from hallwatch.floorplan.editing import add_sensors, remove_sensors, rename_sensors
from hallwatch.floorplan.file import dump_floorplan
from hallwatch.floorplan.kinds import SensorKind
from hallwatch.floorplan.schema import Floorplan, Sensor
from services.bus import topics
from services.cli.options import (
    AlertsPerWeek,
    Columns,
    DataFolder,
    DateOrder,
    FloorplanFile,
    Force,
    History,
    ModelFile,
    SiteId,
    Timezone,
    group,
    load_log,
)
from services.cli.output import check_sensors, notice, private_file
from services.cli.site_files import load_site, plan_for_logs, warn_if_nobody_is_told
from services.deploy.data_folder import announce, choose_site, clear_broker, open_store
from services.deploy.settings import Settings
from services.sites import changes, linking
from services.store import journal, sites
from services.store.export import export_site
from services.store.sites import Site

command = group("Add, list, export and remove sites, and change their sensors. The mesh may be running.")
sensor = group("Change a site's sensors, keeping what was learned.")
command.add_typer(sensor, name="sensor")

Name = Annotated[str, typer.Argument(metavar="NAME")]
Old = Annotated[str, typer.Argument(metavar="OLD")]
New = Annotated[str, typer.Argument(metavar="NEW")]
SiteName = Annotated[str, typer.Argument(metavar="SITE")]
OnlySite = Annotated[str | None, typer.Argument(metavar="[SITE]", help="Needed if there are several.")]
Secrets = Annotated[bool, typer.Option("--secrets", help="Keep the floorplan's sources, contacts and responses.")]


@command.command()
def add(
    floorplan: FloorplanFile = None,
    model_file: ModelFile = None,
    history: History = None,
    alerts_per_week: AlertsPerWeek = None,
    update: Annotated[bool, typer.Option("--update", help="Change the site if it is already there.")] = False,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    data: DataFolder = None,
) -> None:
    """Add a live site, and print its id."""
    plan, model = load_site(floorplan, model_file, timezone, alerts_per_week)
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        past = None
        if history and (known := plan_for_logs(store, plan, model)):
            past = load_log(history, timezone, columns, date_order, known).events
            check_sensors(past, known.sensors)
        site = changes.enrol(
            store, plan, model, history=past, alerts_per_week=alerts_per_week, update=update, say=notice
        )
    announce(settings, site.id)
    print(site.id)
    warn_if_nobody_is_told(site)


@command.command("list")
def list_sites(data: DataFolder = None) -> None:
    """Print each site's id, kind, number of sensors, model, last reading and name."""
    with closing(open_store(Settings.load(data=data))) as store, store.reading() as connection:
        for name in sites.revisions(connection):
            if site := sites.find(connection, name):
                plan, last = site.floorplan, journal.latest_time(connection, name)
                heard = datetime.fromtimestamp(last, plan.zone).isoformat(timespec="seconds") if last else "-"
                kind = "live" if site.live else "replay"
                print(name, kind, len(plan.sensors), site.model or "-", heard, plan.name or "", sep="\t")


@command.command()
def login(name: OnlySite = None, data: DataFolder = None) -> None:
    """Print a site's logins to the private broker: a name, a password and the topics that it opens."""
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        site = choose_site(store, name)
        if (live := site.id.removesuffix(topics.REPLAY_SUFFIX)) != site.id:
            site = choose_site(store, live)
    if settings.broker or not (settings.data / SECRET_FILE).is_file():
        raise InputError(f"no private broker runs from {settings.data}; the logins to your own broker are yours to set")
    keyring = Keyring(settings.data)
    device = rules.device(site.id)
    print(*keyring.device(site.id, site.run), "writes", *device.write, "reads", *device.read)
    print(*keyring.viewer(site.id, site.run), "reads", *rules.viewer([site.id]).read)


@command.command()
def link(
    address: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where the home reaches the broker, with TLS.")],
    name: OnlySite = None,
    ca_file: Annotated[str | None, typer.Option(help="Where the home keeps a private certificate authority.")] = None,
    renew: Annotated[bool, typer.Option("--renew", help="Make a new password, and lock the old one out.")] = False,
    data: DataFolder = None,
) -> None:
    """Print the configuration that makes a home's Mosquitto dial this deployment."""
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        site = choose_site(store, name)
        print(linking.configuration(store, site.id, address, ca_file, renew=renew), end="")
    if settings.broker:
        notice(f"notice: a broker that Hallwatch doesn't run needs this login, for {topics.link(site.id)}# alone")


@command.command("floorplan")
def show_floorplan(name: OnlySite = None, secrets: Secrets = False, data: DataFolder = None) -> None:
    """Print the floorplan in force, with the changes made since its file was written."""
    with closing(open_store(Settings.load(data=data))) as store:
        plan = choose_site(store, name).own
    print(dump_floorplan(plan if secrets else without_secrets(plan)), end="")
    if not secrets and plan != without_secrets(plan):
        notice("notice: sources, contacts and responses were left out; give --secrets for a file to run from")


@command.command()
def export(
    name: SiteName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to write, or - for standard output.")],
    secrets: Secrets = False,
    force: Force = False,
    data: DataFolder = None,
) -> None:
    """Write everything about a site to one zip file, in open formats."""
    with closing(open_store(Settings.load(data=data))) as store:
        site = choose_site(store, name)
        with private_file(file, replace=force) as stream:
            export_site(store, site.id, stream, secrets=secrets)


@command.command()
def retrain(name: OnlySite = None, data: DataFolder = None) -> None:
    """Ask the miner to train a site now, as it does each night."""
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        site = choose_site(store, name)
        changes.retrain(store, site.id)
    announce(settings, site.id)
    notice(f"The miner has been asked to train {site.id!r}; `hallwatch site list` shows the model.")


@command.command()
def remove(
    name: SiteName,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask.")] = False,
    data: DataFolder = None,
) -> None:
    """Stop watching a site, and delete all that is stored about it and its replays."""
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        site = choose_site(store, name)
        if not yes:
            _confirm(name)
        doomed, wiped = changes.remove(store, site.id)
        problems = [] if wiped else ["a long read, such as a backup, kept its old pages from being wiped yet"]
        try:
            problems += [f"the broker still retains {topic}" for topic in clear_broker(settings, store, doomed)]
        except InputError as error:
            problems.append(f"its retained messages may still be on the broker: {error}")
    notice(f"Removed {name!r}." + "".join(f"\nwarning: {problem}" for problem in problems))
    if problems:
        raise typer.Exit(1)


def _confirm(name: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"this deletes all of {name!r} for good; give --yes to go ahead")
    if typer.prompt(f"This deletes all of {name!r} for good. Type its id to go ahead", err=True) != name:
        raise InputError("that is not its id; nothing was removed")


@sensor.command("add")
def add_sensor(
    name: Name,
    kind: Annotated[SensorKind | None, typer.Option(help="Left out, it is inferred.")] = None,
    room: Annotated[str | None, typer.Option(help="Left out, it is inferred.")] = None,
    neighbour: Annotated[list[str] | None, typer.Option(help="A sensor one step away. Repeat for more.")] = None,
    outer_door: Annotated[bool, typer.Option("--outer-door", help="It is on a door that leads outside.")] = False,
    site: SiteId = None,
    data: DataFolder = None,
) -> None:
    """Add a sensor. It starts on the built-in limits."""
    new = validated(Sensor.model_validate, {"kind": kind, "room": room, "neighbours": neighbour})

    def edit(plan: Floorplan, learned: Floorplan) -> Floorplan:
        for stranger in sorted(set(neighbour or ()) - plan.sensors.keys()):
            raise InputError(f"there is no sensor called {stranger!r} to be its neighbour")
        inferred = (learned.outer_doors or ()) if plan.outer_doors is None else ()
        return add_sensors(plan, {name: new}, (*inferred, name) if outer_door else ())

    _say_where(_change(data, site, edit), name)


@sensor.command(help="Give a sensor a new name, which its readings must now come under.")
@sensor.command("replace", help="Put a new device in the place of an old one. It inherits all that was learned.")
def rename(old: Old, new: New, site: SiteId = None, data: DataFolder = None) -> None:
    _say_where(_change(data, site, lambda plan, _: rename_sensors(plan, {old: new})), new)


@sensor.command("remove")
def remove_sensor(name: Name, site: SiteId = None, data: DataFolder = None) -> None:
    """Stop listening to a sensor. Its past readings stay in the journal."""
    _change(data, site, lambda plan, _: remove_sensors(plan, [name]))
    notice(f"Removed {name!r}.")


def _change(data: Path | None, name: str | None, edit: Callable[[Floorplan, Floorplan], Floorplan]) -> Site:
    """`edit` gets the floorplan as it was stated, and with its blanks filled in."""
    settings = Settings.load(data=data)
    with closing(open_store(settings)) as store:
        site = choose_site(store, name)
        with store.reading() as connection:
            learned = sites.model(connection, site.id, site.model).floorplan if site.model else site.floorplan
        site = changes.edit(store, site.id, lambda plan: edit(plan, learned))
    announce(settings, site.id)
    return site


def _say_where(site: Site, name: str) -> None:
    feeds = (source.sensors[name] for source in site.floorplan.sources if name in source.sensors)
    if fixed := next((feed.topic or feed.name for feed in feeds), None):
        notice(f"{name!r} is still heard as {fixed!r}. For another device, edit the floorplan's `sources`.")
    else:
        sources = ", or from a source under that name" if site.floorplan.sources else ""
        notice(f"{name!r} is heard on {topics.readings(site.id, name)}{sources}.")
