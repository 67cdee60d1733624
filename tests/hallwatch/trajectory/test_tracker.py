from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from hallwatch.events import OFF, ON, Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Clock
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.trajectory.model import MAX_STAYS
from hallwatch.trajectory.tracker import Tracker, TrackerState

LINE = "abcdefghijklmnop"
PLAN = Floorplan(
    sensors={
        name: {"neighbours": list(LINE[at + 1 : at + 2]), "role": "functional" if name in "adp" else "regular"}
        for at, name in enumerate(LINE)
    }
    | {"warmth": {"kind": "temperature"}}
)
PATIENCE = {name: 30.0 + 7 * at for at, name in enumerate(LINE)}
STATE = TypeAdapter(TrackerState)

readings = st.lists(
    st.tuples(st.sampled_from([0, 1, 3, 3, 30, 100, 700]), st.sampled_from("abcdhiop")), min_size=10, max_size=50
).map(lambda gaps: [Event(float(sum(gap for gap, _ in gaps[: n + 1])), s, ON) for n, (_, s) in enumerate(gaps)])


def orders(sensors, every=3, patience=None):
    tracker = Tracker(PLAN, "v", patience or {})
    steps = [step for n, sensor in enumerate(sensors) for step in tracker.handle(Event(n * every, sensor, ON))]
    return [step.order for step in steps if step.order]


def trajectories(moves):
    chains = {}
    for move in moves:
        chains[move.seq] = chains.pop(move.previous, move.sensor) + move.to
    return sorted(chains.values())


def test_a_stay_lasts_from_the_first_trigger_until_the_person_shows_up_elsewhere():
    tracker = Tracker(PLAN, "v", {})
    events = [Event(0, "a", ON), Event(2, "b", OFF), Event(5, "a", ON), Event(6, "warmth", ON), Event(9, "b", ON)]
    steps = [step for event in events for step in tracker.handle(event)]
    assert [step.seq for step in steps] == [1, 2, 3, 4, 5]
    assert [step.order[2:6] for step in steps if step.order] == [("a", 0, 9, "b")]


def test_a_functional_sensor_ends_one_trajectory_and_starts_the_next():
    assert [(o.sensor, o.previous, o.origin, o.started, o.closes) for o in orders("abcdef")] == [
        ("a", 0, 2, 0, False),
        ("b", 2, 2, 0, False),
        ("c", 3, 2, 0, False),
        ("d", 4, 2, 0, True),
        ("e", 5, 5, 9, False),
    ]


def test_a_trajectory_that_meets_no_functional_sensor_is_cut():
    assert [n for n, order in enumerate(orders("gh" * MAX_STAYS), 1) if order.closes] == [MAX_STAYS, 2 * MAX_STAYS - 1]


def test_a_skipped_sensor_or_one_stray_trigger_continues_the_trajectory():
    moves = orders("efhipij")
    assert trajectories(moves) == ["efhipij"]
    assert [move.gap for move in moves] == [False, True, False, True, True, False]


def test_two_people_walking_in_different_parts_get_separate_trajectories():
    moves = orders("apap" + "bocndmel", every=1.5)
    assert [trajectory[-5:] for trajectory in trajectories(moves)] == ["abcde", "ponml"]


def test_two_people_who_only_stir_every_few_minutes_are_kept_apart():
    assert len(orders("ap" * 20, every=200)) == 2


def test_somebody_who_walks_in_on_another_keeps_their_own_trajectory():
    moves = orders("dpdp" + "ppponmlkjihgfed")
    assert trajectories(moves)[-1].endswith("gfed")


def test_a_track_that_falls_silent_while_another_moves_expires_with_no_tick():
    ticks = [order.sensor for order in orders("apap" + "a" * 60, patience={"p": 100}) if not order.to]
    assert ticks == []


def test_a_second_person_who_keeps_stirring_can_overstay():
    ticks = [order.sensor for order in orders("apap" + "paaaa" * 12, patience={"p": 100}) if not order.to]
    assert ticks == ["p"]


def test_a_stay_gets_one_tick_at_its_deadline():
    tick, move = orders("aaab", every=20, patience={"a": 30})
    assert (tick.to, tick.time, tick.overdue, move.overdue) == ("", 30, False, True)


def test_a_reading_from_the_past_counts_as_now():
    tracker = Tracker(PLAN, "v", {})
    tracker.handle(Event(50, "a", ON))
    assert [(step.time, step.order.time) for step in tracker.handle(Event(10, "b", ON))] == [(50, 50)]


def test_a_new_model_starts_trajectories_afresh():
    tracker = Tracker(PLAN, "v", {})
    tracker.handle(Event(0, "a", ON))
    tracker.adopt(PLAN, "w", {})
    first, second = tracker.handle(Event(1, "b", ON)) + tracker.handle(Event(2, "c", ON))
    assert (first.order, second.order.version, second.order.previous, second.seq) == (None, "w", 0, 3)


@given(readings, st.integers(1, 9))
def test_steps_depend_neither_on_how_often_the_clock_advances_nor_on_restarts(events, parts):
    straight, restarted = Tracker(PLAN, "v", PATIENCE), Tracker(PLAN, "v", PATIENCE)
    expected = [step for event in events for step in straight.handle(event)] + straight.note(1e6, Clock())
    steps, now = [], 0
    for event in events:
        for part in range(parts):
            steps += restarted.advance(now + (event.time - now) * part / parts)
        restarted = Tracker(PLAN, "v", PATIENCE, STATE.validate_json(STATE.dump_json(restarted.state)))
        steps += restarted.handle(event)
        now = event.time
    assert steps + restarted.note(1e6, Clock()) == expected
    assert [step.seq for step in expected] == list(range(1, len(expected) + 1))
    assert [step.time for step in expected] == sorted(step.time for step in expected)


def test_six_people_in_an_office_are_followed_with_few_jumps():
    plan = example_floorplan("office")
    tracker = Tracker(plan, "", {})
    moves = [step.order for event in simulate(plan, days=2, seed=0) for step in tracker.handle(event) if step.order]
    assert sum(move.gap for move in moves) < 0.1 * len(moves)
