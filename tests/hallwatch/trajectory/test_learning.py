import os
import subprocess
import sys
from functools import cache
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from hallwatch.events import ON, Event
from hallwatch.floorplan.inference import infer_floorplan
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.reading import read_log
from hallwatch.messages.controls import Clock
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.model import Table, TrajectoryModel, TrajectorySettings
from hallwatch.trajectory.patterns import MAX_LEARNED_ROWS, Pattern, compress_patterns, find_asides, mine_patterns
from hallwatch.trajectory.walk import walk
from tests.hallwatch.trajectory.routes import DEFAULTS, plain_unsimilarity, route, routes, tables_of, verdicts_on

LINE = "abcdefghij"
CORRIDOR = Floorplan(sensors={name: {"neighbours": list(LINE[at + 1 : at + 2])} for at, name in enumerate(LINE)})


def laps(count, **seconds):
    """Up and down the corridor at 3 s a sensor, with a rest at each end."""
    events, now = [], 0.0
    for name in (LINE + LINE[-2:0:-1]) * count + "ab":
        events.append(Event(now, name, ON))
        now += seconds.get(name, 600 if name in "aj" else 3)
    return events


@cache
def corridor():
    return learn_trajectories(laps(20), CORRIDOR, DEFAULTS)


def decisions(events, plan, model, **options):
    return [verdict for _, verdict in walk(events, plan, model, **options) if verdict and verdict.decides]


def test_a_pattern_needs_lambda_activities_that_end_there():
    activities = [route(text) for text in ("a b c", "a b:25 c", "a b:28 c", "a b:26", "a b:60 c")]
    assert mine_patterns(activities, DEFAULTS) == [Pattern(route("a b:25 c"), 3)]
    assert len(mine_patterns(activities, TrajectorySettings(min_support=1))) == 3


def test_compression_keeps_the_pattern_that_stands_for_most():
    patterns = [Pattern(route(text), 2) for text in ("a b:60 c d e", "a b c d e", "a b c:60 d e", "e d")]
    kept = compress_patterns(patterns, find_asides(Floorplan(sensors=list("abcde"))), DEFAULTS)
    assert kept == [Pattern(route("a b c d e"), 6), Pattern(route("e d"), 2)]


def test_compression_never_drops_a_pattern_for_a_rarer_one():
    patterns = [Pattern(route("a b:60 c d e"), 9), Pattern(route("a b c:60 d e"), 9), Pattern(route("a b c d e"), 2)]
    kept = compress_patterns(patterns, find_asides(Floorplan(sensors=list("abcde"))), DEFAULTS)
    assert {pattern.route for pattern in kept} == {pattern.route for pattern in patterns[:2]}


@pytest.mark.parametrize("name", ["flat", "office"])
def test_a_learned_sites_patterns_are_within_its_pace_and_overstay_limits(name):
    _, model = learn_trajectories(simulate(example_floorplan(name), days=10, seed=0), example_floorplan(name), DEFAULTS)
    patterns = [row.route for table in model.tables.values() for row in table.rows if len(row.route) == row.length]
    assert len(patterns) == model.kept > 10
    assert not any(verdict.abnormal for pattern in patterns for verdict in verdicts_on(pattern, model.tables))
    assert all(stay.seconds < model.patience().get(stay.sensor, 1e9) for pattern in patterns for stay in pattern)


@given(
    routes(most=8),
    st.lists(st.tuples(st.integers(0, 8), st.integers(0, 1), routes(most=2)), min_size=1, max_size=12),
    st.sampled_from([0.1, 0.24, 0.4, 0.6]),
    st.booleans(),
)
def test_every_mined_pattern_passes_end_to_end_after_compression(base, edits, gamma, literal):
    chosen = TrajectorySettings(variation_threshold=gamma, literal=literal, min_support=1)
    activities = [base[:at] + extra + base[at + cut :] + route("z") for at, cut, extra in edits]
    mined = mine_patterns(activities, chosen)
    kept = compress_patterns(mined, find_asides(Floorplan(sensors=list("abcdez"))), chosen)
    tables = tables_of(kept, "abcdez", chosen)
    assert sum(pattern.support for pattern in kept) == len(activities)
    for pattern in mined:
        assert min(plain_unsimilarity(pattern.route, other.route, 0.5) for other in kept) <= gamma
        assert not any(verdict.abnormal for verdict in verdicts_on(pattern.route, tables))


