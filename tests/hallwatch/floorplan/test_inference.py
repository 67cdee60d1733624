from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import MAX_SENSORS, Floorplan
from hallwatch.logs.reading import read_log

HOUR = 3600
BED, BATH, SOFA, STOVE = ["s1", "s2"], ["s3", "s4"], ["s5", "s6"], ["s7", "s8"]
CORRIDOR, DOOR, FRIDGE, CUPBOARD = "s9", "c1", "c2", "c3"
CONTACTS = [DOOR, FRIDGE, CUPBOARD]


def nameless_home(days=7):
    """Two overlapping sensors in each of four rooms round a corridor, with a daily outing and a nightly trip."""
    rng, events = Random(1), []

    def visit(time, sensors, triggers):
        for sensor in [CORRIDOR, *rng.choices(sensors, k=triggers)]:
            time += rng.uniform(4, 7)
            events.append(Event(time, sensor, ON))
        return time + 20

    for midnight in range(0, days * 24 * HOUR, 24 * HOUR):
        visit(visit(midnight + 3 * HOUR, BATH, 20), BED, 10)
        for hour in range(8, 23):
            time = visit(midnight + hour * HOUR, [*STOVE, *STOVE, FRIDGE, CUPBOARD], 20)
            if hour == 14:
                visit(time, [DOOR], 1)
                events.append(Event(time + 3000, DOOR, ON))
            else:
                time = visit(visit(time, BATH, 6), SOFA, 20)
                events += [Event(time + 240 * step, SOFA[0], ON) for step in range(1, 10)]
        visit(midnight + 23 * HOUR, BED, 10)
    return events


def rooms(plan):
    return {room: {name for name, sensor in plan.sensors.items() if sensor.room == room} for room in plan.rooms}


def gap_share(plan, events):
    near = plan.adjacency()
    fired = [event.sensor for event in events if event.state == ON and event.sensor in near]
    moves = [b in near[a] for a, b in pairwise(fired) if a != b]
    return moves.count(False) / len(moves)


def test_names_alone_give_rooms_doors_and_full_adjacency():
    plan = infer_floorplan([], Floorplan(sensors=["kitchen", "fridge-door", "front-door", "bedroom", "bed"]))
    assert rooms(plan) == {
        "kitchen": {"kitchen", "fridge-door"},
        "front door": {"front-door"},
        "bedroom": {"bedroom", "bed"},
    }
    assert plan.outer_doors == ("front-door",)
    assert plan.timezone == "UTC"
    assert all(len(others) == 4 for others in plan.adjacency().values())


def test_behaviour_alone_gives_rooms_their_kinds_and_the_outer_door():
    plan = infer_floorplan(nameless_home(), contacts=CONTACTS)
    by_kind = {plan.rooms[room].kind: names for room, names in rooms(plan).items()}
    assert by_kind["bedroom"] == set(BED)
    assert by_kind["bathroom"] == set(BATH)
    assert by_kind["living"] == set(SOFA)
    assert by_kind["kitchen"] == {*STOVE, FRIDGE, CUPBOARD}
    assert plan.outer_doors == (DOOR,)
    assert [plan.sensors[name].kind for name in CONTACTS] == ["door", "contact", "contact"]
    assert plan.adjacency()[CORRIDOR] & set(BED)
    assert SOFA[0] not in plan.adjacency()[BED[0]]


def test_one_sensor_a_room_is_never_grouped():
    rng = Random(2)
    events = [Event(40.0 * step, rng.choice("abcd") if step % 2 else "e", ON) for step in range(3000)]
    assert len(infer_floorplan(events).rooms) == 5


def test_what_the_user_says_is_kept_even_against_the_log():
    given = Floorplan.model_validate(
        {
            "timezone": "Asia/Tokyo",
            "rooms": {"Den": {"kind": "office", "max_stay_minutes": 45}},
            "sensors": {"s1": {"room": "Den", "kind": "presence", "neighbours": ["s5"]}, "s5": {}, DOOR: {}},
            "outer_doors": [],
        }
    )
    plan = infer_floorplan(nameless_home(), given, timezone="Europe/Paris", contacts=CONTACTS)
    assert list(plan.sensors) == list(given.sensors)
    assert (plan.timezone, plan.outer_doors) == ("Asia/Tokyo", ())
    assert plan.sensors["s1"] == given.sensors["s1"]
    assert plan.rooms["Den"] == given.rooms["Den"]


