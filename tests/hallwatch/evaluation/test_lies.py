from datetime import datetime
from functools import cache
from itertools import pairwise

import pytest

from benchmarks.conditions import plant_under
from hallwatch.evaluation.lies import CASES, FALLS_EACH, plant_falls, plant_lies
from hallwatch.evaluation.split import between, through
from hallwatch.events import OFF, ON
from hallwatch.units import DAY, MINUTE
from tests.hallwatch.evaluation.homes import BLIND_SECONDS, FLAT, flat


@cache
def planted(slow=True, **conditions):
    return plant_under(*flat(slow), range(3), **conditions)


def lies(case, slow=True, **conditions):
    found = [lie for lie in planted(slow, **conditions).lies if lie.case == case]
    assert len(found) >= 4
    return found


def hour(time):
    return datetime.fromtimestamp(time, FLAT.zone).hour


def activations(lie):
    return [event for event in lie.events if event.state == ON]


def test_a_seed_plants_on_every_third_day_and_always_the_same():
    home, split = flat(slow=True)
    once = plant_lies(home, split)
    assert once == plant_lies(home, split) != plant_lies(home, split, [3])
    assert plant_under(home, split) == (split, once)
    assert [datetime.fromtimestamp(lie.start, FLAT.zone).date() for lie in once if lie.case == "day"] == (
        split.days()[::3]
    )


@pytest.mark.parametrize("slow", [False, True])
@pytest.mark.parametrize(
    ("case", "hours"),
    [("morning", range(5, 8)), ("day", range(8, 20)), ("evening", (20, 21, 22, 23, 0)), ("night", range(1, 5))],
)
def test_a_fall_is_at_a_real_movement_in_its_hours_and_nothing_moves_after_it(case, hours, slow):
    home, _ = flat(slow)
    for lie in lies(case, slow):
        before = between(home.activations, lie.start - 5 * MINUTE, lie.start + 0.0001)
        assert (lie.start, lie.sensor) in [event[:2] for event in before]
        assert "front_door" not in [event.sensor for event in before]
        assert hour(lie.start) in hours
        assert not [event for event in activations(lie) if event.sensor in home.devices]


def test_somebody_who_stirs_sets_off_one_sensor_about_four_times_an_hour_all_day():
    for lie in lies("stirring"):
        assert {event.sensor for event in lie.events} == {lie.sensor}
        assert 60 < len(lie.events) < 130
        assert all(b.time - a.time >= BLIND_SECONDS for a, b in pairwise(lie.events))


def test_coming_home_is_the_first_movement_after_a_door_that_ended_half_an_hour_of_silence():
    home, _ = flat()
    for lie in lies("coming home", slow=False):
        earlier, door, moment = home.activations[: through(home.activations, lie.start)][-3:]
        assert (door.sensor, moment.sensor) == ("front_door", lie.sensor)
        assert door.time - earlier.time >= 30 * MINUTE


def test_walking_out_opens_the_door_at_night_and_nothing_else():
    for lie in lies("walks out"):
        assert not 6 <= hour(lie.start) < 21
        assert [(event.sensor, event.time - lie.start <= 61) for event in lie.events] == [("front_door", True)]


@pytest.mark.parametrize(
    "conditions", [{"slow": False}, {"slow": False, "cat": True}, {"held_pirs": True, "cat": True}]
)
def test_a_motion_sensor_alternates_on_and_off_across_the_start_of_a_lie(conditions):
    split, found = planted(**conditions)
    for lie in found:
        log = [*between(split.test, lie.start - DAY, lie.start + 0.0001), *lie.events]
        for sensor in flat()[0].watching:
            assert all(a != b for a, b in pairwise(event.state for event in log if event.sensor == sensor))


def test_a_cat_roams_from_the_first_day_and_through_the_lie_and_opens_nothing():
    home, split = flat(slow=True)
    added = set(planted(cat=True).split.history) - set(split.history)
    assert 15 < len(added) / 2 < 45
    assert set(planted(cat=True).split.test) > set(split.test)
    assert [lie[:3] for lie in planted(cat=True).lies] == [lie[:3] for lie in planted().lies]
    for lie in lies("day", cat=True):
        assert len(lie.events) > 5
        assert {event.sensor for event in (*added, *lie.events)} <= set(home.watching)


def test_held_motion_sensors_go_off_90_seconds_after_the_fall():
    for lie in lies("day", held_pirs=True):
        if FLAT.sensors[lie.sensor].kind == "motion":
            assert (lie.start + 90, lie.sensor, OFF) in [event[:3] for event in lie.events]
        assert activations(lie) == []


def test_falls_are_planted_in_each_room_that_is_used_at_those_hours():
    by_day, at_night = (plant_falls(*flat(slow=True), hours) for hours in ((9, 13), (1, 5)))
    assert sum(fall.room == "kitchen" for fall in by_day) == FALLS_EACH
    assert {"bedroom", "bathroom"} <= {fall.room for fall in at_night} < {fall.room for fall in by_day} | {"bedroom"}
    assert {hour(fall.start) for fall in at_night} <= {1, 2, 3, 4}
    assert "fall" not in CASES
