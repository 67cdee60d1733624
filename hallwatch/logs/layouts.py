"""A table's three layouts: a row for each reading, a row for each interval, and a column for each sensor.

Whether 01/02/2024 has the day or the month first is never guessed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, tzinfo
from functools import cache
from itertools import compress, pairwise
from operator import eq
from pathlib import Path
from unicodedata import normalize

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON
from hallwatch.logs.column_names import ATTRIBUTES, CACHED_STATES, MAIN_ATTRIBUTES, plain, unit_of
from hallwatch.logs.log import Batch, DateOrder, quoted
from hallwatch.logs.roles import Columns, Roles
from hallwatch.logs.states import read_numbers, switch_state, unguard
from hallwatch.logs.table import Table
from hallwatch.logs.times import UNREADABLE, Clock, date_order_votes, newest_first
from hallwatch.units import DAY, HOUR, MINUTE

MAX_NAME_LENGTH = 120
"""The longest name that a floorplan can hold."""
MAX_INTERVAL_SECONDS = 120 * DAY
"""A longer duration is a garbled one."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_STOPWATCH = re.compile(r"(\d{1,3}):(\d\d?):(\d\d?(?:[.,]\d+)?)")

OUTVOTE = 10
"""Dates that fit only one order settle it if they are this many times those that fit only the other."""


def time_cells(table: Table, columns: Columns) -> list[str]:
    if len(columns) != 2:
        return _joined(table, columns)
    days, clocks = (table.columns[column] for column in columns)
    midnight = {day: day.strip().removesuffix(" 00:00:00") + " " for day in set(days)}
    return list(map(str.__add__, map(midnight.__getitem__, days), clocks))


def read_table(table: Table, roles: Roles, zone: tzinfo, order: DateOrder | None, home: str | None) -> Batch:
    """The table's readings; only those of `home`, if one is given and the table names homes."""
    homes = _texts(table, roles.home)
    if home is not None and roles.home:
        _keep_rows(table, [name == home for name in homes])
    clock = Clock(UTC if re.search(r"(\b|_)utc\b", table.title(roles.time[-1]), re.I) else zone, order)
    stamps = time_cells(table, roles.time)
    times = clock.read(stamps)
    batch = Batch(table.name, garbled=table.garbled)
    sensors = _texts(table, roles.sensor)
    nameless = {name for name in set(sensors) if roles.sensor and not _is_name(name)}
    if nameless or UNREADABLE in times:
        good = [time != UNREADABLE and name not in nameless for time, name in zip(times, sensors, strict=True)]
        for row in (row for row, readable in enumerate(good) if not readable and not table.is_filler(row)):
            cell, role = (stamps[row], "time") if times[row] == UNREADABLE else (sensors[row], "sensor's name")
            batch.garbled[table.lines[row]] = f"{quoted(cell)} is not a {role}"
        _keep_rows(table, good)
        times, sensors = list(compress(times, good)), list(compress(sensors, good))
        homes = homes if home is not None else list(compress(homes, good))
    if newest_first(times):
        times.reverse()
        table.lines.reverse()
        for column in (sensors, *table.columns):
            column.reverse()
    batch.homes = set(homes) - {""}
    batch.lines, batch.times, batch.sensors, batch.labels = table.lines, times, sensors, _texts(table, roles.activity)
    if not roles.sensor:
        _spread_sensor_columns(batch, table, roles.state)
        return batch
    batch.states = _states(table, roles.state)
    if roles.attribute:
        _part_attributes(batch, [text.removesuffix(":") for text in _texts(table, roles.attribute)], table.polled)
    if roles.end or roles.duration:
        _spread_intervals(batch, _ends(batch, table, roles, clock))
    elif plain(table.title(roles.sensor[-1])) == "entityid":
        _mark_home_assistant(batch)
    elif any(plain(table.title(column)) in CACHED_STATES for column in roles.state):
        batch.polled = set(sensors)
        batch.keep(list(map(bool, batch.states)))
    return batch


def _is_name(text: str) -> bool:
    return 0 < len(text) <= MAX_NAME_LENGTH and not _CONTROL.search(text)


def _keep_rows(table: Table, wanted: Sequence[bool]) -> None:
    table.lines = list(compress(table.lines, wanted))
    table.columns = [list(compress(column, wanted)) for column in table.columns]


