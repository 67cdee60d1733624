"""From a log to a table for each sensor: segment, mine (DFPMA), compress (NPCA) and store (DKSM).

The lengths of the stays at one sensor give its role, its duration rule and its limits. Below, `stays` are those
lengths in seconds, sorted.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from hallwatch.events import ON, Event
from hallwatch.floorplan.kinds import Evidence
from hallwatch.floorplan.schema import Floorplan, Role
from hallwatch.messages.aadp import Order, Route, Stay
from hallwatch.trajectory.model import DEFAULT_RULE, Row, Rule, Table, TrajectoryModel, TrajectorySettings, fuzzify
from hallwatch.trajectory.patterns import Pattern, compress_patterns, find_asides, mine_patterns, store_patterns
from hallwatch.trajectory.similarity import STEPS_BACK
from hallwatch.trajectory.tracker import Tracker

MAX_PATTERNS = 2_000
"""Only the most frequent are kept, so that NPCA's pairwise work and the model's size stop growing with the log."""

MIN_STAYS = 10
"""Fewer stays than this say nothing about a sensor."""

DWELL_SECONDS = 30.0
"""Nobody takes this long to walk past a sensor."""

DWELL_SHARE = 0.1
"""Where this share of stays are that long, people come to do something: the sensor is FUNCTIONAL."""

MEDIUM_TAIL = 0.025
"""The share of stays on either side of wholly medium. Ordinary stays then match, and the FP-tree doesn't splinter."""

SLOPE_RATIOS = (1.5, 4.0)
"""The least and most that a slope's end is a multiple of its start. Between them it follows the stays' own spread."""

SHORTEST_SECONDS = 0.1
"""The paper's sampling period. Shorter stays are one movement seen by two sensors."""

OVERSTAY_TAIL = 0.002
"""The share of the longest stays that set no limit: outages, and incidents in the training log."""

OVERSTAY_FACTOR = 2.0
"""A stay this many times the longest ordinary one is an overstay."""

LEAST_SPREAD = 1.2
"""Two quantiles are taken to be at least this factor apart. A few stays may agree by chance; walks never do."""

FENCE_SPREADS = 3.0
"""Tukey's far-out fence: this many interquartile ranges beyond a quartile, here on a log scale."""

SEEN_MARGIN = 1.1
"""Pace limits lie at least this factor beyond the stays that they were learned from."""

PACE_TAIL = 0.01
"""The share of the longest of those that don't count. Else one chat in a corridor would excuse every later pause."""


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


def learn_role(name: str, stays: Sequence[float], floorplan: Floorplan) -> Role:
    sensor = floorplan.sensors[name]
    if name in (floorplan.outer_doors or ()) or sensor.shows(Evidence.USE):
        return "functional"
    if len(stays) < MIN_STAYS:
        room = floorplan.rooms.get(sensor.room or "")
        return "regular" if room is None or room.kind in (None, "hall", "other") else "functional"
    dwells = len(stays) - bisect_left(stays, DWELL_SECONDS)
    return "functional" if dwells >= DWELL_SHARE * len(stays) else "regular"


def learn_rule(stays: Sequence[float]) -> Rule:
    if len(stays) < MIN_STAYS:
        return DEFAULT_RULE
    least, most = SLOPE_RATIOS
    low, median, high = (_quantile(stays, share) for share in (MEDIUM_TAIL, 0.5, 1 - MEDIUM_TAIL))
    high = max(high, low * LEAST_SPREAD)
    below, above = (min(max(ratio, least), most) for ratio in (median / low, high / median))
    return round(low / below, 3), round(low, 3), round(high, 3), round(high * above, 3)


def learn_overstay(stays: Sequence[float], rule: Rule, mined: float) -> float | None:
    """`mined` is the longest stay here in any pattern. Never under wholly long, so a rule set by hand is respected."""
    if len(stays) < MIN_STAYS:
        return None
    return round(max(OVERSTAY_FACTOR * max(_quantile(stays, 1 - OVERSTAY_TAIL), mined), rule[3]), 3)


def learn_paces(
    activities: Iterable[Route], mined: Sequence[Pattern], kept: Iterable[Pattern]
) -> dict[str, tuple[float, float]]:
    """Each sensor's pace limits: tight in a corridor, and so wide as never to matter in a room.

    They are learned from the stays that DAADA would check, those followed by two usual steps, and every mined pattern
    is within them.
    """
    usual = {way for route, _ in kept for _, way in _onward(route)}
    steps = {way[:2] for way in usual}
    lengths: dict[str, list[float]] = {}
    for route in chain(activities, (route for route, _ in mined)):
        for stay, way in _onward(route):
            if way in usual:
                lengths.setdefault(stay.sensor, []).append(stay.seconds)
    limits = {name: _fences(sorted(stays)) for name, stays in lengths.items() if len(stays) >= MIN_STAYS}
    for route, _ in mined:  # A long stay is checked after one usual step.
        for stay, way in _onward(route):
            if way[:2] in steps and stay.sensor in limits:
                least, most = limits[stay.sensor]
                limits[stay.sensor] = least, max(most, stay.seconds)
    return limits


def _onward(route: Route) -> Iterator[tuple[Stay, tuple[str, ...]]]:
    """Each stay but the last, with its sensor and the next two."""
    sensors = tuple([stay.sensor for stay in route])
    return ((stay, sensors[at : at + STEPS_BACK + 1]) for at, stay in enumerate(route[:-1]))


def _fences(stays: Sequence[float]) -> tuple[float, float]:
    low, high = _quantile(stays, 0.25), _quantile(stays, 0.75)
    reach = max(high / low, LEAST_SPREAD) ** FENCE_SPREADS
    least = min(low / reach, stays[0] / SEEN_MARGIN)
    most = max(high * reach, _quantile(stays, 1 - PACE_TAIL) * SEEN_MARGIN)
    return round(least, 3) if least >= SHORTEST_SECONDS else 0.0, round(most, 3)


def _quantile(stays: Sequence[float], share: float) -> float:
    return max(stays[int(share * len(stays))], SHORTEST_SECONDS)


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
