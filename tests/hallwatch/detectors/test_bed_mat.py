"""A mat in the bed of a home that has learned nothing, and of one that has learned a few weeks."""

from functools import cache

import pytest

from hallwatch import Floorplan, train
from hallwatch.events import OFF, ON, Event
from tests.hallwatch.detectors.homes import DAY, FLAT, HOUR, MINUTE, at, fidget, minutes_after, opened, walk

PLAN = Floorplan(
    timezone=FLAT.timezone,
    sensors={
        **{name: {} for name in ("bedroom", "hall", "bathroom", "kitchen", "lounge")},
        "mat": {"kind": "bed", "room": "bedroom"},
    },
)
BEDTIME = at("22:30")


def in_bed(start, end, pulses):
    lies = fidget(start, "mat", end - start, every=700) if pulses else [Event(start, "mat", ON), Event(end, "mat", OFF)]
    return walk(start - 30, "bathroom", "hall", "bedroom") + lies


@cache
def model(days, pulses):
    events = []
    for bedtime in (BEDTIME - back * DAY for back in range(days, 0, -1)):
        events += in_bed(bedtime, bedtime + 8.5 * HOUR, pulses)
        for hour in range(9, 24):
            events += walk(bedtime + (hour - 0.49) * HOUR, "bedroom", "hall", "kitchen", "hall", "lounge")
    return train(sorted(events), PLAN, alerts_only=True)


@pytest.mark.parametrize("days", [0, 14])
@pytest.mark.parametrize("hours", [1.5, 2.5, 4, 6])
@pytest.mark.parametrize(
    ("pulses", "route"),
    [
        (False, ()),
        (False, ("bedroom",)),
        (False, ("bedroom", "hall", "bathroom")),
        (True, ("bedroom", "hall", "bathroom")),
    ],
)
def test_a_mat_that_is_left_at_night_and_not_returned_to_rings_within_the_hour(days, hours, pulses, route):
    left = BEDTIME + hours * HOUR
    parts = in_bed(BEDTIME, left, pulses), walk(left + 3, *route)
    first, *_ = opened(model(days, pulses), *parts, until=left + 12 * HOUR)
    assert first.category == "care"
    assert 0 < minutes_after(left, first) <= 45


@pytest.mark.parametrize("days", [0, 14])
@pytest.mark.parametrize("pulses", [False, True])
def test_a_night_on_the_mat_with_a_trip_in_it_is_quiet(days, pulses):
    left, rises = BEDTIME + 2.5 * HOUR, BEDTIME + 8.5 * HOUR
    trip = walk(left + 3, "bedroom", "hall", "bathroom")
    night = in_bed(BEDTIME, left, pulses), trip, in_bed(left + 12 * MINUTE, rises, pulses)
    assert opened(model(days, pulses), *night, until=rises) == []