def _joined(table: Table, columns: Columns) -> list[str]:
    if len(columns) == 1:
        return table.columns[columns[0]]
    if not columns:
        return [""] * len(table.lines)
    return list(map(" ".join, zip(*(table.columns[column] for column in columns), strict=True)))


def _tidy(text: str) -> str:
    """macOS may store an accent as a character of its own, which would make two sensors of one."""
    return normalize("NFC", unguard(text.strip()))


def _texts(table: Table, columns: Columns) -> list[str]:
    cells = _joined(table, columns)
    tidy = {cell: _tidy(cell) for cell in set(cells)}
    return list(cells if all(map(eq, tidy, tidy.values())) else map(tidy.__getitem__, cells))


def _states(table: Table, columns: Columns) -> list[str]:
    if not columns:
        return [ON] * len(table.lines)
    options = [_state_cells(table, column) for column in columns]
    return options[0] if len(options) == 1 else [next(filter(None, row), "") for row in zip(*options, strict=True)]


def _state_cells(table: Table, column: int) -> list[str]:
    """In Zigbee2MQTT's field `contact`, true is closed."""
    cells = table.columns[column]
    return list(map(_contact_word, cells)) if plain(table.title(column)) == "contact" else cells


def _contact_word(cell: str) -> str:
    return {"true": "closed", "false": "open"}.get(cell.strip().lower(), cell)


def _sensor_names(device: str, attributes: Collection[str]) -> dict[str, str]:
    """`Hall` for the device's motion, and `Hall temperature` for its temperature."""
    spelt = {given: plain(normalize("NFKC", given)) for given in attributes}
    main = next((wanted for wanted in MAIN_ATTRIBUTES if wanted in spelt.values()), "")
    return {given: device if spelt[given] in (main, "") else f"{device} {given}"[:MAX_NAME_LENGTH] for given in spelt}


def _part_attributes(batch: Batch, attributes: list[str], polled: bool) -> None:
    """Makes a sensor of each thing that a device reports. A button's action is never a repeat."""
    pairs = list(zip(batch.sensors, attributes, strict=True))
    reported: defaultdict[str, set[str]] = defaultdict(set)
    for device, attribute in set(pairs):
        reported[device].add(attribute)
    names = {device: _sensor_names(device, theirs) for device, theirs in reported.items()}
    batch.sensors = [names[device][attribute] for device, attribute in pairs]
    rows = zip(attributes, batch.states, strict=True)
    batch.states = [_contact_word(state) if attribute.lower() == "contact" else state for attribute, state in rows]
    batch.polled = {names[device][attribute] for device, attribute in set(pairs) if polled and attribute != "action"}


def _column_sensors(batch: Batch, table: Table, columns: Columns) -> dict[int, str]:
    """Where the titles are only such words as `Motion`, the file is of one device, and is named after it."""
    titles = {column: _tidy(table.title(column)) for column in columns}
    device = table.subject or Path(table.name).name.partition(".")[0].replace("_", " ")
    if not all(plain(title) in ATTRIBUTES for title in titles.values()) or not re.search(r"[^\W\d]", device):
        return titles
    names = _sensor_names(_tidy(device), titles.values())
    if not table.subject:
        batch.notes.append(f"{table.name}: no column names the sensor, so it is named after the file")
    return {column: names[title] for column, title in titles.items()}


def _mark_home_assistant(batch: Batch) -> None:
    """An export opens with every entity's state at the start of the period, which is no movement."""
    batch.polled = set(batch.sensors)
    batch.states = [state or "unknown" for state in batch.states]
    start = min(batch.times, default=0.0)
    opening = {batch.sensors[row]: batch.states[row] for row, time in enumerate(batch.times) if time == start}
    if len(opening) > max(1, len(batch.polled) / 2):
        batch.seeds = {(start, sensor) for sensor, state in opening.items() if switch_state(state) == ON}


