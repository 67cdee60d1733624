"""Readings dated far from all the others, as a device reports when its clock has been reset."""

from datetime import UTC, datetime
from itertools import pairwise

from hallwatch.events import Event

APART_SECONDS = 180 * 86_400
STRAY_SHARE = 0.01
STRAY_READINGS = 2
"""A run of readings this far from the rest is a mistake if it is no larger than either of these."""
ENOUGH_READINGS = 20
"""With fewer in the main run, there is no telling which dates are right."""


def drop_strays(events: list[Event]) -> tuple[list[Event], list[str]]:
    """The other events, and a notice for each run that was left out. The events must be in time order."""
    if not events or events[-1].time - events[0].time < APART_SECONDS:
        return events, []
    breaks = [at for at, (one, other) in enumerate(pairwise(events), 1) if other.time - one.time >= APART_SECONDS]
    runs = [events[start:end] for start, end in pairwise([0, *breaks, len(events)])]
    if max(map(len, runs)) < ENOUGH_READINGS:
        return events, []
    few = max(STRAY_READINGS, STRAY_SHARE * max(map(len, runs)))
    notices = [
        f"skipped {len(run)} reading{'s' * (len(run) > 1)} dated far from the rest of the log, "
        f"from {run[0].sensor!r} at {datetime.fromtimestamp(run[0].time, UTC):%Y-%m-%d %H:%M:%S} UTC"
        for run in runs
        if len(run) <= few
    ]
    return [event for run in runs if len(run) > few for event in run], notices
