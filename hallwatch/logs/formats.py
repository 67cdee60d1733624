"""The formats that hold a table.

Text has cells parted by commas, semicolons, tabs, bars or, as in CASAS's older files, any white space. JSON Lines has
an object on each line, whose keys are the columns. Each sheet of an Excel workbook (xlsx) is a table. So
are the readings among the lines of a hub's own log.
"""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count, islice, pairwise, repeat
from operator import contains
from typing import Any

from hallwatch.errors import InputError
from hallwatch.logs.column_names import CACHED_STATES, KNOWN_NAMES, NAMES, Choices, plain
from hallwatch.logs.states import looks_like_state, switch_state
from hallwatch.logs.table import HEAD_ROWS, MAX_COLUMNS, Row, Table, fill_table, make_table
from hallwatch.logs.times import time_kind

SEPARATORS = "\t;|,"
"""The rarest in ordinary text comes first, and wins a tie."""

HUB_HEAD_LINES = 2000
"""A hub may log this much while it starts, before any reading."""
_STAMP = r"(\d{4}-\d\d-\d\d[ T][\d:.]{7,18}\d)"
_ITEM, _TOPIC = r"(?:Item )?'?(\w+)'?", r"'(?!homeassistant/)[^/']+/(.{1,100}?)'"
_OPENHAB = re.compile(rf"^{_STAMP} .{{0,50}}?(?<!Group)ItemStateChangedEvent *\] - {_ITEM} changed from .* to (\S+)")
_ZIGBEE2MQTT = re.compile(rf"^.{{0,80}}?{_STAMP}.{{0,40}}MQTT publish: topic {_TOPIC}, payload '(\{{.*\}})'")
_ALARMS = "sos", "smoke", "carbon_monoxide", "gas", "water_leak"
_ZIGBEE_FIELDS = *CACHED_STATES, *_ALARMS, "action", "power", "temperature"

_GUTTER = re.compile(r"\s{2,}|\t")
TITLE_ROWS = 10
"""Of titles, rules and a header, above and below lined-up columns."""
_INFLUX_HEADER = ["result", "table"]

_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode

MAX_ROWS = 1 << 20
"""Excel's own limit."""


def read_delimited(lines: list[str], name: str, choices: Choices) -> Table:
    head = list(islice(filter(str.strip, lines), HEAD_ROWS))
    dated = {separator: sum(_has_time(line.split(separator, 50)) for line in head) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda separator: (dated[separator], sum(separator in line for line in head)))
    spaced = [line.split(None, 50) for line in head]
    if 2 * dated[separator] < sum(map(_is_spaced_row, spaced)) or (separator == "\t" and _is_casas(spaced)):
        return _read_spaced(lines, name, choices, spaced)
    if separator == "\t" and _is_lined_up(head):
        lines = [re.sub(r"\t[\t ]*", "\t", line) for line in lines]
    quotes = any(map(contains, lines, repeat('"')))
    rows = _quoted_rows(lines, separator) if quotes else zip(count(1), map(str.split, lines, repeat(separator)))
    is_influx = any(line.split(separator)[1:3] == _INFLUX_HEADER for line in head)
    return make_table(name, _influx_rows(rows) if is_influx else rows, choices)


def _influx_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """An answer from InfluxDB holds many tables, each with its own header. This lines them up under one.

    Home Assistant stores a switch's state twice, as `state` and as `value`, and its texts in fields that end in `_str`.
    """
    records, header = [], list[str]()
    for number, cells in rows:
        if cells[1:3] == _INFLUX_HEADER:
            header = list(cells)
        elif header and any(cells) and not cells[0].startswith("#"):
            records.append((number, dict(zip(header, cells, strict=False))))
    names = list(dict.fromkeys(name for _, record in records for name in record))
    valued = {record.get("entity_id") for _, record in records if record.get("_field") == "value"} - {None}
    yield 0, names
    for number, record in records:
        field = record.get("_field", "")
        if not (field.endswith("_str") or (field == "state" and record.get("entity_id") in valued)):
            yield number, [record.get(name, "") for name in names]


def _is_lined_up(head: list[str]) -> bool:
    """Whether runs of tabs only line columns up: they do if the rows differ in their tabs but not in their cells."""
    rows = [line.split("\t") for line in head if "\t" in line.strip()]
    return len(set(map(len, rows))) > 1 and len({sum(bool(cell.strip()) for cell in row) for row in rows}) == 1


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
    if _has_gutters(lines):
        return make_table(name, zip(count(1), (_GUTTER.split(line.strip()) for line in lines)), choices)
    head = list(_with_whole_names(head, head))
    rows = zip(count(1), _with_whole_names(map(str.split, lines), head))
    first = next(index for index, cells in enumerate(head) if _is_spaced_row(cells))
    above = next((cells for cells in reversed(head[:first]) if "".join(cells).strip("-=")), [])
    if len(above) == len(head[first]) and any(plain(cell) in NAMES["time"] for cell in above):
        return make_table(name, rows, choices)
    return fill_table(name, [], rows, max(8, *(len(cells) for cells in head if _is_spaced_row(cells))))


