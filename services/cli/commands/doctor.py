"""`hallwatch doctor`."""

import json
import logging
from collections import Counter
from typing import Annotated

import typer

from services.cli.options import BrokerUrl, DataFolder
from services.cli.output import notice
from services.deploy.doctor import Result, survey
from services.deploy.settings import Settings

SITES_IN_FULL = 3
"""With more, only what is wrong at each is printed."""


def command(
    site: Annotated[str | None, typer.Option(help="Only this site.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each check as one line of JSON.")] = False,
    data: DataFolder = None,
    broker: BrokerUrl = None,
) -> None:
    """Check a mesh, and say what to do about whatever is wrong. Exits 1 if a check fails."""
    logging.disable(logging.WARNING)  # The bus would log what the checks report.
    results = list(survey(Settings.load(data=data, broker=broker), site))
    crowded = len({result.site for result in results} - {None}) > SITES_IN_FULL
    for result in results:
        if as_json:
            print(json.dumps(result._asdict()))
        elif not (crowded and result.site and result.status == "ok"):
            print(_line(result))
    counts = Counter(result.status for result in results)
    notice(f"Failed: {counts['fail']}. Warnings: {counts['warn']}. In order: {counts['ok']}.")
    if counts["fail"]:
        raise typer.Exit(1)


def _line(result: Result) -> str:
    status = "FAIL" if result.status == "fail" else result.status
    subject = f"{result.site}: {result.check}" if result.site else result.check
    return f"{status:<5} {subject:<16} {result.found}" + (f". {result.remedy}" if result.remedy else "")
