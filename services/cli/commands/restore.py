"""`hallwatch restore`."""

import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from services.cli.options import DataFolder
from services.cli.output import PIPE, notice
from services.deploy.data_folder import restore
from services.deploy.settings import Settings
from services.sites.backups import PASSPHRASE_SETTING
from services.store.archive import Backup


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `hallwatch backup`, or - for standard input.")],
    force: Annotated[bool, typer.Option("--force", help="Replace whatever is stored now.")] = False,
    data: DataFolder = None,
) -> None:
    """Bring a backup back, to SQLite or PostgreSQL. Stop the mesh first."""
    with nullcontext(sys.stdin.buffer) if file == PIPE else file.open("rb") as stream:
        backup = Backup(stream, "standard input" if file == PIPE else str(file))
        rows = restore(Settings.load(data=data), backup, force=force)
    taken = datetime.fromtimestamp(backup.header.created, UTC)
    notice(f"Restored {rows:,} rows, as of {taken:%Y-%m-%d %H:%M} UTC. Start the mesh to carry on from there.")
    if backup.is_sealed:
        notice(
            "warning: without its passphrase, its sources, contacts, responses and logins were left out, so nobody is "
            f"told of alerts. Start with the floorplan file, or restore again with --force and {PASSPHRASE_SETTING} "
            "set to the passphrase, or to the owner's token of that time."
        )
