"""When the limits that a user has set on the resident run out."""

from math import inf

from hallwatch.floorplan.schema import Curfew, Limits
from hallwatch.home.rhythm import LocalClock
from hallwatch.units import HOUR, MINUTE

NIGHT = (22.0, 7.0)
"""The local hours that count as night for `max_still_minutes_at_night`."""

DOORSTEP_SECONDS = 5 * MINUTE
"""Somebody who opens the door during a curfew has this long to show that they stayed in."""


def stillness_deadline(since: float, limits: Limits, clock: LocalClock) -> float:
    """Only the daytime part of a silence counts towards the limit by day. All of it counts by night."""
    by_day, by_night = (
        (minutes or inf) * MINUTE for minutes in (limits.max_still_minutes, limits.max_still_minutes_at_night)
    )
    start = since
    for _ in range(3):
        hour = clock.hour(start + 1)
        is_day = NIGHT[1] <= hour < NIGHT[0]
        end = start + 1 + (NIGHT[not is_day] - hour) % 24 * HOUR
        if (due := start + by_day if is_day else since + by_night) <= end:
            return min(max(due, start), since + max(by_day, by_night))  # No silence may outlast both limits.
        start = end
    return since + by_night


def curfew_deadline(left: float, curfew: Curfew, clock: LocalClock) -> float:
    soonest = left + DOORSTEP_SECONDS
    if curfew.covers(clock.hour(soonest)):
        return soonest
    starts = soonest + (curfew.start_hour - clock.hour(soonest)) % 24 * HOUR
    clock_change = (curfew.start_hour - clock.hour(starts) + 12) % 24 - 12
    return 1 + starts + clock_change * HOUR
