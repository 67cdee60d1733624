"""`hallwatch detect`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from hallwatch import engine
from hallwatch.messages.activity_verdict import present
from hallwatch.model import load_model
from services.cli.options import AsJson, Columns, DateOrder, Logs, Timezone, Until, load_log, parse_time
from services.cli.output import check_sensors, notice, show_alert


def command(
    logs: Logs,
    model_file: Annotated[Path, typer.Option("--model", metavar="FILE", help="A model from `hallwatch train`.")],
    until: Until = None,
    as_json: AsJson = False,
    verdicts: Annotated[bool, typer.Option("--verdicts", help="Print DAADA's verdict on each activity.")] = False,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Print the alerts that a model raises on a log."""
    gc.disable()  # Nothing below makes cycles, and the collector would keep walking over every event.
    model = load_model(model_file)
    plan = model.floorplan
    end = parse_time(until, plan.zone) if until else None
    events = load_log(logs, timezone, columns, date_order, plan).events
    check_sensors(events, plan.sensors)
    if verdicts:
        found = engine.verdicts(events, model, until=end)
        sys.stdout.writelines(f"{present(verdict, plan.site).model_dump_json()}\n" for verdict in found)
        return
    alerts = engine.detect(events, model, until=end)
    for alert in alerts:
        show_alert(alert, plan.zone, as_json=as_json)
    if not as_json:
        notice(f"{len(alerts)} alerts in {sum(end is None or event.time <= end for event in events):,} events.")
