"""`hallwatch train`."""

from pathlib import Path
from typing import Annotated

import typer

from hallwatch.errors import validated
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.floorplan.file import load_floorplan
from hallwatch.training import train
from hallwatch.trajectory.model import TrajectorySettings
from services.cli.options import AlertsPerWeek, Columns, DateOrder, FloorplanFile, Logs, Timezone, load_log
from services.cli.output import check_output, check_sensors, notice


def command(
    logs: Logs,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    floorplan: FloorplanFile = None,
    timezone: Timezone = None,
    alerts_per_week: AlertsPerWeek = None,
    detectors: Annotated[str | None, typer.Option(metavar="NAMES", help="Use only these, with commas between.")] = None,
    gamma: Annotated[float | None, typer.Option(help="γ: how unlike its pattern a normal route may be.")] = None,
    eta: Annotated[float | None, typer.Option(help="η: how far two durations' memberships may differ.")] = None,
    min_support: Annotated[int | None, typer.Option(help="λ: how often a normal route must occur.")] = None,
    literal: Annotated[
        bool, typer.Option("--literal", help="Judge routes by the paper's literal prefix rule.")
    ] = False,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Learn a home from its log."""
    given = {"variation_threshold": gamma, "duration_tolerance": eta, "min_support": min_support, "literal": literal}
    settings = validated(TrajectorySettings.model_validate, {name: it for name, it in given.items() if it is not None})
    check_output(output, *logs, floorplan)
    plan = load_floorplan(floorplan) if floorplan else None
    log = load_log(logs, timezone, columns, date_order, plan)
    if plan:
        check_sensors(log.events, plan.sensors)
    model = train(
        log.events,
        plan,
        timezone=timezone,
        contacts=log.contacts,
        alerts_per_week=alerts_per_week or 1.0,
        settings=settings,
        detectors=[name.strip() for name in detectors.split(",")] if detectors else None,
    )
    model.save(output)
    notice(
        f"Learned {len(model.floorplan.sensors)} sensors and {model.trajectory.kept:,} route patterns "
        f"from {model.events:,} events over {model.days:.1f} days. Wrote {output}."
    )
    if plan and any(getattr(plan, name) for name in SECRET_SECTIONS):
        notice("notice: a model holds no sources, contacts or responses; give `hallwatch up` the floorplan too")
