"""`hallwatch routines`: a home's routines in plain words."""

import sys
import textwrap
from typing import Annotated

import typer

from hallwatch.errors import InputError
from hallwatch.floorplan.file import load_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.readings import interpret
from hallwatch.routines.learning import learn_routines
from hallwatch.routines.timetable import MIN_DAYS
from services.cli.options import Columns, DateOrder, FloorplanFile, Logs, Timezone, load_log

WIDTH = 100
"""Columns of text."""


def command(
    logs: Logs,
    floorplan: FloorplanFile = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object per routine.")] = False,
) -> None:
    """List a home's routines, with the usual time and length of each. Labels in the log, if any, name them."""
    given = load_floorplan(floorplan) if floorplan else None
    log = load_log(logs, timezone, columns, date_order, given)
    plan = infer_floorplan(log.events, given, timezone=timezone, contacts=log.contacts)
    model = learn_routines(interpret(log.events, plan.sensors), plan)
    if model is None:
        raise InputError(f"{logs[0]}: too short or too sparse for routines; they need {MIN_DAYS} days of life at home")
    for notice in model.notices:
        print(f"notice: {notice}", file=sys.stderr)
    print(f"Routines found in {model.days} days: {len(model.routines)}. Times are in {plan.zone}.", file=sys.stderr)
    for routine in model.routines:
        if as_json:
            print(routine.model_dump_json())
        else:
            print(f"{routine.usual_time}  {routine.name}")
            print(textwrap.indent(textwrap.fill(routine.description, WIDTH - 7), " " * 7))
