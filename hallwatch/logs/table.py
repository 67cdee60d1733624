"""Rows of cells, from whatever file, as a table: titles dropped, the header found, the rest in columns."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat, zip_longest

from hallwatch.errors import InputError
from hallwatch.logs.column_names import KNOWN_NAMES, Choices, plain
from hallwatch.logs.times import time_kind

MAX_COLUMNS = 1000
MAX_CELLS = 100_000_000
HEAD_ROWS = 200
"""The header, and the table's width, are looked for in this many rows."""
SAMPLE_ROWS = 200
CHUNK_ROWS = 2048
"""Rows are turned into columns this many at a time, so that a large file is never held both ways."""

_DIGITS_OF_A_TIME = re.compile(r"\s*\d+[-/:.]\d+[-/:.]\d")
_SUBJECT = re.compile(r"(?:accessory|device|sensor|name)(?: name)?: *(.+)", re.I)

Row = tuple[int, Sequence[str]]
"""A line number and that line's cells."""


@dataclass
class Table:
    """`header` is empty if the file has none. `garbled` are the lines that could not even be split into cells."""

    name: str
    header: list[str]
    lines: list[int]
    columns: list[list[str]]
    garbled: dict[int, str] = field(default_factory=dict)
    subject: str = ""
    """The device that a title above the header says it is about."""
    polled: bool = False
    """Its source says states again whether or not they have changed."""

    def sample(self, column: int) -> list[str]:
        """Cells from all through a column. The step is odd, or alternating ON and OFF would look constant."""
        return self.columns[column][:: len(self.lines) // SAMPLE_ROWS | 1]

    def title(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def is_filler(self, row: int) -> bool:
        """Whether a row is blank, a rule, a comment, or the header again, as where two exports were joined."""
        cells = [column[row].strip().lstrip("\ufeff") for column in self.columns]
        return not "".join(cells).strip("-=") or cells[0].startswith("#") or cells == self.header


def _is_dated(cells: Sequence[str]) -> bool:
    return any(time_kind(cell) or _DIGITS_OF_A_TIME.match(cell) for cell in cells[:MAX_COLUMNS])


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _find_header(head: Sequence[Row], choices: Choices) -> int | None:
    """Of the undated rows above the data, the one with most names of columns; else the fullest and lowest.

    If the same row comes earlier too, as where two exports were joined, the data starts there.
    """
    known = KNOWN_NAMES | {plain(part) for column in choices.values() for part in column.split("+")} - {""}
    dated = list(islice((index for index, (_, cells) in enumerate(head) if _is_dated(cells)), 3))
    candidates = [
        (len(known.intersection(map(plain, cells))), _filled(cells), index)
        for index, (_, cells) in enumerate(head[: dated[-1] if dated else None])
        if index not in dated and _filled(cells) >= 2
    ]
    best = max((row for row in candidates if row[0] >= 2 or not dated or row[2] < dated[0] or row[0]), default=None)
    return next(index for index, row in enumerate(head) if row[1] == head[best[2]][1]) if best else None


def make_table(name: str, rows: Iterable[Row], choices: Choices) -> Table:
    """A table of rows that may begin with titles and a header."""
    rest = iter(rows)
    head = list(islice((row for row in rest if _filled(row[1])), HEAD_ROWS))
    at = _find_header(head, choices)
    if at is None:
        return fill_table(name, [], chain(head, rest), max((len(cells) for _, cells in head), default=0) + 2)
    header = [cell.strip() for cell in head[at][1]]
    header[0] = header[0].removeprefix("#").strip()
    table = fill_table(name, header, chain(head[at + 1 :], rest), len(header))
    table.subject = next((found[1] for _, cells in head[:at] if (found := _SUBJECT.match(" ".join(cells).strip()))), "")
    return table


def fill_table(name: str, header: list[str], rows: Iterator[Row], width: int) -> Table:
    """A table `width` columns wide. Short rows are padded, and long ones cut."""
    if width > MAX_COLUMNS:
        raise InputError(f"{name}: more than {MAX_COLUMNS:,} columns")
    table = Table(name, header, [], [[] for _ in range(width)])
    while chunk := list(islice(rows, CHUNK_ROWS)):
        numbers, cells = zip(*chunk, strict=True)
        table.lines += numbers
        if len(table.lines) * width > MAX_CELLS:
            raise InputError(f"{name}: more than {MAX_CELLS:,} cells; split it into several files")
        parts = chain(zip_longest(*cells, fillvalue=""), repeat(("",) * len(numbers)))
        for column, part in zip(table.columns, parts, strict=False):
            repeats = len(set(part[:64])) < 48  # Sharing the text of names and states halves the memory.
            column += map(sys.intern, part) if repeats else part
    return table
