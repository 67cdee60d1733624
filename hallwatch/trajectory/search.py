"""DAADA's search for the nearest row (Algorithm 5), without comparing the route with every row.

A stay adds nothing to Equation 2 only if the row has the same visit with a like duration. So

    deviations >= the longer length − the number of such stays

This bound is worked out for all rows at once, in one big integer that gives each row a byte. Rows are then compared in
full from the lowest bound up, until no row that is left could beat the best so far.
"""

from collections.abc import Iterable

from hallwatch.messages.aadp import Membership, Route
from hallwatch.trajectory.durations import differ
from hallwatch.trajectory.model import MAX_STAYS, Row, TrajectorySettings
from hallwatch.trajectory.similarity import Visits, deviations, visits

FARTHEST = 1.0
"""Line 1 of Algorithm 5: the score when no row is any nearer."""

MAX_REMEMBERED = 512
"""Answers, and counts for a stay, that an index keeps. A home's common routes fit, in well under a MiB."""


def stays_ahead(row: Row, settings: TrajectorySettings) -> int:
    """The rest of a row's pattern, which a route is given credit for until it has had the chance to walk it."""
    return 0 if settings.literal else row.length - len(row.route)


class RowIndex:
    """Some rows, arranged for `nearest`."""

    def __init__(self, rows: Iterable[Row], settings: TrajectorySettings) -> None:
        def span(row: Row) -> int:
            return len(row.route) + 2 * stays_ahead(row, settings)

        self._tolerance = settings.duration_tolerance
        self._rows = sorted(rows, key=span, reverse=True)
        self._spans = [span(row) for row in self._rows]
        """Each row's share of twice the divisor. Falling, so among equal deviations the first row is the nearest."""
        self._visits = [visits(row.route) for row in self._rows]
        self._holders: dict[str, list[int]] = {}
        for number, named in enumerate(self._visits):
            for name in named:
                self._holders.setdefault(name, []).append(number)
        self._longer: dict[int, int] = {}
        self._alike: dict[tuple[str, Membership], int] = {}
        self._answers: dict[tuple[tuple[str, Membership], ...], tuple[float, Route]] = {}

    def nearest(self, route: Route) -> tuple[float, Route]:
        """The least un-similarity to a row, and that row's route: `FARTHEST` and no route if none is nearer."""
        key = tuple([stay[::2] for stay in route])
        answer = self._answers.get(key)
        if answer is None:
            if len(self._answers) >= MAX_REMEMBERED:
                self._answers.clear()
            answer = self._answers[key] = self._search(visits(route[-MAX_STAYS:]))
        return answer

    def _search(self, named: Visits) -> tuple[float, Route]:
        best: float = FARTHEST
        found: Route = ()
        if not self._rows:
            return best, found
        length, spans, bounds = len(named), self._spans, self._bounds(named)
        bound = 0
        while 2 * bound / (length + spans[0]) < best:
            number = bounds.find(bound)
            while number >= 0 and 2 * bound / (length + spans[number]) < best:
                score = 2 * deviations(named, self._visits[number], self._tolerance) / (length + spans[number])
                if score < best:
                    best, found = score, self._rows[number].route
                number = bounds.find(bound, number + 1)
            bound += 1
        return best, found

    def _bounds(self, named: Visits) -> bytes:
        """For each row, the fewest deviations that it could have."""
        length = len(named)
        if length not in self._longer:
            self._longer[length] = int.from_bytes(bytes(max(length, len(other)) for other in self._visits))
        bounds = self._longer[length]
        for visit in named.items():
            alike = self._alike.get(visit)
            bounds -= self._count_alike(*visit) if alike is None else alike
        return bounds.to_bytes(len(self._rows))

    def _count_alike(self, name: str, membership: Membership) -> int:
        alike = bytearray(len(self._rows))
        for number in self._holders.get(name, ()):
            alike[number] = not differ(membership, self._visits[number][name], self._tolerance)
        if len(self._alike) >= MAX_REMEMBERED:
            self._alike.clear()
        self._alike[name, membership] = counts = int.from_bytes(alike)
        return counts
