"""`hallwatch backup`."""

from pathlib import Path
from typing import Annotated

import typer

from hallwatch.errors import InputError
from services.cli.options import DataFolder
from services.cli.output import notice, private_file
from services.deploy.settings import Settings
from services.sites.backups import SECRETS, back_up


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, or - for standard output.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    data: DataFolder = None,
) -> None:
    """Copy everything stored, secrets included, to one file. The mesh may be running."""
    settings = Settings.load(data=data)
    own = (settings.data / name for name in ("hallwatch.db", *SECRETS))
    if file.resolve() in map(Path.resolve, own):
        raise InputError(f"{file}: that is one of the files being backed up")
    with private_file(file, replace=force) as stream:
        rows, secrets = back_up(settings, stream)
    notice(f"Backed up {rows:,} rows. The file holds passwords and shows when homes are empty: keep it private.")
    if not secrets:
        notice(f"notice: {settings.data} has no token or broker key, so a restore will make new ones; check --data")
