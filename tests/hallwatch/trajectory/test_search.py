import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hallwatch.trajectory.model import Row, TrajectorySettings
from hallwatch.trajectory.search import MAX_REMEMBERING, RowIndex
from hallwatch.trajectory.similarity import is_detour, recount
from tests.hallwatch.trajectory.routes import DEFAULTS, plain_unsimilarity, route, routes, tables_of, verdicts_on

any_settings = st.builds(
    TrajectorySettings,
    variation_threshold=st.sampled_from([0, 0.24, 0.5]),
    duration_tolerance=st.sampled_from([0, 0.2, 0.5, 0.8, 1]),
    literal=st.booleans(),
)
any_rows = st.lists(st.builds(lambda r, ahead: Row(r, len(r) + ahead, 2), routes(), st.integers(0, 9)), max_size=20)
LONG = "a b c d e f g h i j"


def test_only_so_many_indexes_remember_answers_and_the_others_work_them_out_again():
    walked = route("a b c")
    indexes = [RowIndex([Row(walked, 3, 2)], DEFAULTS) for _ in range(MAX_REMEMBERING + 1)]
    answers = [index.match(walked) for index in indexes]
    assert indexes[-1].match(walked) is answers[-1]
    again = indexes[0].match(walked)
    assert again == answers[0] and again is not answers[0]


@settings(max_examples=150)
@given(any_rows, routes(), any_settings)
def test_the_fast_search_equals_a_plain_reading_of_the_equations(rows, walked, chosen):
    def plain(row):
        ahead = 0 if chosen.literal else row.length - len(row.route)
        return plain_unsimilarity(row.route, walked, chosen.duration_tolerance, ahead)

    score, nearest = RowIndex(rows, chosen).nearest(walked)
    assert score == min([1, *map(plain, rows)])
    assert nearest in ([row.route for row in rows if plain(row) == score] if score < 1 else [()])


@given(any_rows, st.lists(routes("abcxy", 7), max_size=5), any_settings, st.booleans())
def test_the_second_count_and_remembered_answers_equal_a_scan_of_every_row(rows, walks, chosen, finished):
    index = RowIndex(rows, chosen, finished)
    for walked in walks * 2:
        far = [row for row in rows if RowIndex([row], chosen).nearest(walked)[0] > chosen.variation_threshold]
        counted = [row for row in rows if chosen.literal or row in far or not is_detour(walked, row.route)]
        expected = RowIndex(counted, chosen).nearest(walked)[0]
        if expected > chosen.variation_threshold and not chosen.literal:
            for row in rows:
                count = recount(walked, row.route, chosen.duration_tolerance, finished)
                ahead = row.length - len(row.route)
                again = 1 if count is None else count / ((max(len(walked), len(row.route)) + ahead + row.length) / 2)
                expected = min(expected, again) if again <= chosen.variation_threshold else expected
        assert index.match(walked)[0] == expected


def test_a_membership_written_by_hand_is_compared_like_any_other():
    odd = (route("a")[0]._replace(membership=(0.33, 0.67, 0.0)),)
    index = RowIndex([Row(odd, 4, 2)], DEFAULTS)
    assert (index.nearest(route("a"))[0], index.nearest(route("a:60"))[0]) == (0, 0.25)


@pytest.mark.parametrize(
    ("walked", "abnormal"),
    [
        ("a b:40 d e f:8 x:8 g h i j", False),
        ("a b h c d e f g h i j", False),
        ("a b:40 d e f:40 h i j", False),
        ("a b x y z f g h i j", True),
        ("a b:60 c:60 d:60 e f g h i j", True),
        ("a b c d e", True),
    ],
)
def test_slips_count_once_but_detours_slow_stretches_and_early_ends_are_flagged(walked, abnormal):
    assert verdicts_on(route(walked), tables_of([LONG], "abcdefghijxyz"))[-1].abnormal == abnormal


def test_a_detour_is_decided_at_its_third_sensor_and_not_at_the_end():
    verdicts = verdicts_on(route("a b x y z f g h i j"), tables_of([LONG], "abcdefghijxyz"))
    assert [verdict.step for verdict in verdicts if verdict.decides] == [5]


def test_three_stays_off_a_long_route_are_a_detour_though_within_gamma():
    usual, walked = LONG + " k l m n", "a b x y z f g h i j k l m n"
    assert plain_unsimilarity(route(usual), route(walked), 0.5) < DEFAULTS.variation_threshold
    verdicts = verdicts_on(route(walked), tables_of([usual], "abcdefghijklmnxyz"))
    assert [(verdict.step, verdict.abnormal) for verdict in verdicts if verdict.decides] == [(5, True)]