def test_tables_stop_growing_and_keep_the_most_frequent_patterns_whole():
    texts = [" ".join(("a", *middle, "z")) for middle in product("bcdefgh", repeat=4)]
    tables = tables_of(texts, "abcdefghz", TrajectorySettings(literal=True))
    assert MAX_LEARNED_ROWS - 10 < len(tables["z"].rows) <= MAX_LEARNED_ROWS < len(texts)
    assert not verdicts_on(route(texts[0]), tables)[-1].abnormal


def test_places_where_people_rest_become_functional():
    plan, model = corridor()
    assert [name for name, sensor in plan.sensors.items() if sensor.role == "functional"] == ["a", "j"]
    assert [(verdict.step, verdict.abnormal) for verdict in decisions(laps(1), plan, model)] == [(10, False)] * 2


def test_a_role_or_rule_in_the_floorplan_is_kept():
    chosen = CORRIDOR.sensors["e"].model_copy(update={"role": "functional", "duration_rule": (1, 2, 50, 90)})
    given = CORRIDOR.model_copy(update={"sensors": CORRIDOR.sensors | {"e": chosen}})
    plan, model = learn_trajectories(laps(20), given, DEFAULTS)
    assert (plan.sensors["e"], model.tables["e"].rule, model.patience()["e"]) == (chosen, (1, 2, 50, 90), 90)


def test_an_overstay_is_raised_on_the_clock_with_the_person_still_there():
    plan, model = corridor()
    events = [*laps(1)[:4], Event(610, "stray", ON), Event(9999, "e", ON)]
    *_, (_, verdict), (last, _) = walk(events, plan, model, until=5000)
    assert (verdict.overstay, verdict.sensor, verdict.time) == (True, "d", 606 + model.patience()["d"])
    assert (last.time, last.control) == (5000, Clock())


@pytest.mark.parametrize(("seconds", "abnormal"), [(0.8, True), (2.2, False), (4.5, False), (5.8, True)])
def test_one_step_far_off_pace_is_flagged_though_equation_2_passes_it(seconds, abnormal):
    verdict = decisions(laps(1, e=seconds), *corridor())[0]
    assert (verdict.abnormal, verdict.overstay) == (abnormal, False)
    assert verdict.score <= DEFAULTS.variation_threshold


def test_with_no_history_every_blank_is_filled_and_nothing_is_abnormal():
    plan, model = learn_trajectories([], example_floorplan("flat"), DEFAULTS)
    assert all(sensor.role and sensor.duration_rule for sensor in plan.sensors.values())
    assert (model.tables.keys(), model.patience()) == (plan.sensors.keys(), {})
    assert {v.abnormal for v in decisions(simulate(plan, days=4, seed=0, incidents=True), plan, model)} == {False}


def test_a_model_survives_json():
    plan, model = corridor()
    assert TrajectoryModel.model_validate_json(model.model_dump_json()) == model
    assert Floorplan.model_validate_json(plan.model_dump_json()) == plan


@pytest.mark.parametrize(
    "fields",
    [
        '"rule": [4, 3, 2, 1]',
        '"overstay_seconds": 0',
        '"rows": [[[], 2, 2]]',
        '"rows": [[[["a", NaN, [0,1,0]]], 2, 2]]',
    ],
)
def test_a_broken_table_is_refused(fields):
    with pytest.raises(ValidationError):
        Table.model_validate_json(f'{{"sensor": "a", {fields}}}')


def test_the_model_does_not_depend_on_the_hash_seed():
    script = (
        "from tests.hallwatch.trajectory.test_learning import *; plan = example_floorplan('office');"
        "print(learn_trajectories(simulate(plan, days=3, seed=0), plan, DEFAULTS)[1].model_dump_json())"
    )
    one, other = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert one == other


@pytest.mark.realdata
def test_most_of_a_real_homes_activities_pass(real_data):
    log = read_log(real_data / "casas-flat")
    training, rest = log.events[:60_000], log.events[60_000:]
    verdicts = decisions(rest, *learn_trajectories(training, infer_floorplan(training), DEFAULTS))
    assert 0 < sum(verdict.abnormal for verdict in verdicts) < 0.15 * len(verdicts)