def _ends(batch: Batch, table: Table, roles: Roles, clock: Clock) -> list[float | None]:
    """When each interval ends, or None if it has not yet."""
    cells = [cell.strip() for cell in table.columns[(roles.end or roles.duration)[-1]]]
    if roles.end:
        ends = list(map(clock.not_before, clock.read(time_cells(table, roles.end)), batch.times))
        if len(roles.end) == 2 and roles.end[0] == roles.time[0]:  # One date serves both, so it may pass midnight.
            ends = [end + DAY if end < start else end for start, end in zip(batch.times, ends, strict=True)]
    else:
        lengths = _lengths(cells, unit_of(table.title(roles.duration[-1])))
        ends = [round(start + length, 6) for start, length in zip(batch.times, lengths, strict=True)]
    return [end if cell else None for cell, end in zip(cells, ends, strict=True)]


def _lengths(cells: list[str], unit: float) -> list[float]:
    """In seconds. A cell is a number of the column's unit, or hours, minutes and seconds."""
    lengths = {}
    for cell, number in read_numbers(set(cells)).items():
        if found := _STOPWATCH.fullmatch(cell):
            lengths[cell] = int(found[1]) * HOUR + int(found[2]) * MINUTE + float(found[3].replace(",", "."))
        elif number and float(number) * unit <= MAX_INTERVAL_SECONDS:
            lengths[cell] = float(number) * unit
    return [lengths.get(cell, UNREADABLE) for cell in cells]


def _spread_intervals(batch: Batch, ends: Sequence[float | None]) -> None:
    readings = []
    switch = cache(switch_state)
    rows = zip(batch.lines, batch.times, ends, batch.sensors, batch.states, batch.labels, strict=True)
    for line, start, end, sensor, state, label in rows:
        if end is not None and end < start:
            batch.garbled[line] = "its end is unreadable, or before its start"
            continue
        readings.append((line, start, sensor, state, label))
        if end is not None and switch(state) == ON:
            readings.append((line, end, sensor, OFF, label))
    batch.fill(readings)


def _spread_sensor_columns(batch: Batch, table: Table, columns: Columns) -> None:
    """A column with an OFF in it is a series of snapshots, where only changes count. Any other lists activations."""
    lines, times, labels = batch.lines, batch.times, batch.labels
    rows = sorted(range(len(times)), key=times.__getitem__)
    found = []
    for column, sensor in _column_sensors(batch, table, columns).items():
        cells = _state_cells(table, column)
        if not _is_name(sensor):
            batch.notes.append(f"{table.name}: left out column {column + 1}, whose title cannot name a sensor")
            continue
        filled = [row for row in rows if cells[row].strip()]
        if len(filled) == len(rows) or any(switch_state(cell) == OFF for cell in set(cells)):
            batch.polled.add(sensor)
            filled[1:] = [row for before, row in pairwise(filled) if cells[row] != cells[before]]
        found += [(row, sensor, cells[row]) for row in filled]
    opening = [(sensor, cell) for row, sensor, cell in found if row == rows[0]]
    if len(opening) > 1:
        batch.seeds = {(times[rows[0]], sensor) for sensor, cell in opening if switch_state(cell) == OFF}
    found.sort(key=lambda reading: reading[0])
    batch.fill([(lines[row], times[row], sensor, cell, labels[row]) for row, sensor, cell in found])


def settle_date_orders(tables: Sequence[tuple[Table, Roles]], given: DateOrder | None) -> list[DateOrder | None]:
    """Each table's order: as given, else as its own dates prove, else as those of all the files do."""
    if given:
        return [given] * len(tables)
    votes = [date_order_votes(table.columns[roles.time[0]]) for table, roles in tables]
    overall = _winner(sum(votes, Counter()))
    orders = [_winner(own) or overall for own in votes]
    for (table, roles), own, order in zip(tables, votes, orders, strict=True):
        if own and not order:
            cells = zip(table.lines, table.columns[roles.time[0]], strict=True)
            line, cell = next((line, cell) for line, cell in cells if date_order_votes([cell]))
            raise InputError(
                f"{table.name}, line {line}: cannot tell whether dates such as {quoted(cell)} have the day or the "
                "month first; say which with --date-order dmy or --date-order mdy"
            )
    return orders


def _winner(votes: Counter[str]) -> DateOrder | None:
    if votes["dmy"] > OUTVOTE * votes["mdy"]:
        return "dmy"
    return "mdy" if votes["mdy"] > OUTVOTE * votes["dmy"] else None
