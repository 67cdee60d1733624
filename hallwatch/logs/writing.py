"""Writes events as the plain CSV that `read_log` reads back unchanged."""

import csv
import io
from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import TextIO

from hallwatch.events import Event
from hallwatch.logs.formulas import guard

ROWS_PER_WRITE = 4096
"""Standard output may be unbuffered, and a system call for each row would take most of the time."""


def write_events(events: Iterable[Event], stream: TextIO, zone: tzinfo = UTC, *, labelled: bool | None = None) -> None:
    """Writes `timestamp,sensor,state[,activity]`, with ISO times in `zone`.

    The last column is there if any event has a label, unless `labelled` says otherwise.
    """
    rows = list(events)
    if labelled is None:
        labelled = any(event.activity for event in rows)
    width = 3 if labelled else 2

    @cache
    def cells(*texts: str) -> str:
        line = io.StringIO()
        csv.writer(line).writerow(map(guard, texts[:width]))
        return line.getvalue().removesuffix("\r\n")

    stream.write(f"timestamp,{cells('sensor', 'state', 'activity')}\n")
    moment = datetime.fromtimestamp
    for start in range(0, len(rows), ROWS_PER_WRITE):
        lines = [
            f"{moment(time, zone).isoformat()},{cells(sensor, state, activity)}\n"
            for time, sensor, state, activity in rows[start : start + ROWS_PER_WRITE]
        ]
        stream.write("".join(lines))
