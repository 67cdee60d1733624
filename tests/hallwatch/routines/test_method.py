import doctest

import pytest

from benchmarks.episode_classifier import EpisodeClassifier, Example, PatternMatcher
from hallwatch.events import OFF, ON, Event
from hallwatch.routines import recognition, timing
from hallwatch.routines.preprocessing import Change, Moment, changes, flatten, moments, noise_levels
from hallwatch.routines.recognition import similarity
from hallwatch.routines.timing import cluster_by_timing, timings


def test_the_papers_washing_dishes_becomes_numbered_changes():
    uses = [("70", 31, 92), ("132", 52, 79), ("132", 82, 86), ("70", 99, 555)]
    events = sorted(e for sensor, on, off in uses for e in (Event(on, sensor, ON), Event(off, sensor, OFF)))
    assert " ".join(flatten(moment.items for moment in moments(changes(events, {}), {}))) == (
        "70:ON:1 132:ON:1 132:OFF:1 132:ON:2 132:OFF:2 70:OFF:1 70:ON:2 70:OFF:2"
    )


def test_small_numeric_changes_are_noise():
    events = [Event(at, "tap", value) for at, value in enumerate(["0.1", "0.15", "3", "3.1", "2.9", "0.1", "0.12"])]
    assert changes(events, noise_levels(events)) == [Change(2, "tap", ON, 1), Change(5, "tap", OFF, 1)]


def test_changes_at_one_instant_are_one_itemset_as_sure_as_its_weakest_sensor():
    found = changes([Event(1, "b", ON), Event(1, "a", ON), Event(2, "c", ON)], {})
    assert moments(found, {"a": 0.9, "b": 0.6}) == [Moment(("a:ON:1", "b:ON:1"), 0.6), Moment(("c:ON:1",), 1)]


@pytest.mark.parametrize(("a", "b", "expected"), [("kitten", "sitting", 4 / 7), ("ab", "ab", 1), ("ab", "", 0)])
def test_similarity_is_equation_3(a, b, expected):
    assert similarity(list(a), list(b)) == pytest.approx(expected)


def test_an_episode_gets_the_class_of_its_nearest_pattern():
    matcher = PatternMatcher({"none": [], "wash": [["tap", "soap"]], "tea": [["cup"], ["tap", "kettle", "cup"]]})
    assert matcher.recognise(["tap", "kettle", "fridge", "cup"]) == "tea"


def test_evenly_spread_lengths_are_one_form_and_three_clumps_are_three():
    assert len(cluster_by_timing([[60 * 1.2**n] for n in range(20)])) == 1
    clumps = [[seconds + n] for seconds in (60, 300, 20_000) for n in range(4)]
    assert cluster_by_timing(clumps) == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]


def test_a_step_left_out_is_timed_at_its_usual_share():
    occurrences = [((0, 100), [Change(25, "cup", ON, 1)]), ((1000, 1400), [])]
    assert timings(["cup:ON:1"], occurrences) == [[25, 100], [100, 400]]


def test_the_classifier_tells_the_same_steps_apart_by_time_of_day():
    def meal(minute):
        return Example(minute, 600, [Change(0, "fridge", ON, 1), Change(5, "fridge", OFF, 1)])

    classifier = EpisodeClassifier([meal(m) for m in (470, 490, 1070, 1090)], ["am", "am", "pm", "pm"], {})
    assert [scores["am"] > 0.5 for scores in classifier.scores([meal(480), meal(1080)])] == [True, False]


@pytest.mark.parametrize("module", [recognition, timing])
def test_the_docstrings_examples_run(module):
    assert tuple(doctest.testmod(module)) == (0, 1)
