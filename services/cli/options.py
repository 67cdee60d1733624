"""The arguments and options that several commands share, and reading the logs and times that they name."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hallwatch.errors import InputError
from hallwatch.logs.log import Log
from hallwatch.logs.reading import read_log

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
History = Annotated[list[Path] | None, typer.Option(metavar="LOG", help="A past log to learn from.")]
ReplayLogs = Annotated[list[Path] | None, typer.Option(metavar="LOG", help="Replay this log; nothing is live.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


def group(summary: str) -> typer.Typer:
    """A command with subcommands."""
    return typer.Typer(
        help=summary, no_args_is_help=True, rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False
    )


if TYPE_CHECKING:
    from hallwatch.floorplan.schema import Floorplan

Logs = Annotated[list[Path], typer.Argument(metavar="LOG...", help="One home's log: files, or a folder of them.")]
Timezone = Annotated[
    str | None,
    typer.Option(
        "--timezone",
        metavar="ZONE",
        help="The home's time zone, such as Europe/London, unless the floorplan has one. Default: UTC.",
    ),
]
Columns = Annotated[
    str | None,
    typer.Option(
        "--columns", metavar="ROLES", help="Which column is which, by name or number: time=When,sensor=Device,state=3."
    ),
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--date-order", help="Whether 01/02/2024 is in February (dmy) or January (mdy)."),
]
FloorplanFile = Annotated[Path | None, typer.Option("--floorplan", metavar="FILE", help="The site's floorplan.")]


def zone_name(timezone: str | None, floorplan: "Floorplan | None" = None) -> str:
    """The floorplan's zone, else --timezone, else UTC."""
    return (floorplan.timezone if floorplan else None) or timezone or "UTC"


def load_log(
    logs: Sequence[Path],
    timezone: str | None = None,
    columns: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    floorplan: "Floorplan | None" = None,
) -> Log:
    """Reads LOG in the zone that `zone_name` picks, and says on standard error what was left out."""
    zone = zone_name(timezone, floorplan)
    if timezone and timezone != zone:
        print(f"notice: using the floorplan's time zone, {zone}, not --timezone {timezone}", file=sys.stderr)
    log = read_log(logs, timezone=zone, columns=columns, date_order=date_order)
    for notice in log.notices():
        print(f"notice: {notice}", file=sys.stderr)
    if floorplan is None:
        return log
    from hallwatch.floorplan.editing import current_names, rename_events

    names = current_names(floorplan)
    return replace(log, events=list(rename_events(log.events, names))) if names else log


def parse_time(text: str, zone: tzinfo) -> float:
    """An option's time, such as `2024-03-01 18:30`, in seconds since the epoch. Without an offset it is in `zone`."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a time; write it like 2024-03-01T18:30") from None
    return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
