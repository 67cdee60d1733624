from datetime import datetime
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hallwatch import detect, train
from hallwatch.errors import InputError
from hallwatch.events import OFF, ON
from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import run_simulation, simulate

FLAT, OFFICE = example_floorplan("flat"), example_floorplan("office")
NAMES = ["bedroom", "bed_mat", "hall", "kitchen", "fridge", "front_door", "back_door", "wc", "M001", "kitchen_light"]


def local(time, plan=FLAT):
    return datetime.fromtimestamp(time, plan.zone)


@pytest.mark.parametrize(("plan", "site", "sensors"), [(FLAT, "home", 10), (OFFICE, "office", 41)])
def test_the_examples_are_complete(plan, site, sensors):
    assert (plan.site, len(plan.sensors), len(plan.outer_doors)) == (site, sensors, 1)
    assert all(sensor.position and sensor.room in plan.rooms for sensor in plan.sensors.values())
    assert all(plan.adjacency().values())


def test_an_unknown_example_is_refused():
    with pytest.raises(InputError, match="flat and office"):
        example_floorplan("../castle")


def test_a_seed_fixes_the_log():
    assert simulate(FLAT, days=2, seed=1) == simulate(FLAT, days=2, seed=1) != simulate(FLAT, days=2, seed=2)


def test_a_resident_sleeps_eats_goes_out_and_mostly_moves_between_neighbours():
    events = [event for event in simulate(FLAT, days=14, seed=0) if event.state == ON]
    assert {event.sensor for event in events} == FLAT.sensors.keys()
    assert {event.activity for event in events if local(event.time).hour < 6} == {"Sleep", "Bed_To_Toilet"}
    assert {event.activity for event in events if event.sensor == "front_door"} == {"Leave_Home", "Enter_Home"}
    assert len({local(event.time).date() for event in events if event.activity == "Cook_Dinner"}) == 14
    near = FLAT.adjacency()
    skips = [b.sensor not in near[a.sensor] for a, b in pairwise(events) if a.sensor != b.sensor]
    assert 0 < sum(skips) < 0.05 * len(skips)


def test_an_office_is_used_by_several_people_on_working_days():
    events = simulate(OFFICE, days=7, seed=0)
    assert all(local(event.time).weekday() < 5 and 7 <= local(event.time).hour < 19 for event in events)
    assert len({event.sensor for event in events if event.activity == "Work" and "office" in event.sensor}) == 6


def test_habits_follow_a_change_of_clocks():
    start = datetime(2025, 3, 28, tzinfo=FLAT.zone).timestamp()
    events = simulate(FLAT, days=7, seed=0, start=start)
    up = {local(e.time).date(): local(e.time) for e in reversed(events) if e.activity == "Wash"}
    assert all(6.5 <= time.hour + time.minute / 60 <= 8.4 for time in up.values())
    assert len(up) == 7


@pytest.mark.parametrize("plan", [FLAT, OFFICE])
def test_incidents_fall_on_the_last_four_days_and_leave_the_rest_alone(plan):
    events, incidents = run_simulation(plan, days=6, seed=3, incidents=True)
    assert [(i.kind, local(i.start).day) for i in incidents] == [
        ("overstay", 8), ("wandering", 9), ("stranger", 10), ("collapse", 11),
    ]  # fmt: skip
    clean = simulate(plan, days=2, seed=3)
    assert events[: len(clean)] == clean
    overstay, wandering, stranger, collapse = (
        [event.sensor for event in events if incident.start + 180 < event.time < incident.end - 1]
        for incident in incidents
    )
    assert {plan.rooms[plan.sensors[name].room].kind for name in overstay} == {"bathroom"}
    assert min(len(set(wandering)), len(set(stranger))) >= 9
    assert collapse == []


def test_lamps_thermometers_and_presence_sensors_report_in_their_own_way():
    plan = Floorplan(sensors=["bedroom", "bed_mat", "kitchen", "kitchen_light", "kitchen_temperature"])
    events = simulate(plan, days=3, seed=0)
    assert all(16 < float(event.state) < 23 for event in events if event.sensor == "kitchen_temperature")
    lit = [local(e.time, plan).hour for e in events if (e.sensor, e.state) == ("kitchen_light", ON)]
    assert lit
    assert 12 not in lit
    mat = [event for event in events if event.sensor == "bed_mat"]
    assert max(off.time - on.time for on, off in pairwise(mat) if on.state == ON) > 2 * 3600


@settings(max_examples=25)
@given(st.lists(st.sampled_from(NAMES), unique=True, min_size=2), st.integers(0, 86_400), st.booleans())
def test_any_floorplan_of_names_gives_a_sound_log(names, start, incidents):
    start += 1_736_121_600
    events = simulate(Floorplan(sensors=names), days=2, seed=0, start=start, incidents=incidents)
    assert start <= events[0].time <= events[-1].time < start + 2 * 86_400
    assert [event.time for event in events] == sorted(event.time for event in events)
    assert all(event.activity and event.sensor in names for event in events)
    for name in names:
        states = [event.state for event in events if event.sensor == name]
        assert all({one, other} == {ON, OFF} for one, other in pairwise(states))


def test_a_floorplan_that_can_see_nobody_is_refused():
    with pytest.raises(InputError, match="nothing to simulate"):
        simulate(Floorplan(sensors=["hall_temperature"]), days=1, seed=0)


def test_every_kind_of_device_is_simulated_recognised_and_rings_only_when_it_is_set_off():
    devices = {
        **{"bed mat": "bed", "armchair pad": "chair", "kettle power": "appliance", "cooker power": "cooker"},
        **{"bathroom tap": "tap", "toilet flush": "flush", "water flow": "water", "OK button": "ok_button"},
        **{"SOS button": "sos", "bathroom fall": "fall", "hall smoke": "smoke", "CO alarm": "carbon_monoxide"},
        **{"kitchen gas": "gas", "kitchen leak": "leak", "lounge temperature": "temperature"},
    }
    plan = Floorplan(sensors=["front door", "hall", "kitchen", "bathroom", "bedroom", "lounge", *devices])
    events, incidents = run_simulation(plan, days=8, seed=1, incidents=True)
    model = train(events, detectors=[], alerts_only=True)
    assert {name: model.floorplan.sensors[name].kind for name in devices} == devices
    assert {event.activity for event in events if event.sensor == "bed mat"} == {"Sleep"}
    alerts = detect(events, model)
    assert sorted(alert.sensor for alert in alerts) == sorted(i.sensor for i in incidents if i.sensor in devices)
    assert len(alerts) == 10
