"""`hallwatch label`: the activity at each event of a log, and the names that activities go by."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hallwatch.activity.isolation import FeatureSet, oddest
from hallwatch.activity.model import ActivityModel
from hallwatch.activity.recogniser import PortableRecogniser, Recogniser
from hallwatch.errors import InputError
from hallwatch.floorplan.file import load_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.log import Log
from hallwatch.logs.writing import write_events
from hallwatch.model import load_model
from services.cli.options import Columns, DateOrder, Timezone, load_log, zone_name
from services.cli.output import notice

MIN_KNOWN_SHARE = 0.5
"""If the model knows the sensors of fewer readings than this, the log is from another home."""


def command(
    model_file: Annotated[Path, typer.Option("--model", metavar="MODEL", help="What `hallwatch train` wrote.")],
    logs: Annotated[
        list[Path] | None, typer.Argument(metavar="[LOG...]", help="Files, or a folder. Without, list the activities.")
    ] = None,
    names: Annotated[
        list[str] | None, typer.Option("--name", metavar="OLD=NEW", help="Rename an activity, and save it in MODEL.")
    ] = None,
    portable: Annotated[
        bool, typer.Option("--portable", help="LOG is from another home than MODEL: go by room and sensor kinds.")
    ] = False,
    floorplan_file: Annotated[
        Path | None,
        typer.Option("--floorplan", metavar="FILE", help="That other home's floorplan. Implies --portable."),
    ] = None,
    outliers: Annotated[
        FeatureSet | None, typer.Option(help="Print only the oddest 0.1% of events, judged by these features.")
    ] = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Name the activity at each event, as CSV: timestamp,sensor,state,activity. No row uses a later event."""
    model = load_model(model_file, partial=True)
    if model.activity is None:
        raise InputError(f"{model_file}: this model has no activities; train it on a longer log")
    activities, plan = model.activity, model.floorplan
    if names:
        activities = activities.renamed(dict(_renaming(text, activities) for text in names))
        type(model)(**{**dict(model), "activity": activities}).save(model_file)
        notice(f"notice: saved the new names in {model_file}")
    if not logs:
        print(_listing(activities))
        return
    given = load_floorplan(floorplan_file) if floorplan_file else None
    home = given if given or portable else plan
    log, zone = load_log(logs, timezone, columns, date_order, home), zone_name(timezone, home)
    own = Recogniser(activities, plan)
    if given or portable or _is_another_home(log, own, activities, model_file):
        if outliers:
            raise InputError("--outliers needs a model of the log's own home")
        plan = _other_home(log, given, zone)
        recogniser: Recogniser | PortableRecogniser = PortableRecogniser(activities, plan)
    else:
        recogniser = own
    if outliers:
        rows = oddest(log.events, activities, plan, outliers)
    else:
        rows = [event._replace(activity=recogniser.observe(event) or "") for event in log.events]
    write_events(rows, sys.stdout, plan.zone, labelled=True)


def _renaming(text: str, activities: ActivityModel) -> tuple[str, str]:
    """Either name may hold `=`, so the old one is looked for first."""
    old = max((name for name in activities.names if text.startswith(f"{name}=")), key=len, default=None)
    if old is not None:
        return old, text[len(old) + 1 :].strip()
    old, equals, new = text.partition("=")
    if not equals:
        raise InputError(f"--name {text!r}: write it as OLD=NEW, such as 'Kitchen, morning=Breakfast'")
    return old.strip(), new.strip()


def _listing(activities: ActivityModel) -> str:
    lines = []
    for name in activities.names:
        parts = [a.found_as for a in activities.activities if a.name == name and a.found_as not in (None, name)]
        lines += [name, *(f"  found as: {part}" for part in parts)]
    return "\n".join(lines)


def _is_another_home(log: Log, own: Recogniser, activities: ActivityModel, model_file: Path) -> bool:
    """Says on standard error what will be done about sensors that the model doesn't know."""
    unknown = [event.sensor for event in log.events if not own.knows(event.sensor)]
    if not unknown:
        return False
    some = ", ".join(sorted(set(unknown))[:5])
    if len(unknown) <= (1 - MIN_KNOWN_SHARE) * len(log.events):
        notice(f"notice: readings of sensors that the model doesn't know keep the last activity: {some}")
        return False
    if activities.portable is None:
        raise InputError(f"{model_file}: this model doesn't know the log's sensors ({some}); train one on this log")
    notice("notice: the log is from another home than the model; going by room and sensor kinds")
    return True


def _other_home(log: Log, given: Floorplan | None, timezone: str) -> Floorplan:
    plan = infer_floorplan(log.events, given, timezone=timezone, contacts=log.contacts)
    if all(room.kind in (None, "other") for room in plan.rooms.values()):
        raise InputError("no room's kind could be told from this log; give a --floorplan that says which room is which")
    return plan
