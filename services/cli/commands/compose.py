"""`hallwatch compose`."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from broker.mosquitto import check_certificate
from broker.rules import MAX_WORKERS
from hallwatch.errors import InputError
from hallwatch.floorplan.editing import current_names
from hallwatch.floorplan.file import dump_floorplan, load_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.writing import write_events
from hallwatch.model import load_model
from hallwatch.simulation.examples import EXAMPLES, example_floorplan
from services.bus.topics import REPLAY_SUFFIX
from services.cli.logs import Columns, DateOrder, Timezone, load_log
from services.cli.options import ModelFile
from services.cli.output import check_sensors, notice
from services.cli.watching import parse_speed
from services.deploy import compose as bundle
from services.deploy.compose import Stack, check_reach, database_setting, with_authorities

EXAMPLE_SPEED = "7200"
"""The simulated five days take a minute: time enough to open the page and to subscribe."""
SHIPPED = "/opt/hallwatch/floorplans"
"""Where the image has the example floorplans."""

File = Annotated[Path | None, typer.Option(metavar="FILE", help="PEM. The pair turns TLS on for MQTT and HTTP.")]


def command(
    floorplan: Annotated[Path, typer.Argument(metavar="FLOORPLAN", help="The site's floorplan.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Else it is printed.")] = None,
    history: Annotated[list[Path] | None, typer.Option(metavar="LOG", help="A past log to learn from.")] = None,
    model_file: ModelFile = None,
    replay: Annotated[list[Path] | None, typer.Option(metavar="LOG", help="Replay this log; nothing is live.")] = None,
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
    model = load_model(model_file) if model_file else None
    plan = _floorplan(floorplan, model.floorplan.timezone if model else timezone)
    known = model.under(plan).floorplan if model else plan
    if not (replay or simulate):
        check_reach(plan)

    shipped = next((name for name in EXAMPLES if plan == example_floorplan(name)), None)
    plan, authorities = with_authorities(plan)
    contents = {} if shipped else {"site/floorplan.yaml": dump_floorplan(plan).encode()}
    if model:
        contents["site/model.json"] = model.model_dump_json().encode()
    for name, paths in (("history", history), ("replay", replay)):
        if paths:
            events = load_log(paths, timezone, columns, date_order, known).events
            check_sensors(events, {*known.sensors, *current_names(known)})
            write_events(events, text := io.StringIO(), known.zone)
            contents[f"site/{name}.csv"] = text.getvalue().encode()
    options = [f"--{Path(name).stem}=/{name}" for name in contents]
    has_site = bool(contents)
    contents |= authorities | _secrets(database, tls_cert, tls_key)

    project = f"hallwatch-{plan.site}{'-example' if simulate else REPLAY_SUFFIX if replay else ''}"
    beside, files = output.parent if output else Path(), f"./{project}.files"
    in_checkout = bundle.is_checkout(beside)
    stack = Stack(
        project=project,
        site=plan.site,
        sensors=() if workers > 1 or agents == "packed" else tuple(known.movement_sensors()),
        workers=workers,
        console=(*[f"--floorplan={SHIPPED}/{shipped}.yaml"] * bool(shipped), *options, *["--simulate"] * simulate),
        speed=_speed(speed or (EXAMPLE_SPEED if simulate else "max")),
        context="." if in_checkout else f"{files}/image",
        given=f"{files}/site" if has_site else None,
        tls=f"{files}/tls" if tls_cert else None,
        trust=f"{files}/trust" if authorities else None,
        database=f"{files}/database.env" if database else None,
        digest=bundle.digest(contents),
    )
    if contents or not in_checkout:
        beside.mkdir(parents=True, exist_ok=True)
        bundle.write_bundle(beside / files, contents, with_image=not in_checkout)
        notice(f"Keep {beside / files} beside the Compose file: it holds what the containers are made from.")
    if output:
        output.write_text(stack.text(), encoding="utf-8")
    else:
        sys.stdout.buffer.write(stack.text().encode())


def _floorplan(file: Path, timezone: str | None) -> Floorplan:
    plan = load_floorplan(file)
    if plan.site.endswith(REPLAY_SUFFIX):
        raise InputError(f"{file}: a site's id can't end in {REPLAY_SUFFIX!r}, which is kept for replays")
    if not timezone:
        return plan
    return plan.model_copy(update={"timezone": infer_floorplan([], plan, timezone=timezone).timezone})


def _speed(text: str) -> str:
    pace = parse_speed(text)
    return "max" if pace is None else f"{pace:g}"


def _secrets(database: str | None, tls_cert: Path | None, tls_key: Path | None) -> dict[str, bytes]:
    contents = {"database.env": database_setting(database).encode()} if database else {}
    if pair := check_certificate(tls_cert, tls_key):
        contents |= {"tls/cert.pem": pair[0].read_bytes(), "tls/key.pem": pair[1].read_bytes()}
    return contents
