from collections import defaultdict
from datetime import datetime
from itertools import pairwise

import pytest

from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.planting import plant
from hallwatch.events import OFF, ON
from tests.hallwatch.evaluation.homes import BLIND_SECONDS, FLAT, flat

every_kind = pytest.mark.parametrize("kind", KINDS)


def cases(kind, slow=False):
    """Each incident, with the activations that the planted log holds while it lasts."""
    for seed in range(3):
        _, events, incidents = plant(*flat(slow), kind, seed)
        assert len(incidents) >= 3
        for incident in incidents:
            yield incident, [e for e in events if incident.start < e.time < incident.end and e.state == ON]


def hour(time):
    local = datetime.fromtimestamp(time, FLAT.zone)
    return local.hour + local.minute / 60


def by_sensor(events):
    grouped = defaultdict(list)
    for event in events:
        grouped[event.sensor].append(event)
    return grouped.values()


@every_kind
def test_activations_outside_incidents_are_untouched_and_the_log_stays_sorted(kind):
    home, split = flat()
    _, events, incidents = plant(home, split, kind)

    def outside(log):
        return [e for e in log if e.state == ON and not any(i.start < e.time < i.end for i in incidents)]

    assert events != list(split.test)
    assert outside(events) == outside(split.test)
    assert all(a.time <= b.time for a, b in pairwise(events))


@every_kind
@pytest.mark.parametrize("seed", range(4))
def test_every_sensor_still_alternates_on_and_off(kind, seed):
    for own in by_sensor(plant(*flat(), kind, seed).events):
        assert all(a.state != b.state for a, b in pairwise(own))


@every_kind
def test_slow_sensors_stay_slow_and_never_report_off(kind):
    events = plant(*flat(slow=True), kind).events
    assert all(event.state != OFF and event.time % 1 == 0 for event in events)
    for own in by_sensor(events):
        assert all(b.time - a.time >= BLIND_SECONDS for a, b in pairwise(own))


@every_kind
def test_the_seed_decides_and_incidents_fall_on_every_second_day(kind):
    first, again, other = (plant(*flat(), kind, seed) for seed in (0, 0, 2))
    assert first == again != other
    days = [datetime.fromtimestamp(incident.start, FLAT.zone).toordinal() for incident in first.incidents]
    assert {b - a for a, b in pairwise(days)} == {2}


def test_after_a_collapse_nothing_moves_until_past_the_deadline():
    for incident, moved in cases("collapse"):
        assert not moved
        assert incident.start + 3 * 3600 == incident.deadline < incident.end
        assert 9 <= hour(incident.start) < 20


def test_a_night_collapse_ends_where_stays_are_brief():
    home, _ = flat()
    assert "hall" in home.brief_rooms
    assert not {"bedroom", "living room"} & set(home.brief_rooms)
    for incident, moved in cases("night collapse"):
        assert 1 <= hour(incident.start) < 5
        assert home.room[moved[-1].sensor if moved else incident.sensor] in home.brief_rooms
        assert all(event.time < incident.start + 300 for event in moved)


def test_an_overstay_keeps_moving_in_one_brief_room():
    home, _ = flat()
    for incident, moved in cases("overstay"):
        assert {home.room[event.sensor] for event in moved} == {home.room[incident.sensor]} <= set(home.brief_rooms)
        assert len(moved) >= 10


def test_night_activity_falls_between_one_and_four_without_outer_doors():
    for _, moved in cases("night"):
        assert moved
        assert all(1 <= hour(event.time) <= 4 and event.sensor != "front_door" for event in moved)


def test_pacing_goes_up_and_down_a_few_sensors():
    for _, moved in cases("pacing"):
        assert 2 <= len({event.sensor for event in moved}) <= 5
        assert len(moved) >= 20


def test_a_ransack_reaches_every_sensor_but_the_outer_door():
    for _, moved in cases("ransack"):
        assert {event.sensor for event in moved} == set(FLAT.sensors) - {"front_door"}


def test_a_scramble_keeps_the_times_and_changes_the_sensors():
    _, split = flat(slow=True)
    for incident, moved in cases("scramble", slow=True):
        real = [event for event in split.test if incident.start < event.time < incident.end]
        assert len(moved) >= 25
        assert {event.time for event in moved} <= {event.time for event in real}
        assert len({event[:2] for event in moved} & {event[:2] for event in real}) < 15
