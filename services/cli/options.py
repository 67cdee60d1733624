"""Options that several commands share, apart from those about logs."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print each alert as one line of JSON.")]
Until = Annotated[
    str | None, typer.Option("--until", metavar="TIME", help="Run the clock to this time, not to the last event.")
]
ModelFile = Annotated[Path | None, typer.Option("--model", metavar="FILE", help="A model from `hallwatch train`.")]
AlertsPerWeek = Annotated[
    float | None,
    typer.Option("--alerts-per-week", min=0.01, max=100, help="The ceiling on false alerts. [default: 1]"),
]
SiteId = Annotated[str | None, typer.Option("--site", help="Which site, if there are several.")]
DataFolder = Annotated[
    Path | None, typer.Option("--data", help="The folder for the database and secrets. [default: hallwatch-data]")
]
BrokerUrl = Annotated[str | None, typer.Option("--broker", help="A broker of yours: mqtt://user:password@host:port.")]
