"""DAADA's search for the nearest row (Algorithm 5), without comparing the route with every row.

A stay adds nothing to Equation 2 only if the row has the same visit with a like duration. So

    deviations >= the longer length − the number of such stays

This bound is worked out for all rows at once, in one big integer that gives each row a byte. Rows are then compared in
full from the lowest bound up, until no row that is left could beat the best so far.
"""

from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import itemgetter
from typing import Any

from hallwatch.messages.aadp import Membership, Route
from hallwatch.trajectory.model import MAX_STAYS, MEMBERSHIPS, Row, TrajectorySettings, differ
from hallwatch.trajectory.similarity import MAX_SLIPS, deviations, is_detour, recount, visits

FARTHEST = 1.0
"""Line 1 of Algorithm 5: the score when no row is any nearer."""

MAX_REMEMBERED = 256
"""Answers that an index keeps. A home's common routes fit, in about 100 KiB."""
MAX_REMEMBERING = 1024
"""Indexes of a process that keep answers at once. Ten thousand homes' would fill more memory than their models do."""
_remembering: deque[dict[Any, "Match"]] = deque()

_SENSOR_AND_MEMBERSHIP = itemgetter(0, 2)

_CODES = {membership: code for code, membership in enumerate(MEMBERSHIPS, 2)}
"""A row's duration at a visit, in a byte. 0 is for a row without that visit; 1 for a membership written by hand."""

Match = tuple[float, Route]
"""An un-similarity, and the route of the row that gave it."""


def stays_ahead(row: Row, settings: TrajectorySettings) -> int:
    """The rest of a row's pattern, which a route is given credit for until it has had the chance to walk it."""
    return 0 if settings.literal else row.length - len(row.route)


class RowIndex:
    """Some rows, arranged for searching. `finished` says that they are for activities at their last stay."""

    def __init__(self, rows: Iterable[Row], settings: TrajectorySettings, finished: bool = False) -> None:
        def span(row: Row) -> int:
            return len(row.route) + 2 * stays_ahead(row, settings)

        self._settings, self._finished = settings, finished
        ordered = sorted(rows, key=span, reverse=True)
        self._routes = [row.route for row in ordered]
        self._spans = [span(row) for row in ordered]
        """Each row's share of twice the divisor. Falling, so among equal deviations the first row is the nearest."""
        self._visits = [visits(route) for route in self._routes]
        self._codes: dict[str, bytearray] = {}
        """For each visit, a byte for each row."""
        for row, named in enumerate(self._visits):
            for name, membership in named.items():
                if name not in self._codes:
                    self._codes[name] = bytearray(len(ordered))
                self._codes[name][row] = _CODES.get(membership, 1)
        self._longer: dict[int, int] = {}
        self._answers: dict[tuple[tuple[str, Membership], ...], Match] = {}

    def match(self, route: Route) -> Match:
        """`nearest` but for detours; or, if that is beyond γ, a row within γ once slips are counted singly."""
        key = tuple(map(_SENSOR_AND_MEMBERSHIP, route))
        answer = self._answers.get(key)
        if answer is None:
            settings = self._settings
            answer = self.nearest(route, detours=settings.literal)
            if answer[0] > settings.variation_threshold and not settings.literal:
                answer = self._excuse(route) or answer
            if len(self._answers) >= MAX_REMEMBERED:
                self._answers.clear()
            elif not self._answers:
                _remembering.append(self._answers)
                if len(_remembering) > MAX_REMEMBERING:
                    _remembering.popleft().clear()
            self._answers[key] = answer
        return answer

    def nearest(self, route: Route, detours: bool = True) -> Match:
        """The least Equation 2 over the rows: `FARTHEST` and no route if none is nearer.

        Without `detours`, a row within γ doesn't count if the route holds a detour from it.
        """
        named, rows, tolerance = visits(route[-MAX_STAYS:]), self._visits, self._settings.duration_tolerance
        length, spans, threshold = len(named), self._spans, self._settings.variation_threshold

        def score(row: int) -> float:
            plain = 2 * deviations(named, rows[row], tolerance) / (length + spans[row])
            return FARTHEST if plain <= threshold and not detours and is_detour(route, self._routes[row]) else plain

        return self._least(length, self._bounds(length, named.items()), MAX_STAYS, FARTHEST, score)

    def _excuse(self, route: Route) -> Match | None:
        named, settings = visits(route[-MAX_STAYS:]), self._settings
        bounds = self._bounds(len(named), dict.fromkeys(named).items())

        def score(row: int) -> float:
            usual = self._routes[row]
            count = recount(route, usual, settings.duration_tolerance, self._finished)
            walked = max(len(route), len(usual))  # A sensor that missed somebody was still walked past.
            return FARTHEST if count is None else 2 * count / (walked + self._spans[row])

        answer = self._least(len(named) + MAX_SLIPS, bounds, MAX_SLIPS, settings.variation_threshold + 1e-9, score)
        return answer if answer[1] else None

    def _least(self, length: int, bounds: bytes, most: int, best: float, score: Callable[[int], float]) -> Match:
        """The nearest row that scores under `best` and has a bound of at most `most`, for a route of up to `length`."""
        spans = self._spans
        found: Route = ()
        for bound in range(most + 1):
            if not spans or 2 * bound / (length + spans[0]) >= best:
                break
            row = bounds.find(bound)
            while row >= 0 and 2 * bound / (length + spans[row]) < best:
                if (scored := score(row)) < best:
                    best, found = scored, self._routes[row]
                row = bounds.find(bound, row + 1)
        return best, found

    def _bounds(self, length: int, stays: Iterable[tuple[str, Membership | None]]) -> bytes:
        """For each row, the fewest deviations that it could have. A stay with no membership is like any duration."""
        if length not in self._longer:
            self._longer[length] = int.from_bytes(bytes(max(length, len(route)) for route in self._routes))
        bounds = self._longer[length]
        tolerance = self._settings.duration_tolerance
        for name, membership in stays:
            if name in self._codes:
                bounds -= int.from_bytes(self._codes[name].translate(_alike(membership, tolerance)))
        return bounds.to_bytes(len(self._routes))


@lru_cache(maxsize=1024)
def _alike(membership: Membership | None, tolerance: float) -> bytes:
    """Translates a row's code to 1 if its duration may be like this one, and else to 0."""
    graded = (membership is None or not differ(membership, other, tolerance) for other in _CODES)
    return bytes([0, 1, *graded]).ljust(256, b"\0")
