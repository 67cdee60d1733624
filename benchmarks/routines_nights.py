"""The daily summary's night, found without labels, against the labels of `casas-flat`."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path
from statistics import median

from hallwatch.days import Day, oclock
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.logs.reading import read_log
from hallwatch.routines.learning import layout_of
from hallwatch.routines.observation import observe

LABELLED_FROM = oclock(21)
"""Sleep labelled earlier in the evening is a nap."""

CLOSE_MINUTES = 15


def table(data: Path) -> Iterator[str]:
    log = read_log(data / "casas-flat")
    plan = infer_floorplan(log.events, None, contacts=log.contacts)
    errors: dict[str, list[float]] = {"going to bed": [], "getting up": []}
    labelled, layout = 0, layout_of(log.events, plan)
    for date, _ in groupby(datetime.fromtimestamp(event.time, plan.zone).date() for event in log.events):
        day = observe(Day(date, plan.zone), log.events, layout)
        late = day.during(day.day.instant(LABELLED_FROM), day.day.span[1])
        asleep = [event.time for event in late if event.activity == "Sleeping_in_Bed"]
        labelled += bool(asleep)
        if asleep and day.night:
            errors["going to bed"].append(abs(day.night.start - asleep[0]) / 60)
            errors["getting up"].append(abs(day.night.end - asleep[-1]) / 60)
    yield f"| Moment | Labelled nights | Found | Within {CLOSE_MINUTES} min | Median error, min |"
    yield "|---|---|---|---|---|"
    for moment, found in errors.items():
        close = sum(error <= CLOSE_MINUTES for error in found)
        yield f"| {moment} | {labelled} | {len(found)} | {close} | {median(found):.1f} |"
