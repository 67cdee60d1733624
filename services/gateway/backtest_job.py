"""Reads and backtests one uploaded log. It runs as a process of its own, so that the mesh never waits for it.

It is given a folder that holds the log, and leaves there what a replay needs.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field, JsonValue, TypeAdapter

from hallwatch.errors import InputError
from hallwatch.evaluation.split import between, clock
from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.log import DateOrder, Log
from hallwatch.units import DAY

LOG, MODEL = "log", "model.json"
EVENTS = {"site": "all.json", "backtest": "tested.json"}
"""What is replayed with each model: the whole log with the site's, and the test days with the backtest's."""
EVENT_LIST = TypeAdapter(list[Event])


class BacktestRequest(BaseModel):
    floorplan: Floorplan
    alerts_per_week: float
    columns: str | None
    date_order: DateOrder | None


class Findings(BaseModel):
    events: int = 0
    of_this_site: bool = False
    notices: list[str] = []
    backtest: dict[str, JsonValue] | None = Field(None, description="As `hallwatch evaluate --json`, but no baselines.")
    problem: str | None = None


MAX_EVENTS = 1_000_000
"""A replay holds them all in the gateway's memory, at about 250 bytes each."""
FAMILIAR_SHARE = 0.5
"""A log is of this site if it has at least this share of the site's sensors. Any other gets an inferred floorplan."""


def examine(folder: Path, wanted: BacktestRequest) -> Findings:
    from hallwatch.logs.reading import read_log

    os.nice(10)
    (file,) = (folder / LOG).iterdir()
    findings, plan = Findings(), wanted.floorplan
    try:
        log = read_log(file, timezone=plan.zone.key, columns=wanted.columns, date_order=wanted.date_order)
        if len(log.events) > MAX_EVENTS:
            raise InputError(f"{file}: more than {MAX_EVENTS:,} readings; use `hallwatch evaluate` on it")
        known = {event.sensor for event in log.events} & plan.sensors.keys()
        findings.events, findings.notices = len(log.events), log.notices()
        findings.of_this_site = len(known) >= FAMILIAR_SHARE * len(plan.sensors)
        if findings.of_this_site:
            _save(folder / EVENTS["site"], log.events)
        result = _backtest(folder, log, wanted, plan if findings.of_this_site else None)
        findings.backtest = result.model_dump(mode="json")
    except InputError as error:
        findings.problem = str(error).replace(f"{file.parent}{os.sep}", "")
    findings.notices = [notice.replace(f"{file.parent}{os.sep}", "") for notice in findings.notices]
    return findings


def _backtest(folder: Path, log: Log, wanted: BacktestRequest, plan: Floorplan | None) -> BaseModel:
    """The backtest, and its model once more, this time with activities and routines for the page to show."""
    from hallwatch.evaluation.backtest import backtest  # NumPy and scikit-learn stay out of the gateway's own process.
    from hallwatch.training import train

    events, contacts, dial, zone = log.events, log.contacts, wanted.alerts_per_week, wanted.floorplan.zone
    result = backtest(events, plan, timezone=zone.key, contacts=contacts, alerts_per_week=dial, baselines=False)
    start, cut = clock(result.train_from, 0, zone), clock(result.test_from, 0, zone)
    model = train(between(events, start, cut), plan, timezone=zone.key, contacts=contacts, alerts_per_week=dial)
    model.save(folder / MODEL)
    end = cut + result.test_days * DAY + 1
    _save(folder / EVENTS["backtest"], between(events, cut, end))
    return result


def _save(file: Path, events: Sequence[Event]) -> None:
    file.write_bytes(EVENT_LIST.dump_json(list(events)))
