"""From a bare log to its alerts, where the sensors' names mislead."""

import pytest

from hallwatch.engine import detect
from hallwatch.events import OFF, ON, Event
from hallwatch.training import train
from tests.hallwatch.detectors.cottage import DOOR, HOLDING, RADARS, TODAY, falls, leaves, ordinary_days, today, wait
from tests.hallwatch.detectors.homes import DAY, kinds


def split(log):
    return train([event for event in log if event.time < TODAY], alerts_only=True), [
        event for event in log if event.time >= TODAY
    ]


def named(events, names):
    return [event._replace(sensor=names.get(event.sensor, event.sensor)) for event in events]


@pytest.mark.parametrize("days", [4, 7])
def test_sleeping_under_a_radar_that_is_named_like_a_motion_sensor_raises_nothing(days):
    story = ordinary_days(-days, days + 3)
    log = [event for event in HOLDING.readings(story) if event.sensor != "bedroom"]
    log += [event for event in RADARS.readings(story) if event.sensor == "bedroom"]
    model, later = split(sorted(named(log, {"bedroom": "Bedroom occupancy"})))
    assert model.floorplan.sensors["Bedroom occupancy"].kind == "presence"
    assert not detect(later, model)


@pytest.mark.parametrize("name", ["binary_sensor.school_day", "input_boolean.bins_out"])
def test_an_entity_that_follows_the_calendar_neither_rings_nor_hides_a_fall(name):
    calendar = [Event(TODAY + day * DAY + 1, name, OFF if day % 7 else ON) for day in (-14, -9, -7, -2, 0, 5)]
    model, later = split(sorted(HOLDING.readings(ordinary_days(-14, 16)) + calendar[:-1]))
    assert not detect(later, model)
    fall = sorted([*HOLDING.readings(falls(today(-0.1), "bathroom")), calendar[4]])
    assert wait(detect(fall, model, until=today(6)), today(-0.1)) <= 120


@pytest.mark.parametrize("name", ["Streetdoor", "Puerta principal", "Ytterdörr", "Porte de la rue"])
def test_whatever_the_outer_door_is_called_an_outing_is_no_fall(name):
    model, _ = split(named(HOLDING.readings(ordinary_days(-10, 10)), {DOOR: name}))
    assert model.floorplan.outer_doors == (name,)
    outing, night = (named(HOLDING.readings(leaves(today(hour))), {DOOR: name}) for hour in (10.5, 2))
    assert not detect(outing, model, until=today(13))
    assert kinds(detect(night, model, until=today(3))) == ["out_at_night"]
