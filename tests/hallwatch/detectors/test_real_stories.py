"""Emergencies told in a few readings, to the model of a real home with slow sensors."""

from datetime import UTC, datetime

import pytest

from hallwatch.engine import alert_changes
from hallwatch.events import ON, Event
from hallwatch.logs.reading import read_log
from hallwatch.training import train
from tests.hallwatch.detectors.cottage import resolved, route, stirs, wait
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE

pytestmark = pytest.mark.realdata

MIDNIGHT = datetime(2019, 7, 11, tzinfo=UTC).timestamp()


@pytest.fixture(scope="module")
def told(real_data):
    model = train(read_log(real_data / "tihm" / "0cda9.csv").events, alerts_only=True)

    def tell(*stories, until):
        events = sorted(Event(time, sensor, ON) for story in stories for time, sensor in story)
        return list(alert_changes(events, model, until=until))

    return tell


@pytest.mark.parametrize("hour", [9, 10, 11.5])
@pytest.mark.parametrize("minutes", [10, 15, 18])
def test_stirring_on_the_bathroom_floor_is_urgent_within_two_hours(told, hour, minutes):
    fell = MIDNIGHT + hour * HOUR
    story = route(fell, "kitchen", "hallway", "bathroom", every=60), stirs(fell, "bathroom", minutes * MINUTE, DAY)
    changes = told(*story, until=fell + DAY)
    assert wait(changes, fell) <= 120
    assert not resolved(changes)


@pytest.mark.parametrize("room", ["bathroom", "kitchen", "lounge"])
def test_a_twitch_after_the_alert_leaves_it_open(told, room):
    fell = MIDNIGHT + 10 * HOUR
    story = route(fell, "bedroom", "hallway", room, room, every=80)
    rang = told(story, until=fell + DAY)[0].time.timestamp()
    assert not resolved(told(story, [(rang + 40 * MINUTE, room)], until=fell + DAY))


@pytest.mark.parametrize(("hour", "room"), [(10, "kitchen"), (13, "kitchen"), (16.5, "kitchen"), (10, "bathroom")])
def test_a_fall_on_coming_home_is_urgent_within_the_hour(told, hour, room):
    back = MIDNIGHT + hour * HOUR
    outing = route(back - 2 * HOUR, "kitchen", "hallway", "front-door", every=15)
    alert, *_ = told(outing, [(back, "front-door"), (back + 5, "hallway"), (back + 30, room)], until=back + DAY)
    assert alert.kind == "no_movement"
    assert 0 < wait([alert], back + 30) <= 60


@pytest.mark.parametrize("hour", [22.5, 23.3, 26, 28])
def test_walking_out_late_is_urgent_within_the_hour(told, hour):
    left = MIDNIGHT + hour * HOUR
    assert wait(told(route(left, "lounge", "hallway", "front-door", every=60), until=left + DAY), left) <= 60


@pytest.mark.parametrize("hour", [19.5, 20.5])
def test_stillness_in_the_lounge_in_the_evening_rings_within_seven_hours_and_is_no_late_morning(told, hour):
    fell = MIDNIGHT + hour * HOUR
    (alert,) = told(route(fell, "kitchen", "hallway", "lounge", every=60), until=fell + DAY)
    assert alert.kind == "no_movement"
    assert wait([alert], fell) < 7 * 60
