"""`hallwatch detect`."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from hallwatch import engine
from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.messages.activity_verdict import present
from hallwatch.model import Model, load_model
from hallwatch.wording import place
from services.cli.options import AsJson, Columns, DateOrder, Logs, Timezone, Until, load_log, parse_time
from services.cli.output import check_sensors, notice, show_alert


def command(
    logs: Logs,
    model_file: Annotated[Path, typer.Option("--model", metavar="FILE", help="A model from `hallwatch train`.")],
    until: Until = None,
    as_json: AsJson = False,
    verdicts: Annotated[bool, typer.Option("--verdicts", help="Print DAADA's verdict on each activity.")] = False,
    changes: Annotated[bool, typer.Option("--changes", help="Print every revision of every alert.")] = False,
    questions: Annotated[bool, typer.Option("--questions", help="Print the check-ins that would be asked.")] = False,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Print the alerts that a model raises on a log."""
    gc.disable()  # Nothing below makes cycles, and the collector would keep walking over every event.
    if verdicts + changes + questions > 1:
        raise InputError("give only one of --verdicts, --changes and --questions")
    model = load_model(model_file)
    plan = model.floorplan
    end = parse_time(until, plan.zone) if until else None
    events = load_log(logs, timezone, columns, date_order, plan).events
    check_sensors(events, plan.sensors)
    if verdicts:
        found = engine.verdicts(events, model, until=end)
        sys.stdout.writelines(f"{present(verdict, plan.site).model_dump_json()}\n" for verdict in found)
        return
    if questions:
        _show_questions(events, model, end, as_json)
        return
    alerts = list((engine.alert_changes if changes else engine.detect)(events, model, until=end))
    for alert in alerts:
        show_alert(alert, plan.zone, as_json=as_json)
    if not as_json:
        opened = sum(alert.revision == 0 for alert in alerts)
        notice(f"{opened} alerts in {sum(end is None or event.time <= end for event in events):,} events.")


def _show_questions(events: list[Event], model: Model, end: float | None, as_json: bool) -> None:
    if model.floorplan.check_in is None:
        raise InputError("this model asks no questions; train it with a floorplan that has `check_in: {per_day: 1}`")
    asked = [question for question in engine.questions(events, model, until=end) if question.status == "asked"]
    for question in asked:
        time = f"{question.time.astimezone(model.floorplan.zone):%a %Y-%m-%d %H:%M}"
        where = f", last seen {place(question.room)}" if question.room else ""
        line = f"{time}  {'asked' if question.level == 1 else 'asked again'}{where}"
        print(question.model_dump_json() if as_json else line)
    if not as_json:
        notice(f"{len(asked)} questions.")
