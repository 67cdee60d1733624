"""Home Assistant's recorder database (SQLite), as it has been since release 2023.4. It is never written to."""

import json
import re
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from hallwatch.errors import InputError
from hallwatch.floorplan.kinds import Evidence, shows
from hallwatch.floorplan.naming import DEVICE_CLASSES, read_name
from hallwatch.logs.log import Batch
from hallwatch.logs.opening import MAX_LINES
from hallwatch.logs.times import EARLIEST, LATEST

_CLASSLESS_WANTED = re.compile(r"sensor\..*(temperature|illuminance|lux)")
_ENTITIES = "SELECT metadata_id, entity_id FROM states_meta WHERE entity_id IS NOT NULL"
_ATTRIBUTES = """
    SELECT shared_attrs FROM states JOIN state_attributes USING (attributes_id)
    WHERE metadata_id = ? AND shared_attrs LIKE '%"device_class"%' ORDER BY last_updated_ts DESC LIMIT 1"""
_CHANGES = """
    SELECT rowid, last_updated_ts, coalesce(nullif(CAST(state AS TEXT), ''), 'unknown') FROM states
    WHERE metadata_id = ? AND (last_changed_ts IS NULL OR last_changed_ts = last_updated_ts)
    AND last_updated_ts BETWEEN ? AND ? ORDER BY last_updated_ts, rowid LIMIT ?"""


def read_recorder(path: Path) -> Batch:
    """Reads a database in place, or a copy where SQLite would otherwise make a file beside it.

    The latest changes may still be in the write-ahead log. That is read through its index if there is one, as there
    is while Home Assistant runs.
    """
    real = path.resolve()
    log, index = (real.with_name(real.name + ending) for ending in ("-wal", "-shm"))
    if not log.exists():
        return _read(real, "mode=ro&immutable=1", str(path))
    if index.exists():
        return _read(real, "mode=ro&readonly_shm=1", str(path))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(log, Path(folder, log.name))
        return _read(shutil.copyfile(real, Path(folder, real.name)), "mode=ro", str(path))


def read_unpacked_recorder(data: bytes, name: str) -> Batch:
    """Reads a database that came out of an archive."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "recorder.db")
        copy.write_bytes(data)
        return _read(copy, "mode=ro&immutable=1", name)


def _read(path: Path, options: str, name: str) -> Batch:
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{options}", uri=True)) as database:
            database.execute("BEGIN")  # One snapshot for all the queries.
            return _changes(database, name)
    except sqlite3.Error as error:
        raise InputError(f"{name}: cannot be read as Home Assistant's recorder database ({error})") from None


def _changes(database: sqlite3.Connection, name: str) -> Batch:
    tables = {table for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if not {"states", "states_meta"} <= tables:
        raise InputError(f"{name}: not a recorder database of Home Assistant 2023.4 or later (no table states_meta)")
    batch, left_out = Batch(name), []
    readings: list[tuple[int, float, str, str, str]] = []
    for key, entity in database.execute(_ENTITIES).fetchall():
        entity = str(entity)
        has_class = entity.startswith(("binary_sensor.", "sensor.")) and "state_attributes" in tables
        kind = _device_class(database, key) if has_class else None
        if not _is_wanted(entity, kind):
            left_out.append(entity)
            continue
        words = {"on": "open", "off": "closed"} if DEVICE_CLASSES.get(kind or "") == "contact" else {}
        changes = database.execute(_CHANGES, (key, EARLIEST, LATEST, MAX_LINES + 1))
        readings += [(row, round(time, 6), entity, words.get(state, state), "") for row, time, state in changes]
        if len(readings) > MAX_LINES:
            raise InputError(f"{name}: more than {MAX_LINES:,} changes; export a shorter history instead")
    batch.fill(sorted(readings))
    batch.polled = set(batch.sensors)
    if left_out:
        batch.notes.append(
            f"{name}: left out what senses nothing of use, or whose name doesn't say what it senses: "
            f"{len(left_out)} of the entities, such as {left_out[0]!r}"
        )
    return batch


def _is_wanted(entity: str, device_class: str | None) -> bool:
    """The recorder holds every entity. A lamp on a timer or a phone that starts charging must not count as a person.

    A log keeps only names, so an alarm or a meter is read only if its name says what it is.
    """
    domain, named = entity.partition(".")[0], read_name(entity).kind
    if domain in ("event", "sensor") and shows(named, Evidence.BUTTON) and device_class in (None, "button"):
        return True
    if domain == "sensor" and device_class in (None, "enum", "power", "volume_flow_rate"):
        return shows(named, Evidence.METER) or named == "fall" or bool(_CLASSLESS_WANTED.fullmatch(entity))
    if domain != "binary_sensor":
        return device_class in ("temperature", "illuminance")
    if device_class is None or device_class in ("vibration", "moving"):
        return True
    sees_people = shows(DEVICE_CLASSES.get(device_class, "other"), Evidence.PERSON)
    is_named = shows(named, Evidence.ALARM | Evidence.METER | Evidence.PRESENCE)
    return sees_people or (is_named and device_class in (*DEVICE_CLASSES, "safety"))


def _device_class(database: sqlite3.Connection, key: int) -> str | None:
    """The last that it had: a removed entity's final state has no attributes."""
    latest = database.execute(_ATTRIBUTES, (key,)).fetchone()
    try:
        return str(json.loads(latest[0])["device_class"])
    except (TypeError, ValueError, KeyError, RecursionError):
        return None