def test_a_chain_of_neighbours_given_from_one_side_gains_no_shortcuts():
    given = Floorplan(sensors={"a": {}, "b": {"neighbours": ["a", "c"]}, "c": {}})
    assert infer_floorplan([], given).adjacency() == given.adjacency()


def test_what_a_sensor_reports_settles_its_kind():
    events = [Event(0.0, "hall", "21.5")]
    for time in range(0, 20 * 2 * HOUR, 2 * HOUR):
        events += [Event(time, "lounge", ON), Event(time, "BedroomADoor", ON), Event(time + 1, "BedroomADoor", OFF)]
        events.append(Event(time + HOUR, "lounge", OFF))
    kinds = {name: sensor.kind for name, sensor in infer_floorplan(events).sensors.items()}
    assert kinds == {"hall": "other", "lounge": "presence", "BedroomADoor": "motion"}


@pytest.mark.parametrize(
    ("names", "timezone", "cause"),
    [
        ([], None, "no sensors"),
        (range(MAX_SENSORS + 1), None, "at most 500"),
        (["hall"], "Mars/Olympus", "unknown time zone"),
        (["x" * 200], None, "at most 120"),
    ],
)
def test_an_impossible_site_is_refused(names, timezone, cause):
    with pytest.raises(InputError, match=cause):
        infer_floorplan([Event(0.0, str(name), ON) for name in names], timezone=timezone)


NAMES = st.sampled_from(
    ["kitchen", "bed", "front door", "D001", "M001", "M002", "M003", "M004", "entrance", "_", "é 1"]
)


@given(st.lists(st.tuples(st.sampled_from([0, 1, 5, 2000]), NAMES, st.sampled_from([ON, ON, OFF, "7"])), min_size=1))
def test_any_log_gives_a_whole_valid_floorplan_that_inferring_again_leaves_alone(steps):
    events, time = [], 0.0
    for wait, name, state in steps * 30:
        time += wait
        events.append(Event(time, name, state))
    plan = infer_floorplan(events)
    assert Floorplan.model_validate(plan.model_dump()) == plan
    assert all(sensor.kind and plan.rooms[sensor.room].kind for sensor in plan.sensors.values())
    assert infer_floorplan(events, plan) == plan
    assert infer_floorplan([], plan) == plan


@pytest.mark.realdata
@pytest.mark.parametrize("days", [10, 21])
def test_the_real_flat_comes_out_as_its_drawing_shows(real_data, days):
    log = read_log(real_data / "casas-flat")
    history = [event for event in log.events if event.time < log.events[0].time + days * 24 * HOUR]
    plan = infer_floorplan(history, contacts=log.contacts)
    assert plan.outer_doors == ("D031",)
    assert rooms(plan)["bathroom"] == {"M004", "M005", "M016", "D032"}
    assert rooms(plan)["bedroom"] == {"M012", "M019", "M020"}
    assert rooms(plan)["living room"] == {"M009", "M010", "M011", "M017", "M018"}
    assert rooms(plan)["kitchen"] >= {"M001", "M002", "M003", "M015", "D028"}
    assert 0.02 <= gap_share(plan, history) <= 0.05
    if days == 21:  # M016 hardly worked in the first ten days, so from those alone 5.3% of later moves are gaps.
        assert 0.02 <= gap_share(plan, log.events[len(history) :]) <= 0.05


@pytest.mark.realdata
def test_homes_with_slow_sensors_get_both_outer_doors_and_few_gaps(real_data):
    for file in sorted((real_data / "tihm").iterdir()):
        events = read_log(file).events
        plan = infer_floorplan(events)
        assert plan.outer_doors == ("back-door", "front-door")
        assert plan.sensors["fridge-door"].room == "kitchen"
        assert 0.01 <= gap_share(plan, events) <= 0.05
