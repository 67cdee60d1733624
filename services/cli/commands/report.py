"""`hallwatch report`: the printable report, of a site or of a log."""

from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from hallwatch.errors import InputError
from hallwatch.floorplan.file import load_floorplan
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.readings import interpret
from hallwatch.home.layout import Layout
from hallwatch.routines.learning import days_of, layout_of
from hallwatch.routines.observation import observe
from hallwatch.routines.report import check_span, render_report
from hallwatch.routines.summary import DailySummary, sum_up, with_changes
from services.cli.options import Columns, DataFolder, DateOrder, FloorplanFile, Force, SiteId, Timezone, load_log
from services.cli.output import check_output, private_file
from services.deploy.data_folder import choose_site, open_store
from services.deploy.settings import Settings
from services.store import sites
from services.store.diary import Diary

DATE = ["%Y-%m-%d"]


def command(
    logs: Annotated[list[Path] | None, typer.Argument(metavar="[LOG]...", help="Left out, a stored site.")] = None,
    first: Annotated[datetime | None, typer.Option("--from", formats=DATE, help="The first day.")] = None,
    last: Annotated[datetime | None, typer.Option("--until", formats=DATE, help="The last day.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The HTML file, or - for standard output.")] = Path(
        "-"
    ),
    force: Force = False,
    site: SiteId = None,
    data: DataFolder = None,
    floorplan: FloorplanFile = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Write a printable report of daily life, for a doctor: of a site's last four weeks, or of a whole log."""
    start, end = first.date() if first else None, last.date() if last else None
    check_output(output, *(logs or ()), *([floorplan] if floorplan else ()))
    if logs and (site or data):
        raise InputError("a report is of a log or of a stored site, not both")
    if logs:
        given = load_floorplan(floorplan) if floorplan else None
        log = load_log(logs, timezone, columns, date_order, given)
        plan = infer_floorplan(log.events, given, timezone=timezone, contacts=log.contacts)
        events = interpret(log.events, plan.sensors)
        if not (days := days_of(events, plan)):
            raise InputError(f"{logs[0]}: it has no readings of the floorplan's sensors")
        start, end = start or days[0].date, end or max(days[0].date, days[-1].date - timedelta(days=1))
        check_span(start, end)
        layout, summaries = layout_of(events, plan), list[DailySummary]()
        for day in days:
            summaries.append(with_changes(sum_up(observe(day, events, layout), None), summaries))
        page = render_report(plan, start, end, summaries, None)
    else:
        with closing(open_store(Settings.load(data=data))) as store:
            found = choose_site(store, site)
            if not found.model:
                raise InputError(f"{found.id} is not set up yet; start it with `hallwatch up`")
            with store.reading() as connection:
                model = sites.model(connection, found.id, found.model)
                diary = Diary(found.id, Layout(model.floorplan, model.detectors.habits), model.routines)
                page = diary.report(connection, start, end, store.clock.wall())
    with private_file(output, replace=force) as stream:
        stream.write(page.encode())
