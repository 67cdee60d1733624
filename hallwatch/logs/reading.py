"""Reads one home's history from any supported files. docs/reference/logs.md lists the forms and the rules."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

from hallwatch.collector import collector_paused
from hallwatch.errors import InputError
from hallwatch.files import decode
from hallwatch.logs.column_names import Choices, parse_columns
from hallwatch.logs.formats import is_json_lines, read_delimited, read_hub_log, read_json_lines, read_workbook
from hallwatch.logs.layouts import read_table, settle_date_orders
from hallwatch.logs.log import Batch, DateOrder, Log, quoted
from hallwatch.logs.merging import drop_strays, merge
from hallwatch.logs.mit import is_mit, read_mit
from hallwatch.logs.opening import ZIP_MAGIC, find_files, read_bytes, read_held, reading, split_lines, unzip
from hallwatch.logs.roles import NotALogError, Roles, find_roles
from hallwatch.logs.table import Table
from hallwatch.zones import find_zone

__all__ = ["Log", "read_log"]

SQLITE_MAGIC = b"SQLite format 3\0"
HOMES_SHOWN = 5

Source = Any
"""A path, an open file, or a pandas or Polars frame."""

Part = Batch | tuple[Table, Roles]
"""A table's times are read last, because another file may be what settles the order of day and month."""


def read_log(
    paths: Source | Sequence[Source],
    *,
    timezone: str | None = None,
    columns: str | Choices | None = None,
    date_order: DateOrder | None = None,
) -> Log:
    """Reads files, folders, file objects or frames as one log. What is unreadable or ambiguous raises `InputError`.

    Times without an offset are in `timezone`, else UTC. `columns` says which column is which, as in
    `"time=When,sensor=Device,state=Value"`. `date_order` says whether 01/02/2024 has the day or the month first.
    """
    zone, choices = find_zone(timezone), parse_columns(columns)
    many = isinstance(paths, Iterable) and not (isinstance(paths, str) or _is_held(paths))
    sources: Iterable[Source] = paths if many else [paths]
    given = [one if _is_held(one) else Path(one) for one in sources]
    found, passed_over = find_files([one for one in given if isinstance(one, Path)])
    files = [*found, *filter(_is_held, given)]
    with collector_paused():
        batches = _read_files(files, zone, choices, date_order)
        _check_one_home(batches, choices.get("home"))
        log = merge(batches, (f"{path}: not read; name it if it is a log" for path in passed_over))
    if not log.events:
        raise InputError(f"{', '.join(map(_name, given))}: no events in this log")
    events, strays = drop_strays(log.events)
    return replace(log, events=events, notes=(*log.notes, *strays))


def _is_held(source: Source) -> bool:
    return hasattr(source, "read") or hasattr(source, "columns")


def _name(source: Source) -> str:
    if isinstance(source, Path):
        return str(source)
    return "frame" if hasattr(source, "columns") else str(getattr(source, "name", "") or "file")


def _read_files(files: list[Source], zone: tzinfo, choices: Choices, date_order: DateOrder | None) -> list[Batch]:
    parts = [part for file in files for part in _read_file(file, zone, choices)]
    orders = iter(settle_date_orders([part for part in parts if isinstance(part, tuple)], date_order))
    home = choices.get("home")
    return [part if isinstance(part, Batch) else read_table(*part, zone, next(orders), home) for part in parts]


def _read_file(source: Source, zone: tzinfo, choices: Choices) -> list[Part]:
    name, path = _name(source), source if isinstance(source, Path) else None
    with reading(name):
        if path and path.is_file() and _starts_with(path, SQLITE_MAGIC):
            from hallwatch.logs.recorder import read_recorder

            return [read_recorder(path)]
    data = read_bytes(path) if path else read_held(source, name)
    if not data.startswith(ZIP_MAGIC) or (members := unzip(data, name)) is None:
        return _read_content(data, name, path, zone, choices)
    for member, content in members.items():
        if content.startswith((ZIP_MAGIC, b"\x1f\x8b")):
            raise InputError(f"{member}: packed within an archive; unpack {name} first")
    return [part for member, content in members.items() for part in _read_content(content, member, None, zone, choices)]


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def _read_content(data: bytes, name: str, path: Path | None, zone: tzinfo, choices: Choices) -> list[Part]:
    if data.startswith(SQLITE_MAGIC):
        from hallwatch.logs.recorder import read_unpacked_recorder

        return [read_unpacked_recorder(data, name)]
    if data.startswith(ZIP_MAGIC):
        return _with_roles(read_workbook(data, name, choices), choices)
    lines = split_lines(decode(data, name), name)
    if is_mit(lines):
        return [read_mit(lines, name, path, zone)]
    if is_json_lines(lines):
        return _with_roles([read_json_lines(lines, name)], choices)
    return _with_roles([read_hub_log(lines, name) or read_delimited(lines, name, choices)], choices)


def _with_roles(tables: list[Table], choices: Choices) -> list[Part]:
    """A sheet with no times is passed over, so long as another sheet is a log."""
    parts: list[Part] = []
    refusals = []
    for table in tables:
        if not any(map(any, table.columns)):
            parts.append(Batch(table.name, garbled=table.garbled))
            continue
        try:
            parts.append((table, find_roles(table, choices)))
        except NotALogError as refusal:
            refusals.append(refusal)
            parts.append(Batch(table.name, notes=[f"{table.name}: not read, because it holds no times"]))
    if refusals and all(isinstance(part, Batch) for part in parts):
        raise refusals[0]
    return parts


def _check_one_home(batches: list[Batch], wanted: str | None) -> None:
    files = {home: batch.name for batch in reversed(batches) for home in batch.homes}
    homes = sorted(files)
    listing = ", ".join(map(quoted, homes[:HOMES_SHOWN])) + (", ..." if len(homes) > HOMES_SHOWN else "")
    if wanted is not None and wanted not in files:
        raise InputError(f"--columns: no home {wanted!r} in this log, which names {listing or 'none'}")
    if wanted is None and len(homes) > 1:
        raise InputError(
            f"{files[homes[1]]}: the log holds {len(homes)} homes ({listing}), which must not be mixed; "
            f"give one home's files, or pick one with --columns home=NAME"
        )
    for batch in batches:
        if wanted is not None and batch.homes and wanted not in batch.homes:
            batch.fill([])
            batch.garbled.clear()
