"""Sensors whose names say nothing, or mislead, in the simulated flat."""

from functools import cache
from random import Random

import pytest

from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.units import DAY, HOUR, MINUTE

FLAT = example_floorplan("flat")
[DOOR] = FLAT.outer_doors
DAYS = 15


@cache
def life():
    return simulate(FLAT, days=DAYS, seed=1)


def midnight():
    return life()[0].time // DAY * DAY


def spells(name, spans, on=ON, off=OFF):
    return [Event(midnight() + time, name, state) for a, b in spans for time, state in ((a, on), (b, off))]


def inferred(*more):
    return infer_floorplan(sorted([*life(), *more]))


def in_room(kind):
    return next(name for name in FLAT.movement_sensors() if FLAT.rooms[FLAT.sensors[name].room].kind == kind)


def cycles(seconds, least, most):
    random, time = Random(1), 0.0
    while (time := time + random.uniform(least, most)) < DAYS * DAY:
        yield time, time + seconds


@pytest.mark.parametrize(
    "spans",
    [
        [(week * 7 * DAY, (week * 7 + 5) * DAY) for week in range(2)],
        [(day * DAY + 17 * HOUR - 90 * day, day * DAY + 31 * HOUR) for day in range(DAYS)],
        [(day * DAY + 3 * HOUR, day * DAY + 3 * HOUR + 5) for day in range(DAYS)],
        list(cycles(12 * MINUTE, 30 * MINUTE, 3 * HOUR)),
        list(cycles(2, 38 * MINUTE, 42 * MINUTE)),
        [(3 * DAY, 3 * DAY + 1)],
    ],
    ids=["workdays", "dusk", "timer", "thermostat", "heartbeat", "hardly ever"],
)
def test_what_switches_by_itself_is_other_whatever_it_is_called(spans):
    assert inferred(*spells("ajastin", spans)).sensors["ajastin"].kind == "other"


def test_a_fridge_on_the_kettles_plug_is_no_use_by_hand_but_the_kettle_is():
    visits = [e.time - midnight() for e in life() if e.sensor == in_room("kitchen") and e.state == ON][::15]
    kettle = spells("kettle power", [(time + 5, time + 150) for time in visits], "2000", "0.4")
    fridge = spells("kettle power", cycles(15 * MINUTE, 40 * MINUTE, 70 * MINUTE), "80", "0.4")
    assert [inferred(*plug).sensors["kettle power"].kind for plug in (kettle, fridge)] == ["appliance", "other"]


def test_a_total_is_no_flow_and_a_concentration_is_no_alarm():
    total = [Event(midnight() + n * HOUR, "water meter", str(500 + n)) for n in range(50)]
    plan = inferred(*total, *spells("co", [(HOUR, 2 * HOUR)], "3", "2"))
    assert {plan.sensors[name].kind for name in ("water meter", "co")} == {"other"}


def test_sensors_with_meaningless_names_still_show_a_person_and_the_way_out():
    names = {name: f"anturi {number}" for number, name in enumerate(FLAT.movement_sensors())}
    plan = infer_floorplan([event._replace(sensor=names[event.sensor]) for event in life() if event.sensor in names])
    assert set(plan.movement_sensors()) == set(names.values())
    assert plan.outer_doors == (names[DOOR],)


def test_where_the_door_has_no_sensor_no_room_is_taken_for_it():
    names = {name: f"anturi {n}" for n, name in enumerate(FLAT.movement_sensors()) if name not in (DOOR, "entrance")}
    plan = infer_floorplan([event._replace(sensor=names[event.sensor]) for event in life() if event.sensor in names])
    assert plan.outer_doors == ()


@pytest.mark.parametrize("nights", [1, 3, 7])
def test_a_sensor_that_was_on_through_each_night_so_far_senses_presence(nights):
    sleep = spells("bedroom occupancy", [(day * DAY + 22 * HOUR, day * DAY + 31 * HOUR) for day in range(nights)])
    events = sorted([*(event for event in life() if event.time < sleep[-1].time), *sleep])
    assert infer_floorplan(events).sensors["bedroom occupancy"].kind == "presence"


def echo(name, *members):
    return [event._replace(time=event.time + 0.05, sensor=name) for event in life() if event.sensor in members]


def test_a_second_entity_of_one_device_is_the_same_witness():
    plan = inferred(*echo("copy motion", in_room("bathroom")))
    assert plan.witness("copy motion") == plan.witness(in_room("bathroom")) != plan.witness(in_room("kitchen"))


def test_a_group_of_sensors_is_no_sensor():
    plan = inferred(*echo("any motion", in_room("bathroom"), in_room("kitchen")))
    assert set(plan.movement_sensors()) == set(FLAT.movement_sensors())
    assert plan.witness(in_room("bathroom")) != plan.witness(in_room("kitchen"))


def test_a_radars_entities_are_one_witness_before_any_reading():
    names = ["binary_sensor.den_presence", "binary_sensor.den_moving_target", "binary_sensor.den_zone_2_occupancy"]
    plan = infer_floorplan([Event(0.0, name, OFF) for name in (*names, "hall motion")])
    assert {plan.witness(name) for name in names} == {"den"}
