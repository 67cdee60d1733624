"""`hallwatch compose`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from broker.mosquitto import check_certificate
from broker.rules import MAX_WORKERS
from hallwatch.errors import InputError
from hallwatch.logs.writing import write_events
from services.cli.options import Columns, DateOrder, History, ModelFile, ReplayLogs, Timezone, load_log
from services.cli.output import check_sensors, notice
from services.cli.site_files import load_site
from services.cli.watching import parse_speed
from services.deploy.compose import Stack
from services.sites.changes import check

File = Annotated[Path | None, typer.Option(metavar="FILE", help="PEM. The pair turns TLS on for MQTT and HTTP.")]


def command(
    floorplan: Annotated[Path, typer.Argument(metavar="FLOORPLAN", help="The site's floorplan.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Else it is printed.")] = None,
    history: History = None,
    model_file: ModelFile = None,
    replay: ReplayLogs = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Make up a history, and a log to replay.")] = False,
    speed: Annotated[str | None, typer.Option(metavar="N|max", help="Of the replay. [default: max]")] = None,
    agents: Annotated[
        Literal["containers", "packed"] | None,
        typer.Option(help="A container for each sensor (the default), or all agents of all sites in one."),
    ] = None,
    workers: Annotated[int, typer.Option(min=1, max=MAX_WORKERS, help="Of each service; agents are then packed.")] = 1,
    database: Annotated[str | None, typer.Option(metavar="URL", help="A PostgreSQL database; else SQLite.")] = None,
    tls_cert: File = None,
    tls_key: File = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Write the Compose file for a site, and beside it a folder with copies of the files that the containers need.

    Without --replay or --simulate the site is live.
    """
    if simulate and (history or replay or model_file):
        raise InputError("--simulate makes up its own logs, so it takes no --history, --replay or --model")
    if workers > 1 and agents == "containers":
        raise InputError("workers share sites among them, so --workers goes with --agents packed")
    plan, model = load_site(floorplan, model_file, timezone)
    assert plan
    check(plan)
    known = model.under(plan).floorplan if model else plan
    inputs = {"model.json": model.model_dump_json().encode()} if model else {}
    for name, paths in (("history.csv", history), ("replay.csv", replay)):
        if paths:
            events = load_log(paths, timezone, columns, date_order, known).events
            check_sensors(events, known.sensors)
            write_events(events, log := io.StringIO(), known.zone)
            inputs[name] = log.getvalue().encode()
    sensors = () if workers > 1 or agents == "packed" else known.movement_sensors()
    pace = speed and ("max" if (times := parse_speed(speed)) is None else f"{times:g}")
    stack = Stack(plan, sensors, workers, inputs, simulate, pace, database, check_certificate(tls_cert, tls_key))
    text, folder = stack.write_files(output)
    if folder:
        notice(f"Keep {folder} beside the Compose file: it holds what the containers are made from.")
    if output:
        output.write_text(text, encoding="utf-8")
    else:
        sys.stdout.buffer.write(text.encode())
