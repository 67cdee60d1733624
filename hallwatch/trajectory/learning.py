"""From a log to a table for each sensor: segment, mine (DFPMA), compress (NPCA) and store (DKSM)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from hallwatch.events import ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Order, Route, Stay
from hallwatch.trajectory.model import Row, Rule, Table, TrajectoryModel, TrajectorySettings, fuzzify
from hallwatch.trajectory.patterns import compress_patterns, find_asides, mine_patterns, store_patterns
from hallwatch.trajectory.similarity import STEPS_BACK
from hallwatch.trajectory.stay_lengths import learn_overstay, learn_paces, learn_role, learn_rule
from hallwatch.trajectory.tracker import Tracker

MAX_PATTERNS = 2_000
"""Only the most frequent are kept, so that NPCA's pairwise work and the model's size stop growing with the log."""


def learn_trajectories(
    events: Sequence[Event], floorplan: Floorplan, settings: TrajectorySettings
) -> tuple[Floorplan, TrajectoryModel]:
    """The floorplan with each missing role and duration rule filled in, and the tables."""
    lengths: dict[str, list[float]] = {name: [] for name in floorplan.movement_sensors()}
    triggers = [event for event in events if event.state == ON and event.sensor in lengths]
    for move in _moves(triggers, floorplan):
        lengths[move.sensor].append(move.time - move.arrived)
    sensors, rules = dict(floorplan.sensors), {}
    for name, stays in lengths.items():
        stays.sort()
        rules[name] = sensors[name].duration_rule or learn_rule(stays)
        role = sensors[name].role or learn_role(name, stays, floorplan)
        sensors[name] = sensors[name].model_copy(update={"role": role, "duration_rule": rules[name]})
    plan = floorplan.model_copy(update={"sensors": sensors})

    asides = find_asides(plan)
    activities = list(_activities(_moves(triggers, plan), rules))
    mined = mine_patterns(activities, settings)[:MAX_PATTERNS]
    longest = {stay.sensor: stay.seconds for stay in sorted({stay for route, _ in mined for stay in route})}
    kept = compress_patterns(mined, asides, settings)
    paces = {} if settings.literal else learn_paces(activities, mined, kept)
    tables = {
        name: Table(
            sensor=name,
            functional=sensors[name].role == "functional",
            rule=rules[name],
            overstay_seconds=learn_overstay(lengths[name], rules[name], longest.get(name, 0.0)),
            pace={before: paces[before] for before in _leading_to(name, rows) if before in paces},
            trained=bool(kept),
            settings=settings,
            rows=rows,
        )
        for name, rows in store_patterns(kept, asides, settings).items()
    }
    return plan, TrajectoryModel(settings=settings, tables=tables, mined=len(mined), kept=len(kept))


def _moves(triggers: Iterable[Event], floorplan: Floorplan) -> Iterator[Order]:
    tracker = Tracker(floorplan, "", {})
    return (step.order for event in triggers for step in tracker.handle(event) if step.order)


def _activities(moves: Iterable[Order], rules: Mapping[str, Rule]) -> Iterator[Route]:
    """Each finished trajectory, strung together as the agents' hand-overs would."""
    routes: dict[int, Route] = {}
    for move in moves:
        seconds = move.time - move.arrived
        stay = Stay(move.sensor, seconds, fuzzify(seconds, rules[move.sensor]))
        route = (*routes.pop(move.previous, ()), stay)
        routes[move.seq] = (stay,) if move.closes else route
        if move.closes:
            yield route


def _leading_to(sensor: str, rows: Iterable[Row]) -> list[str]:
    own = (row.route for row in rows if row.route[-1].sensor == sensor)
    return sorted({stay.sensor for route in own for stay in route[~STEPS_BACK:-1]})
