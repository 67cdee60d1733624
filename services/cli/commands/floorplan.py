"""`hallwatch floorplan`: a draft floorplan, inferred from a log."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hallwatch.errors import InputError
from hallwatch.floorplan.file import dump_floorplan, load_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import TrajectorySettings
from services.cli.options import Columns, DateOrder, FloorplanFile, Logs, Timezone, load_log

HEADER = """\
# A draft, inferred from a log. Check the time zone, the rooms and the outer doors first.
# What this file says is kept as it is. Delete a line to have it learned afresh at each training.
"""


def command(
    logs: Logs,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it holds something else.")] = False,
    floorplan: FloorplanFile = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Draft a floorplan from a log. With --floorplan, fill in what that one leaves out."""
    given = load_floorplan(floorplan) if floorplan else None
    log = load_log(logs, timezone, columns, date_order, given)
    plan = infer_floorplan(log.events, given, timezone=timezone, contacts=log.contacts)
    plan, _ = learn_trajectories(log.events, plan, TrajectorySettings())
    text = HEADER + dump_floorplan(plan)
    if output is None:
        print(text, end="")
    elif not force and output.is_file() and output.read_bytes() not in (b"", text.encode()):
        raise InputError(f"{output}: exists already, and may hold your edits; use --force to replace it")
    else:
        output.write_bytes(text.encode())
    doors = ", ".join(plan.outer_doors or ()) or "none found, so an outing will look like stillness"
    print(f"{len(plan.sensors)} sensors in {len(plan.rooms)} rooms; outer doors: {doors}", file=sys.stderr)
