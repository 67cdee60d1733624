"""`hallwatch install`: have it start by itself."""

from pathlib import Path
from typing import Annotated

import typer

from hallwatch.floorplan.file import load_floorplan
from services.cli.options import DataFolder, FloorplanFile, group
from services.cli.output import notice
from services.deploy import systemd
from services.deploy.addon import write_addon
from services.deploy.settings import Settings
from services.sites.changes import check

command = group("Have Hallwatch start by itself, under systemd or Home Assistant.")


@command.command()
def service(floorplan: FloorplanFile = None, data: DataFolder = None) -> None:
    """Install and start a systemd service that runs `hallwatch up` from this folder, with today's settings."""
    arguments = [f"--data={Settings.load(data=data).data.absolute()}"]
    if floorplan:
        check(load_floorplan(floorplan))
        arguments.append(f"--floorplan={floorplan.absolute()}")
    control = systemd.install(arguments)
    notice("Hallwatch now starts at boot. If `hallwatch up` is running in a terminal, stop it: the service takes over.")
    notice(f"Check it with `hallwatch doctor`. `{control} disable --now {systemd.NAME}` stops it for good.")


@command.command()
def addon(folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Such as /addons/hallwatch.")]) -> None:
    """Write a Home Assistant add-on, to go in its `addons` folder."""
    write_addon(folder)
    notice(f"Wrote {folder}. With it in Home Assistant's `addons` folder, check for updates in the add-on store.")
