"""`hallwatch drill`."""

from contextlib import closing
from typing import Annotated

import typer

from hallwatch.units import HOUR
from services.cli.options import DataFolder, SiteId
from services.deploy.data_folder import choose_site, open_store
from services.deploy.settings import Settings
from services.notifier.drill import run_drill


def command(
    site_id: SiteId = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="Tell the second contacts now, too.")] = False,
    wait: Annotated[float, typer.Option(metavar="SECONDS", min=0, max=HOUR, help="The longest for one leg.")] = 30,
    data: DataFolder = None,
) -> None:
    """Send a marked test alert down the whole path, and report on each leg. Exits 1 if one failed."""
    failed = False
    with closing(open_store(Settings.load(data=data))) as store:
        for leg in run_drill(store, choose_site(store, site_id), wait, everyone=everyone):
            print(f"{leg.outcome:<8}{leg.name}: {leg.detail}", flush=True)
            failed |= leg.outcome == "FAILED"
    raise typer.Exit(int(failed))
