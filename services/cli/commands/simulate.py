"""`hallwatch simulate`: a made-up log, from a floorplan or like another log."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.floorplan.file import load_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.writing import write_events
from hallwatch.simulation.examples import EXAMPLES, MAX_DAYS, example_floorplan
from hallwatch.simulation.resident import run_simulation
from hallwatch.units import DAY
from services.cli.options import Columns, DateOrder, Timezone, load_log, parse_time, zone_name

YEARS = range(1971, 9000)
"""Those in which a log may start."""


def command(
    floorplan: Annotated[
        str | None, typer.Option(metavar="FILE", help="The site to live in: a floorplan, or `flat` or `office`.")
    ] = None,
    like: Annotated[
        list[Path] | None, typer.Option(metavar="LOG", help="A log to imitate: a file or folder. May be repeated.")
    ] = None,
    days: Annotated[float, typer.Option(help="How long a log.")] = 21,
    seed: Annotated[int, typer.Option(help="The same seed gives the same log.")] = 0,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="When the log begins; not with --like. Default: 2025-01-06.")
    ] = None,
    incidents: Annotated[bool, typer.Option("--incidents", help="Plant incidents, and label their readings.")] = False,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Print a made-up log as CSV: timestamp,sensor,state,activity."""
    if not 0 < days <= MAX_DAYS:
        raise InputError(f"--days must be above 0 and at most {MAX_DAYS}")
    plan = _floorplan(floorplan) if floorplan else None
    if like:
        from hallwatch.simulation.markov import simulate_like  # It loads NumPy, which --floorplan has no use for.

        if start:
            raise InputError("--start doesn't go with --like: the new log starts when the real one does")
        log = load_log(like, timezone, columns, date_order, plan)
        plan = infer_floorplan(log.events, plan, timezone=timezone, contacts=log.contacts)
        events = simulate_like(log.events, plan, days=days, seed=seed, incidents=incidents)
    elif plan:
        plan = plan.model_copy(update={"timezone": infer_floorplan([], plan, timezone=timezone).timezone})
        events = _live(plan, days, seed, start, incidents)
    else:
        raise InputError("say what to simulate: --floorplan FILE (or flat, or office), or --like LOG")
    write_events(events, sys.stdout, ZoneInfo(zone_name(timezone, plan)))


def _floorplan(name: str) -> Floorplan:
    return example_floorplan(name) if name in EXAMPLES and not Path(name).is_file() else load_floorplan(name)


def _live(plan: Floorplan, days: float, seed: int, start: str | None, incidents: bool) -> list[Event]:
    begins = parse_time(start, plan.zone) if start else None
    if begins is not None and 1970 + begins // (365.25 * DAY) not in YEARS:
        raise InputError(f"--start must be in the years {YEARS[0]} to {YEARS[-1]}")
    events, planted = run_simulation(plan, days=days, seed=seed, start=begins, incidents=incidents)
    for incident in planted:
        when = datetime.fromtimestamp(incident.start, plan.zone)
        print(f"planted: {when:%Y-%m-%d %H:%M} {incident.kind}: {incident.description}", file=sys.stderr)
    if incidents and not planted:
        print("notice: no incidents were planted, since each needs a whole day", file=sys.stderr)
    return events
