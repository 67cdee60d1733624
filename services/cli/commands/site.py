"""`hallwatch site`: a deployment's sites. Every change takes effect in a running mesh."""

import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from broker import rules
from broker.logins import SECRET_FILE, Keyring
from hallwatch.errors import InputError
from hallwatch.floorplan.amending import without_secrets
from hallwatch.floorplan.editing import current_names
from hallwatch.floorplan.file import dump_floorplan
from services.bus import topics
from services.cli import sensor_commands
from services.cli.logs import Columns, DateOrder, FloorplanFile, Timezone, load_log
from services.cli.options import AlertsPerWeek, DataFolder, ModelFile
from services.cli.output import check_sensors, notice, private_file
from services.deploy.data_folder import choose_site, open_store
from services.deploy.settings import Settings
from services.sites.broker_cleanup import announce, clear_away
from services.sites.changes import enrol, load_site, with_stored_zone
from services.store import journal, sites
from services.store.database import Store
from services.store.erasure import erase
from services.store.export import export_site

command = typer.Typer(
    help="Add, list, export and remove sites, and change their sensors. The mesh may be running.",
    no_args_is_help=True,
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
)
command.add_typer(sensor_commands.command, name="sensor")

SiteName = Annotated[str, typer.Argument(metavar="SITE")]
OnlySite = Annotated[str | None, typer.Argument(metavar="[SITE]", help="Needed if there are several.")]
Secrets = Annotated[bool, typer.Option("--secrets", help="Keep the floorplan's sources, contacts and responses.")]


@command.command()
def add(
    floorplan: FloorplanFile = None,
    model_file: ModelFile = None,
    history: Annotated[list[Path] | None, typer.Option(metavar="LOG", help="A past log to learn from.")] = None,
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
        plan = with_stored_zone(store, plan)
        if not (known := plan or (model.floorplan if model else None)):
            raise InputError("give --floorplan, --model or both; `hallwatch floorplan LOG` drafts one")
        past = load_log(history, timezone, columns, date_order, known).events if history else None
        check_sensors(past or (), {*known.sensors, *current_names(known)})
        with store.reading() as connection:
            if known.site in sites.live_ids(connection) and not update:
                raise InputError(
                    f"there is already a site called {known.site!r}; set `site:` in the floorplan, or give --update"
                )
        site = enrol(store, plan, model, history=past, alerts_per_week=alerts_per_week)
    announce(settings, [site.id])
    print(site.id)
    if not site.floorplan.notify:
        notice(f"notice: nobody is notified of alerts at {site.id!r}, whose floorplan has no `notify` section")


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


@command.command("floorplan")
def show_floorplan(name: OnlySite = None, secrets: Secrets = False, data: DataFolder = None) -> None:
    """Print the floorplan in force, with the changes made to its sensors."""
    with closing(open_store(Settings.load(data=data))) as store:
        plan = choose_site(store, name).floorplan
    print(dump_floorplan(plan if secrets else without_secrets(plan)), end="")
    if not secrets and plan != without_secrets(plan):
        notice("notice: sources, contacts and responses were left out; give --secrets for a file to run from")


@command.command()
def export(
    name: SiteName,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The zip file to write, or - for standard output.")],
    secrets: Secrets = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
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
        if not site.live:
            raise InputError(f"{site.id!r} is a replay site, which keeps its model")
        with store.writing() as connection:
            sites.change(connection, site.id, trained=None)
    announce(settings, [site.id])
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
        doomed = sorted({choose_site(store, name).id, topics.replay_site(name)})
        if not yes:
            _confirm(name)
        wiped = erase(store, doomed)
        (settings.data / f"{name}.given").unlink(missing_ok=True)
        problems = [] if wiped else ["a long read, such as a backup, kept its old pages from being wiped yet"]
        problems += _clear_broker(settings, store, doomed)
    notice(f"Removed {name!r}." + "".join(f"\nwarning: {problem}" for problem in problems))
    if problems:
        raise typer.Exit(1)


def _confirm(name: str) -> None:
    if not sys.stdin.isatty():
        raise InputError(f"this deletes all of {name!r} for good; give --yes to go ahead")
    if typer.prompt(f"This deletes all of {name!r} for good. Type its id to go ahead", err=True) != name:
        raise InputError("that is not its id; nothing was removed")


def _clear_broker(settings: Settings, store: Store, doomed: list[str]) -> list[str]:
    try:
        return [f"the broker still retains {topic}" for topic in clear_away(settings, store, doomed)]
    except InputError as error:
        return [f"its retained messages may still be on the broker: {error}"]
