"""`hallwatch backup`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from services.cli.options import DataFolder, Force
from services.cli.output import check_output, notice, private_file
from services.deploy.data_folder import open_store
from services.deploy.settings import Settings
from services.sites.backups import PASSPHRASE_SETTING, SECRETS, back_up


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, or - for standard output.")],
    force: Force = False,
    data: DataFolder = None,
) -> None:
    """Copy everything stored to one file, with its secrets sealed. The mesh may be running."""
    settings = Settings.load(data=data)
    check_output(file, *(settings.data / name for name in ("hallwatch.db", *SECRETS)))
    with closing(open_store(settings, migrate=False)) as store, private_file(file, replace=force) as stream:
        rows = back_up(store, settings.data, stream, settings.backup_passphrase)
    key = PASSPHRASE_SETTING if settings.backup_passphrase else f"the owner's token, in {settings.data / 'token'}"
    notice(f"Backed up {rows:,} rows. The file shows when homes are empty: keep it private.")
    notice(f"Its contacts and passwords are sealed under {key}. Keep a copy of that somewhere else.")
