"""Shares the patterns out among the sensors: DKSM.

As in the paper, a sensor gets a row for each pattern that passes it: the pattern up to and including that stay. It also
gets the patterns that pass beside it. Without those, a sensor one step off a route would know nothing of that route,
and would flag the paper's own example of a harmless variation.
"""

from collections.abc import Iterable, Iterator, Mapping

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Membership
from hallwatch.trajectory.mining import Pattern
from hallwatch.trajectory.model import Row, TrajectorySettings

MAX_LEARNED_ROWS = 500
"""Rows that learning puts in one table. At about 4 KiB each once loaded, they keep an agent's process under 35 MiB."""

Asides = Mapping[str, frozenset[str]]
"""For each sensor, the REGULAR sensors that somebody there might step aside to."""


def find_asides(floorplan: Floorplan) -> Asides:
    """A sensor with no known neighbours might be beside any other."""
    near = floorplan.adjacency()
    moving = floorplan.movement_sensors()
    regular = frozenset(name for name in moving if floorplan.sensors[name].role != "functional")
    unplaced = frozenset(name for name in regular if not near[name])
    return {name: (near[name] & regular) | unplaced for name in moving}


def pattern_rows(pattern: Pattern, asides: Asides, settings: TrajectorySettings) -> Iterator[tuple[str, Row]]:
    """Each row that a pattern gives rise to, with the sensor that stores it."""
    route, length = pattern.route, len(pattern.route)
    allows_a_step_aside = not settings.literal and 2 / (2 * length + 1) <= settings.variation_threshold
    for step, stay in enumerate(route, 1):
        row = Row(route[:step], length, pattern.support)
        yield stay.sensor, row
        if allows_a_step_aside and step < length:
            for sensor in asides[stay.sensor] - {stay.sensor, route[step].sensor}:
                yield sensor, row


def store_patterns(patterns: Iterable[Pattern], asides: Asides, settings: TrajectorySettings) -> dict[str, list[Row]]:
    """Each sensor's rows. Patterns that start alike share a row; one that would overfill a table is left out."""
    tables: dict[str, dict[tuple[bool, tuple[tuple[str, Membership], ...]], Row]] = {name: {} for name in asides}
    for pattern in patterns:
        rows = list(pattern_rows(pattern, asides, settings))
        if any(len(tables[sensor]) + len(pattern.route) > MAX_LEARNED_ROWS for sensor, _ in rows):
            continue
        for sensor, row in rows:
            key = (len(row.route) == row.length, tuple([stay[::2] for stay in row.route]))
            held = tables[sensor].get(key)
            tables[sensor][key] = (
                Row(held.route, max(held.length, row.length), held.support + row.support) if held else row
            )
    return {sensor: list(rows.values()) for sensor, rows in tables.items()}
