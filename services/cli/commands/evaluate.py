"""`hallwatch evaluate`: a backtest on the user's own log."""

import gc
import multiprocessing
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from hallwatch.errors import InputError
from hallwatch.evaluation.backtest import Job, backtest
from hallwatch.evaluation.report import render_report
from hallwatch.evaluation.summary import summarise
from hallwatch.floorplan.file import load_floorplan
from services.cli.options import Columns, DateOrder, FloorplanFile, Logs, Timezone, load_log
from services.cli.output import check_output

RARELY = 100_000
"""New objects between looks for cycles. There are few to find, and millions of events to walk over."""


def command(
    logs: Logs,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report with plots.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the other settings and the baselines.")] = False,
    alerts_per_week: Annotated[float, typer.Option(metavar="N", help="The most false alerts to aim for.")] = 1.0,
    seed: Annotated[int, typer.Option(metavar="N", help="Another number plants other incidents.")] = 0,
    floorplan: FloorplanFile = None,
    timezone: Timezone = None,
    columns: Columns = None,
    date_order: DateOrder = None,
) -> None:
    """Show how soon a fall would be reported, what to set, and what Hallwatch would have told you."""
    gc.set_threshold(RARELY)
    if report:
        check_output(report, *logs, floorplan)
    plan = load_floorplan(floorplan) if floorplan else None
    log = load_log(logs, timezone, columns, date_order, plan)
    try:
        result = backtest(
            log.events,
            plan,
            timezone=timezone,
            contacts=log.contacts,
            alerts_per_week=alerts_per_week,
            quick=quick,
            seed=seed,
            progress=lambda step: print(step, file=sys.stderr),
            start=_in_a_process if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1 else lambda job: job,
        )
    except InputError as error:
        raise InputError(f"{', '.join(map(str, logs))}: {error}") from None
    if report:
        report.write_text(render_report(result), encoding="utf-8")
        print(f"wrote {report}", file=sys.stderr)
    print(result.model_dump_json() if as_json else summarise(result))


def _in_a_process(job: Job) -> Job:
    """Begins a job in a fork. If that gives no result the job is done here, so that its error is told once."""
    context = multiprocessing.get_context("fork")
    receiving, sending = context.Pipe(duplex=False)

    def work() -> None:
        receiving.close()
        with suppress(BaseException):
            sending.send(job())

    def result() -> object:
        with suppress(EOFError, OSError), receiving:
            return receiving.recv()
        return job()

    with suppress(OSError), sending:
        context.Process(target=work, daemon=True).start()
    return result
