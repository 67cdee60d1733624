"""JSON Lines: an object on each line, whose keys are the columns."""

import json
from typing import Any

from hallwatch.errors import InputError
from hallwatch.logs.table import MAX_COLUMNS, Table, fill_table

_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode


def is_json_lines(lines: list[str]) -> bool:
    return any(line.lstrip().startswith("{") for line in lines[:5])


def read_json_lines(lines: list[str], name: str) -> Table:
    """The keys of an object within the object, such as a `payload`, count as its own."""
    places: dict[str, int] = {}
    garbled: dict[int, str] = {}
    rows = []
    for number, line in enumerate(lines, 1):
        try:
            record = _decode(line.rstrip(", "))
        except (ValueError, RecursionError):
            record = None
        if isinstance(record, dict):
            rows.append((number, _cells(record, places)))
            if len(places) > MAX_COLUMNS:
                raise InputError(f"{name}, line {number}: more than {MAX_COLUMNS:,} different keys")
        elif line.strip():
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
