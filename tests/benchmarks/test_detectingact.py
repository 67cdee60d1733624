from itertools import pairwise
from random import Random

from benchmarks.detectingact import METHODS, run_grid
from benchmarks.detectingact_walks import GRID, beside, design_routes


def test_the_grid_has_35_sensors_and_ten_walkable_routes_of_mean_length_12():
    routes = design_routes(Random(0))
    assert (len(GRID), len(routes), sum(map(len, routes))) == (35, 10, 120)
    assert all(two in beside(one) for route in routes for one, two in pairwise(route))


def test_durations_catch_the_changed_speeds_that_routes_alone_miss():
    ours, theirs = (run_grid(100, METHODS[name])[0] for name in ("Hallwatch", "Route only"))
    assert sum(outcome.case.step > 0 for outcome in ours) == len(ours) / 2
    assert sum(outcome.right for outcome in ours) > 0.95 * len(ours)
    assert sum(outcome.right for outcome in theirs if outcome.case.kind == "speed") < 10
