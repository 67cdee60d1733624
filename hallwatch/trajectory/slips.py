"""A second count of the deviations, for a route that Equation 2 would flag, in which one slip counts once.

A slip is a sensor that is missing, extra, or in place of another. Equation 2 charges for it several times: a missed
trigger also doubles the stay before it, an overlapping sensor cuts one stay into two short ones, and an extra visit to
a sensor that comes later anyway puts everything between out of sequence. Here the two routes are lined up, and a stay's
duration is compared only if both go on to the same sensor.
"""

from hallwatch.messages.aadp import Route
from hallwatch.trajectory.durations import differ

MAX_SLIPS = 2
"""As many deviations as the paper's γ allows its mean route. More than this is a different way, not a slip."""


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
