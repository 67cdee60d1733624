"""The worked values of the DetectingAct paper."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hallwatch.trajectory.model import MEMBERSHIPS, TrajectorySettings, fuzzify
from hallwatch.trajectory.patterns import mine_patterns
from hallwatch.trajectory.similarity import unsimilarity
from tests.hallwatch.trajectory.routes import DEFAULTS, RULE, route, tables_of, verdicts_on

SENSORS = ["10", "12", "13", "16", "18", "19", "20", "21"]


@pytest.mark.parametrize(
    ("seconds", "membership"),
    [(20, (0, 1, 0)), (11, (0.8, 0.2, 0)), (0, (1, 0, 0)), (15, (0, 1, 0)), (35, (0, 0.5, 0.5)), (40, (0, 0, 1))],
)
def test_the_papers_rule_maps_seconds_to_memberships(seconds, membership):
    assert fuzzify(seconds, RULE) == membership


@given(st.floats(0, 1e9))
def test_memberships_add_up_to_one(seconds):
    assert fuzzify(seconds, RULE) in MEMBERSHIPS
    assert sum(fuzzify(seconds, RULE)) == pytest.approx(1)


def test_one_extra_sensor_in_four_is_similar():
    assert unsimilarity(route("18 19 10 21"), route("18 16 19 10 21"), 0.5) == 1 / 4.5 < DEFAULTS.variation_threshold


def test_one_differing_duration_in_four_is_not_similar():
    assert unsimilarity(route("18 19 10 21"), route("18:5 19 10 21"), 0.5) == 0.25 > DEFAULTS.variation_threshold


def test_slim_differences_of_duration_are_the_same_activity():
    assert unsimilarity(route("18:10 19:15 10:20 21:12"), route("18:11 19:15 10:25 21:13"), 0.5) == 0


def test_a_swap_counts_at_both_places():
    assert unsimilarity(route("a b c d"), route("a c b d"), 0.5) == 2 / 4


@pytest.mark.parametrize(("eta", "patterns"), [(0.99, 2), (1, 1)])
def test_the_tree_tells_a1_from_a3_whenever_eta_is_below_one(eta, patterns):
    activities = [route("18:10 19:15 10:20 21:10"), route("18:30 19:15 10:20 21:10")] * 2
    assert len(mine_patterns(activities, TrajectorySettings(duration_tolerance=eta))) == patterns


def test_sensor_16_holds_the_rows_of_table_3():
    patterns = ["20:5 16:11 19", "18:5 13 12 16:5 19", "18 19 10 21"]
    rows = tables_of(patterns, SENSORS, TrajectorySettings(literal=True))["16"].rows
    assert [[(stay.sensor, stay.membership) for stay in row.route] for row in rows] == [
        [("20", (1, 0, 0)), ("16", (0.8, 0.2, 0))],
        [("18", (1, 0, 0)), ("13", (0, 1, 0)), ("12", (0, 1, 0)), ("16", (1, 0, 0))],
    ]


def test_the_papers_similar_route_passes_from_end_to_end():
    verdicts = verdicts_on(route("18 16 19 10 21"), tables_of(["18 19 10 21"], SENSORS))
    assert [verdict.score for verdict in verdicts] == [0, *[1 / 4.5] * 4]
    assert not any(verdict.abnormal for verdict in verdicts)


def test_the_literal_rule_flags_the_papers_similar_route():
    tables = tables_of(["18 19 10 21"], SENSORS, TrajectorySettings(literal=True))
    verdicts = verdicts_on(route("18 16 19 10 21"), tables)
    assert verdicts[2].score == 1 / 2.5
    assert [verdict.decides for verdict in verdicts] == [False, True, False, False, False]


@pytest.mark.parametrize("walked", ["18:5 19 10 21", "18 19:60 10 21", "18 19 10:60 21", "18 19 10 21:60"])
def test_the_agents_flag_one_differing_duration_in_four(walked):
    (decided,) = (v for v in verdicts_on(route(walked), tables_of(["18 19 10 21"], SENSORS)) if v.decides)
    assert (decided.abnormal, decided.score, decided.nearest[0].sensor) == (True, 0.25, "18")