def _has_gutters(lines: list[str]) -> bool:
    """Whether columns are parted by two spaces or more, so that a single one is part of a name or a time."""
    rows = [_GUTTER.split(line.strip()) for line in islice(filter(str.strip, lines), HEAD_ROWS)]
    dated = list(filter(_has_time, rows))
    if len(widths := set(map(len, dated))) != 1 or len(dated) < len(rows) - TITLE_ROWS:
        return False
    has_header = any(len(row) in widths and set(map(plain, row)) & KNOWN_NAMES for row in rows if row not in dated)
    return has_header or any(all(map(looks_like_state, column)) for column in zip(*dated, strict=True))


def _with_whole_names(rows: Iterable[list[str]], head: list[list[str]]) -> Iterator[list[str]]:
    """`Living room ON` among `Hall ON`: where the state comes later than in other rows, the name runs up to it."""
    is_switch, is_state = cache(lambda word: word.isalpha() and switch_state(word)), cache(looks_like_state)

    def place(row: list[str]) -> int:
        """`Motion` is a state too, so of several side by side it is the last."""
        pairs = enumerate(pairwise([*row[2:], ""]), 2)
        return next((at for at, (word, after) in pairs if is_switch(word) and not is_switch(after)), 0)

    usual = min(filter(None, map(place, filter(_is_spaced_row, head))), default=MAX_COLUMNS)
    for row in rows:
        if len(row) > usual + 1 and (is_switch(row[usual]) or not is_state(row[usual])) and (at := place(row)) > usual:
            row[usual - 1 : at] = [" ".join(row[usual - 1 : at])]
        yield row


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


def read_hub_log(lines: list[str], name: str) -> Table | None:
    """The readings in openHAB's `events.log` or Zigbee2MQTT's log; None if it is neither. Groups are left out."""
    if not any(mark in line for line in lines[:HUB_HEAD_LINES] for mark in ("ItemState", "MQTT publish: topic")):
        return None
    rows: list[Row] = []
    garbled = {}
    for number, line in enumerate((line.replace("\xa0", " ") for line in lines), 1):
        if found := _OPENHAB.search(line):
            rows.append((number, [found[1], found[2], "", found[3]]))
        elif "ItemStateChangedEvent" in line and "GroupItemState" not in line and not line.rstrip().endswith(" to"):
            garbled[number] = "not an item's change"
        elif (found := _ZIGBEE2MQTT.search(line)) and found[2].partition("/")[0] != "bridge":
            with suppress(ValueError, RecursionError):
                states = {key: json.dumps(value).strip('"') for key, value in _decode(found[3]).items()}
                rows += [(number, [found[1], found[2], key, states[key]]) for key in _ZIGBEE_FIELDS if states.get(key)]
    table = fill_table(name, ["time", "device", "attribute", "value"], iter(rows), 4)
    table.polled, table.garbled = True, garbled
    return table


def is_json_lines(lines: list[str]) -> bool:
    return any(line.lstrip("[ \t").startswith("{") for line in lines[:5])


def _records(lines: list[str]) -> Iterator[tuple[int, object]]:
    """The JSON on each line that has any text; or the items of one list, numbered as if they were lines."""
    if lines[0].lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            yield from enumerate(_decode("".join(lines)), 1)
            return
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, _decode(line.rstrip(", "))
        except (ValueError, RecursionError):
            yield number, None


def read_json_lines(lines: list[str], name: str) -> Table:
    """The keys of an object within the object, such as a `payload`, count as its own."""
    places: dict[str, int] = {}
    garbled: dict[int, str] = {}
    rows = []
    for number, record in _records(lines):
        if isinstance(record, dict):
            rows.append((number, _cells(record, places)))
            if len(places) > MAX_COLUMNS:
                raise InputError(f"{name}, line {number}: more than {MAX_COLUMNS:,} different keys")
        else:
            garbled[number] = "not a JSON object on one line"
    table = fill_table(name, list(places), iter(rows), len(places))
    table.garbled = garbled
    return table


def _cells(record: dict[str, Any], places: dict[str, int]) -> list[str]:
    cells = [""] * len(places)
    pairs = list(record.items())
    for key, value in pairs:
        if record.get(key) is value and isinstance(value, dict):
            pairs += [pair for pair in value.items() if pair[0] not in record]
        elif value is not None and not isinstance(value, dict | list):
            place = places.setdefault(key, len(places))
            if place == len(cells):
                cells.append("")
            cells[place] = value if isinstance(value, str) else json.dumps(value)
    return cells


def read_workbook(data: bytes, name: str, choices: Choices) -> list[Table]:
    """The visible sheets, with each formula's last result."""
    import openpyxl

    tables = []
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which we have no use for.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some programs state the size wrongly.
                    title = f"{name}, sheet {sheet.title!r}"
                    tables.append(make_table(title, _rows(sheet.iter_rows(values_only=True), title), choices))
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise InputError(f"{name}: not a readable workbook ({error})") from None
    return tables


def _rows(rows: Iterable[tuple[object, ...]], title: str) -> Iterator[Row]:
    for number, values in enumerate(rows, 1):
        if number > MAX_ROWS:
            raise InputError(f"{title}: more than {MAX_ROWS:,} rows")
        yield number, ["" if value is None else str(value) for value in values[: MAX_COLUMNS + 1]]
