"""Results as tidy pandas or Polars frames. Neither library is imported until it is asked for."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib import import_module
from typing import Any, Literal

from pydantic import BaseModel
from pydantic_core import to_json

from hallwatch.errors import InputError
from hallwatch.logs.log import Log
from hallwatch.zones import find_zone

INSTANTS = frozenset({"time", "start", "started", "end"})
"""The fields that hold seconds since the epoch."""


def to_frame(
    results: Log | Iterable[Any],
    library: Literal["pandas", "polars"] = "pandas",
    *,
    timezone: str | None = None,
    of: Any = None,
) -> Any:
    """A row for each result, and a column for each field. `of` is their class, which gives an empty frame its columns.

    Times are in `timezone`, else UTC. Each of a belief's `rooms` has a column; whatever else is nested is JSON text.
    """
    if library not in ("pandas", "polars"):
        raise InputError(f"a frame is of 'pandas' or 'polars', not {library!r}")
    if isinstance(results, BaseModel):
        raise InputError("give one of the result's lists, such as `outcomes`, `curve` or `long_lie.delays`")
    try:
        frames = import_module(library)
    except ImportError:
        raise InputError(f"{library} is not installed; run `pip install {library}`") from None
    zone = find_zone(timezone)
    rows = [dict(_cells(result)) for result in (results.events if isinstance(results, Log) else results)]
    names = dict.fromkeys(name for row in rows for name in row) or (_fields(of) if of else ())
    columns = {name: [row.get(name) for row in rows] for name in names}
    for cells in columns.values():
        cells[:] = [cell.astimezone(zone) if isinstance(cell, datetime) else cell for cell in cells]
    return frames.DataFrame(columns, **({"strict": False} if library == "polars" else {}))


def _fields(kind: Any) -> tuple[str, ...]:
    return (*kind.model_fields, *kind.model_computed_fields) if issubclass(kind, BaseModel) else kind._fields


def _cells(result: Any) -> Iterator[tuple[str, object]]:
    for name in _fields(type(result)):
        value = getattr(result, name)
        if name == "rooms" and isinstance(value, dict):
            yield from ((f"rooms.{room}", chance) for room, chance in value.items())
        elif name in INSTANTS and isinstance(value, int | float):
            yield name, datetime.fromtimestamp(value, UTC)
        else:
            yield name, to_json(value).decode() if isinstance(value, dict | list | tuple | BaseModel) else value
