"""`hallwatch apply`: many sites at once."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from services.cli.options import DataFolder
from services.cli.output import notice
from services.cli.site_files import warn_if_nobody_is_told
from services.deploy.data_folder import choose_site, open_store
from services.deploy.settings import Settings
from services.sites.applying import apply


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A floorplan for each site, and groups.yaml.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    data: DataFolder = None,
) -> None:
    """Add and update the sites and groups in a folder. Nothing is removed. The mesh may be running."""
    with closing(open_store(Settings.load(data=data))) as store:
        for kind, name, changed in apply(store, folder, dry_run=dry_run):
            verb = "add" if changed is None else "update" if changed else "unchanged"
            print(verb, kind, name, *[", ".join(changed)] if changed else [], sep="\t")
            if kind == "site" and not dry_run:
                warn_if_nobody_is_told(choose_site(store, name))
    if dry_run:
        notice("This was a dry run: nothing was changed.")
