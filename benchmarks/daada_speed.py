"""A DAADA verdict against 1,000 rows, beside a plain scan of the table; and with --data, learning and walking a home.

    python -m benchmarks.daada_speed [--data FOLDER]

No route is asked twice, so remembered answers play no part. Times are the process's CPU time.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import mean, quantiles
from time import process_time

from benchmarks.detectingact import heading
from benchmarks.detectingact_walks import GRID, beside, name
from benchmarks.trial import row
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.logs.reading import read_log
from hallwatch.messages.aadp import Handover, Order, Route, Stay, Verdict
from hallwatch.trajectory.agent import Agent
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import Row, Table, TrajectorySettings, fuzzify
from hallwatch.trajectory.search import FARTHEST, stays_ahead
from hallwatch.trajectory.similarity import deviations, is_detour, recount, visits
from hallwatch.trajectory.walk import walk

ROWS = 1_000
ROUTES = 500
RULE = (2.0, 4.0, 6.0, 8.0)
OWN = (3, 2)
SETTINGS = TrajectorySettings()


def stay(sensor: str, random: Random) -> Stay:
    seconds = random.lognormvariate(1.6, 0.3)
    return Stay(sensor, seconds, fuzzify(seconds, RULE))


def random_route(random: Random) -> Route:
    """A walk of 4 to 16 sensors on the grid of section 5.1, ending at the agent's own."""
    cells = [OWN]
    for _ in range(random.randint(3, 15)):
        cells.append(random.choice([cell for cell in beside(cells[-1]) if [cell] != cells[-2:-1]]))
    return tuple(stay(name(cell), random) for cell in reversed(cells))


def near_route(table: Table, random: Random) -> Route:
    """A row walked again with new durations and one stray trigger."""
    route = [stay(old.sensor, random) for old in random.choice(table.rows).route]
    route.insert(random.randrange(1, len(route)), stay(name(random.choice(GRID)), random))
    return tuple(route)


def plain_scan(table: Table) -> Callable[[Route], float]:
    """Every row in turn. Like the index, it prepares each row once."""
    rows = [(row.route, visits(row.route), len(row.route) + 2 * stays_ahead(row, SETTINGS)) for row in table.rows]
    tolerance, threshold = SETTINGS.duration_tolerance, SETTINGS.variation_threshold

    def score(route: Route) -> float:
        named = visits(route)
        least = FARTHEST
        for usual, other, span in rows:
            plain = 2 * deviations(named, other, tolerance) / (len(route) + span)
            if plain < least and (plain > threshold or not is_detour(route, usual)):
                least = plain
        if least > threshold:
            for usual, _, span in rows:
                count = recount(route, usual, tolerance, False)
                if count is not None and (again := 2 * count / (max(len(route), len(usual)) + span)) <= threshold:
                    least = min(least, again)
        return least

    return score


def agent_verdict(table: Table) -> Callable[[Route], float]:
    """The whole of an agent's work: a hand-over and an order in, a verdict and a hand-over out."""
    agent = Agent(table.sensor)
    agent.install("", table)

    def score(route: Route) -> float:
        agent.handle(Handover(1, table.sensor, route[:-1], False))
        verdict = agent.handle(Order(2, "", table.sensor, 0, route[-1].seconds, "on", 1, 1, 0, False, False, False))[0]
        assert isinstance(verdict, Verdict)
        return verdict.score

    return score


def timed(score: Callable[[Route], float], routes: list[Route]) -> tuple[list[float], list[float]]:
    """Scores and milliseconds. The first route, on which an agent builds its index, is left out."""
    score(routes[0])
    scores, times = [], []
    for route in routes[1:]:
        began = process_time()
        scores.append(score(route))
        times.append(1000 * (process_time() - began))
    return scores, times


def verdict_speed() -> None:
    random = Random(0)
    rows = [Row(route := random_route(random), len(route) + random.randint(1, 8), 2) for _ in range(ROWS)]
    table = Table(sensor=name(OWN), rule=RULE, trained=True, rows=rows)
    heading("Unseen routes", "Plain scan", "Agent", "Agent, p99", "Ratio", "Same scores")
    for kind, routes in {
        "near a row": [near_route(table, random) for _ in range(ROUTES + 1)],
        "random walks": [random_route(random) for _ in range(ROUTES + 1)],
    }.items():
        (expected, slow), (scores, fast) = timed(plain_scan(table), routes), timed(agent_verdict(table), routes)
        same = sum(one == other for one, other in zip(expected, scores, strict=True))
        times = (f"{time:.2f} ms" for time in (mean(slow), mean(fast), quantiles(fast, n=100)[-1]))
        row(kind, *times, f"{mean(slow) / mean(fast):.0f}×", f"{same} of {ROUTES}")


def home_speed(data: Path) -> None:
    log = read_log(data / "casas-flat")
    draft = infer_floorplan(log.events, contacts=log.contacts)
    span = log.events[-1].time - log.events[0].time + 60
    heading("casas-flat", "Events", "Learning", "Tracker and agents", "Largest table")
    for copies in (1, 10):
        events = [event._replace(time=event.time + n * span) for n in range(copies) for event in log.events]
        began = process_time()
        plan, model = learn_trajectories(events, draft, SETTINGS)
        learned = process_time()
        steps = sum(1 for _ in walk(events, plan, model))
        walked = process_time()
        largest = max(model.tables.values(), key=lambda table: len(table.rows))
        size = f"{len(largest.rows):,} rows, {len(largest.model_dump_json()) // 1024} KiB"
        assert steps >= len(events)
        row(f"× {copies}", f"{len(events):,}", f"{learned - began:.2f} s", f"{walked - learned:.2f} s", size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder with casas-flat")
    options = parser.parse_args()
    verdict_speed()
    if options.data:
        home_speed(options.data)


if __name__ == "__main__":
    main()
