"""The walks of section 5.1 of the DetectingAct paper: 35 sensors on a grid, and 10 routes of mean length 12.

A walk's label is what was done to it. Nothing here knows how the detector compares two routes.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan

Cell = tuple[int, int]

GRID = [(x, y) for x in range(7) for y in range(5)]
STEP_SECONDS = 3.0
"""Sensors are 3 m apart, and the usual speed is 1 m/s."""
SPREAD = 0.09
"""Of the pace from walk to walk, and again from step to step: together, the paper's least spread of 0.13 m/s."""

PLACES = {(0, 0): 14_400.0, (6, 0): 300.0, (6, 4): 360.0, (0, 4): 7_200.0, (3, 2): 240.0}
"""Where routes start and end, with the median stay in seconds: bed, washroom, kitchen, sofa and table."""
CIRCUIT = (0, 1, 2, 3, 4, 0, 2, 4, 1, 3, 0)
"""Ten routes: two from each place, so that walks can follow one another."""

HARMLESS = ("step aside", "overlap", "missed trigger", "other way round", "hesitation")


class Visit(NamedTuple):
    cell: Cell
    seconds: float
    deviates: bool = False


class Case(NamedTuple):
    """One walk in a log. `step` is its first deviating stay, counted from 1; 0 if it is normal."""

    kind: str
    started: float
    length: int
    step: int


def name(cell: Cell) -> str:
    return f"s{GRID.index(cell) + 1}"


def beside(cell: Cell) -> list[Cell]:
    return [other for other in GRID if _distance(cell, other) == 1]


def _distance(one: Cell, other: Cell) -> int:
    return abs(one[0] - other[0]) + abs(one[1] - other[1])


def _passages(cell: Cell) -> list[Cell]:
    return [other for other in beside(cell) if other not in PLACES]


def grid_floorplan(paper_rules: bool = False) -> Floorplan:
    """Only neighbours are given, unless `paper_rules` sets the paper's three duration rules by hand."""

    def rule(cell: Cell) -> tuple[int, ...]:
        if cell not in PLACES:
            return 2, 4, 6, 8
        return (60, 180, 540, 660) if PLACES[cell] < 1800 else (1800, 7200, 25_200, 28_800)

    sensors = {
        name(cell): {"neighbours": [*map(name, beside(cell))], "duration_rule": rule(cell) if paper_rules else None}
        for cell in GRID
    }
    return Floorplan.model_validate({"sensors": sensors})


def design_routes(random: Random) -> list[list[Cell]]:
    """Ten routes of 9 to 15 sensors, 120 in all, that never cross themselves."""
    ends = list(pairwise(list(PLACES)[number] for number in CIRCUIT))
    choices = [[n for n in range(9, 16) if n > _distance(*pair) and (n - _distance(*pair)) % 2] for pair in ends]
    while sum(lengths := [random.choice(choice) for choice in choices]) != 120:
        pass
    return [next(_ways([start], end, length, random)) for (start, end), length in zip(ends, lengths, strict=True)]


def _ways(path: list[Cell], end: Cell, length: int, random: Random) -> Iterator[list[Cell]]:
    if len(path) == length - 1:
        yield [*path, end]
        return
    onward = [cell for cell in _passages(path[-1]) if cell not in path and _distance(cell, end) < length - len(path)]
    for cell in random.sample(onward, len(onward)):
        yield from _ways([*path, cell], end, length, random)


def make_log(routes: Sequence[list[Cell]], kinds: Sequence[str], random: Random) -> tuple[list[Event], list[Case]]:
    """One person's unbroken log, with a walk of each of `kinds`: normal, detour or speed."""
    events, cases, now, place = [], [], 0.0, routes[0][0]
    for kind in [*kinds, "normal"]:  # Setting off once more ends the last stay.
        route = random.choice([route for route in routes if route[0] == place])
        visits = _walk(route, kind, random)
        step = next((number for number, visit in enumerate(visits, 1) if visit.deviates), 0)
        cases.append(Case(kind, now, len(visits), step))
        for cell, seconds, _ in visits[:-1]:
            events.append(Event(now, name(cell), ON))
            now += seconds
        place = route[-1]
    return events, cases[:-1]


def _walk(route: list[Cell], kind: str, random: Random) -> list[Visit]:
    """Any walk, normal or not, also has none, one or two harmless variations, with equal chances."""
    pace = STEP_SECONDS * random.lognormvariate(0, SPREAD)

    def stride() -> float:
        return pace * random.lognormvariate(0, SPREAD)

    cells, first, factor = route, len(route), 1.0
    if kind == "detour":
        cells, first = _detour(route, random)
    elif kind == "speed":  # Two to three times as slow, or as fast, from any step on the way until the end.
        first, factor = random.randrange(1, len(route) - 1), random.uniform(2, 3) ** random.choice((-1, 1))
    visits = [Visit(cell, stride() * (factor if n >= first else 1), n >= first) for n, cell in enumerate(cells)]
    visits[0] = Visit(route[0], PLACES[route[0]] * random.lognormvariate(0, 0.3))
    for _ in range(random.randrange(3)):
        while not _vary(visits, random.choice(HARMLESS), random):
            pass
    return visits


def _detour(route: list[Cell], random: Random) -> tuple[list[Cell], int]:
    """Turn off at any step, wander for 2 to 5, and rejoin by a shortest way, having met 3 or more other sensors."""
    while True:
        first = random.randrange(1, len(route))
        for _ in range(100):
            path = route[:first]
            for _ in range(random.randint(2, 5)):
                path.append(random.choice([c for c in _passages(path[-1]) if [c] != path[-2:-1]] or path[-2:-1]))
            rejoin = min(range(first, len(route)), key=lambda step: _distance(route[step], path[-1]))
            path += _way_back(path[-1], route[rejoin]) + route[rejoin + 1 :]
            if path[first] != route[first] and len(set(path) - set(route)) >= 3 and not PLACES.keys() & path[1:-1]:
                return path, first


def _way_back(start: Cell, end: Cell) -> list[Cell]:
    paths = [[start]]
    for path in paths:
        if path[-1] == end:
            break
        paths += [
            [*path, cell] for cell in beside(path[-1]) if cell not in path and (cell == end or cell not in PLACES)
        ]
    return path[1:]


def _vary(visits: list[Visit], how: str, random: Random) -> bool:
    """Make one harmless change at a random step on the way, if that step allows it."""
    at = random.randrange(1, len(visits) - 1)
    before, here, after = visits[at - 1 : at + 2]
    spare = [cell for cell in _passages(here.cell) if cell not in (before.cell, after.cell)]
    corners = [cell for cell in _passages(before.cell) if cell in beside(after.cell) and cell != here.cell]
    if how == "step aside" and spare:
        visits.insert(at + 1, here._replace(cell=random.choice(spare)))
    elif how == "overlap" and spare:  # The next sensor over catches the person too.
        share = random.uniform(0.3, 0.7)
        other = Visit(random.choice(spare), here.seconds * (1 - share), here.deviates)
        visits[at : at + 1] = [here._replace(seconds=here.seconds * share), other]
    elif how == "missed trigger" and before.cell != after.cell:
        visits[at - 1 : at + 1] = [Visit(before.cell, before.seconds + here.seconds, before.deviates or here.deviates)]
    elif how == "other way round" and corners and before.cell != after.cell:
        visits[at] = here._replace(cell=random.choice(corners))
    elif how == "hesitation":
        visits[at] = here._replace(seconds=here.seconds + random.uniform(1, 2))
    else:
        return False
    return True
