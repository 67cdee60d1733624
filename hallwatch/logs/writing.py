"""Writes events as the plain CSV that `read_log` reads back unchanged."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo
from functools import cache
from itertools import islice
from operator import add, itemgetter
from typing import TextIO

from hallwatch.events import Event
from hallwatch.logs.states import guard
from hallwatch.units import HOUR

ROWS_PER_WRITE = 4096
"""Standard output may be unbuffered, and a system call for each row would take most of the time."""


def write_events(events: Iterable[Event], stream: TextIO, zone: tzinfo = UTC, *, labelled: bool | None = None) -> None:
    """Writes `timestamp,sensor,state[,activity]`, with ISO times in `zone`.

    The last column is there if any event has a label, unless `labelled` says otherwise.
    """
    rows = list(events)
    if labelled is None:
        labelled = any(map(itemgetter(3), rows))
    width = 3 if labelled else 2

    @cache
    def cells(texts: tuple[str, ...]) -> str:
        line = io.StringIO()
        csv.writer(line).writerow(map(guard, texts))
        return "," + line.getvalue().removesuffix("\r\n") + "\n"

    stream.write("timestamp" + cells(Event._fields[1 : width + 1]))
    stamps = _iso_times(map(itemgetter(0), rows), zone)
    rests = map(cells, map(itemgetter(slice(1, width + 1)), rows))
    lines = map(add, stamps, rests)
    while text := "".join(islice(lines, ROWS_PER_WRITE)):
        stream.write(text)


def _iso_times(times: Iterable[float], zone: tzinfo) -> Iterator[str]:
    """What `isoformat` gives, several times as fast: the date, hour and offset are worked out once for each hour."""
    clock = [f"{second // 60:02}:{second % 60:02}" for second in range(int(HOUR))]
    digits = [f"{number:03}" for number in range(1000)]
    start = end = 0.0
    hour = offset = ""
    for time in times:
        if start <= time < end and (micros := round(time % 1 * 1e6)) < 1_000_000:
            fraction = f".{digits[micros // 1000]}{digits[micros % 1000]}" if micros else ""
            yield f"{hour}{clock[int(time - start)]}{fraction}{offset}"
            continue
        moment = datetime.fromtimestamp(time, zone)
        yield (text := moment.isoformat())
        start = round(time - moment.microsecond / 1e6) - moment.minute * 60 - moment.second
        offsets = {datetime.fromtimestamp(start + at, zone).utcoffset() for at in (0, HOUR - 1)}
        end = start + HOUR if offsets == {moment.utcoffset()} else start
        hour, offset = text[:14], text[26 if moment.microsecond else 19 :]
