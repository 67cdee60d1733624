"""Text whose cells are parted by commas, semicolons, tabs, bars or, as in CASAS's older files, any white space."""

import csv
from collections.abc import Iterator
from itertools import count, islice, repeat
from operator import contains

from hallwatch.logs.names import NAMES, Choices, plain
from hallwatch.logs.states import looks_like_state
from hallwatch.logs.table import CHUNK_ROWS, HEAD_ROWS, Row, Table, fill_table, make_table
from hallwatch.logs.times import time_kind

SEPARATORS = "\t;|,"
"""The rarest in ordinary text comes first, and wins a tie."""


def read_delimited(lines: list[str], name: str, choices: Choices) -> Table:
    head = list(islice(filter(str.strip, lines), HEAD_ROWS))
    dated = {separator: sum(_has_time(line.split(separator, 50)) for line in head) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda separator: (dated[separator], sum(separator in line for line in head)))
    spaced = [line.split(None, 50) for line in head]
    if 2 * dated[separator] < sum(map(_is_spaced_row, spaced)) or (separator == "\t" and _is_casas(spaced)):
        return _read_spaced(lines, name, choices, spaced)
    if any(map(contains, lines, repeat('"'))):
        return make_table(name, _quoted_rows(lines, separator), choices)
    return _read_plain(lines, name, separator, choices)


def _read_plain(lines: list[str], name: str, separator: str, choices: Choices) -> Table:
    """Below the head, a run of lines with equally many cells is split in one go, which takes half the time."""
    filled = (number for number, line in enumerate(lines, 1) if line.replace(separator, "").strip())
    head = next(islice(filled, HEAD_ROWS, None), len(lines))
    table = make_table(name, zip(count(1), map(str.split, lines[:head], repeat(separator))), choices)
    for start in range(head, len(lines), CHUNK_ROWS):
        run = lines[start : start + CHUNK_ROWS]
        separators = set(map(str.count, run, repeat(separator)))
        if len(separators) > 1:
            table.add_rows(zip(count(start + 1), map(str.split, run, repeat(separator))))
            continue
        cells, width = separator.join(run).split(separator), separators.pop() + 1
        table.add_columns(range(start + 1, start + 1 + len(run)), (cells[at::width] for at in range(width)))
    return table


def _has_time(cells: list[str]) -> bool:
    return len(cells) > 1 and any(time_kind(cell.strip(' "')) for cell in cells)


def _is_spaced_row(cells: list[str]) -> bool:
    """`2024-01-02 10:00,hall,ON` has a date before its first space, but is no such row."""
    kinds = {time_kind(cell) for cell in cells}
    return len(cells) > 1 and bool({"day", "clock"} <= kinds or {"moment", "number"} & kinds)


def _is_casas(rows: list[list[str]]) -> bool:
    """Date, time, sensor and state, with no header. These files mix tabs and spaces freely."""
    if not rows or not _has_time(rows[0]):
        return False
    dated = [row for row in rows if len(row) > 3 and time_kind(row[1]) == "clock"]
    return len(dated) > len(rows) / 2 and all(looks_like_state(row[3]) or _ends_in_state(row) for row in dated)


def _ends_in_state(row: list[str]) -> bool:
    """Whether the fourth word is the state, though an unusual one, and not the second word of a sensor's name."""
    return not any(map(looks_like_state, row[4:]))


def _read_spaced(lines: list[str], name: str, choices: Choices, head: list[list[str]]) -> Table:
    rows = zip(count(1), map(str.split, lines))
    first = next(index for index, cells in enumerate(head) if _is_spaced_row(cells))
    above = head[first - 1] if first else []
    if len(above) == len(head[first]) and any(plain(cell) in NAMES["time"] for cell in above):
        return make_table(name, rows, choices)
    return fill_table(name, [], rows, max(8, *(len(cells) for cells in head if _is_spaced_row(cells))))


def _quoted_rows(lines: list[str], separator: str) -> Iterator[Row]:
    """A quoted cell may span lines, but a stray quote costs only its own line."""
    start = 0
    while start < len(lines):
        offset = start
        rest = (lines[index] + "\n" for index in range(offset, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                yield start + 1, cells
                start = offset + reader.line_num
        except csv.Error:
            yield start + 1, [cell.strip().strip('"') for cell in lines[start].split(separator)]
            start += 1
