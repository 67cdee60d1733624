"""How unlike two activities are: Equations 1 and 2, with Algorithms 1 and 2.

    un-similarity = (t_deviation + d_deviation) / mean length

The paper treats a trajectory as a set, and is silent on sensors that repeat. Here the second visit to a sensor is an
item of its own, which can only match a second visit.

Weakness: Algorithm 1 compares position by position, so one stay out of place can count against every stay it passes.

Two things are added to the paper.

Slips. A slip is a sensor that is missing, extra, or in place of another. Equation 2 charges for it several times: a
missed trigger also doubles the stay before it, an overlapping sensor cuts one stay into two short ones, and an extra
visit to a sensor that comes later anyway puts everything between out of sequence. `recount` lines the two routes up,
and compares a stay's duration only if both go on to the same sensor.

Pace. Equation 2 counts a differing duration as one deviation, however large. So on a route of twelve it passes any one
pause, and any change of speed in the last two steps. Where the route itself is as usual, nothing else can explain such
a time, and `off_pace` flags it. Weakness: a step that is off pace and also holds a slip goes unchecked.
"""

from collections.abc import Mapping

from hallwatch.messages.aadp import Membership, Route
from hallwatch.trajectory.model import differ

Visits = dict[str, Membership]
"""A route's stays in order, each under a name that tells repeated visits apart."""

MAX_SLIPS = 2
"""As many deviations as the paper's γ allows its mean route. More than this is a different way, not a slip."""

STEPS_BACK = 2
"""How far behind its own sensor an agent looks. A short stay is judged only once two steps after it are as usual,
because an overlapping sensor cuts a stay short, and may happen to be the next on some other route."""


def visits(route: Route) -> Visits:
    named: Visits = {}
    for name, _, membership in route:
        while name in named:
            name += "\n"  # No sensor's name holds a control character.
        named[name] = membership
    return named


def deviations(one: Visits, other: Visits, tolerance: float) -> int:
    """t_deviation + d_deviation. Equation 1's first two terms add up to the longer length less the shared stays."""
    ours = [name for name in one if name in other]
    theirs = [name for name in other if name in one]
    count = max(len(one), len(other)) - len(ours)
    for left, right in zip(ours, theirs, strict=True):
        if left != right:
            count += 1
        if one[left] != other[right] and differ(one[left], other[right], tolerance):
            count += 1
    return count


def unsimilarity(one: Route, other: Route, tolerance: float, ahead: int = 0) -> float:
    """Equation 2, supposing that both routes go on alike for `ahead` more stays."""
    return 2 * deviations(visits(one), visits(other), tolerance) / (len(one) + len(other) + 2 * ahead)


def recount(route: Route, usual: Route, tolerance: float, finished: bool, slips: int = MAX_SLIPS) -> int | None:
    """Slips plus differing durations; None if it takes more than `slips` to line the routes up.

    Until the activity is `finished`, its last stay may yet turn out to hold a slip, and is left for the next agent.
    """
    if abs(len(route) - len(usual)) > slips:
        return None
    shared, shorter = 0, min(len(route), len(usual))
    while shared < shorter and route[shared].sensor == usual[shared].sensor:
        shared += 1
    whole = shared == len(route) == len(usual)
    comparable = range(shared if whole and finished else shared - 1)
    count = sum(differ(route[step].membership, usual[step].membership, tolerance) for step in comparable)
    if whole:
        return count
    if not slips:
        return None
    rests = [
        recount(route[shared + ours :], usual[shared + theirs :], tolerance, finished, slips - 1)
        for ours, theirs in ((1, 0), (0, 1), (1, 1))
    ]
    return min((count + 1 + rest for rest in rests if rest is not None), default=None)


def is_detour(route: Route, usual: Route) -> bool:
    """Whether a route has more than `MAX_SLIPS` stays, one after another, at sensors that are not on a row.

    A long pattern has room for that within γ, but it is no longer the same way.
    """
    known, off = {stay.sensor for stay in usual}, 0
    for stay in route:
        off = 0 if stay.sensor in known else off + 1
        if off > MAX_SLIPS:
            return True
    return False


def off_pace(route: Route, usual: Route, limits: Mapping[str, tuple[float, float]], finished: bool) -> bool:
    """`usual` is the nearest row's route; `limits` are the least and most seconds at each sensor."""
    if not usual or route[-1].sensor != usual[-1].sensor:
        return False
    back = 1
    while back <= STEPS_BACK and back < len(route) and back < len(usual):
        sensor, seconds, _ = route[~back]
        if sensor != usual[~back].sensor:
            return False
        if sensor in limits:
            least, most = limits[sensor]
            if seconds > most or (seconds < least and (finished or back == STEPS_BACK)):
                return True
        back += 1
    return False
