import doctest
import random
from collections import Counter
from itertools import combinations, product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prefixspan import PrefixSpan

from hallwatch.routines import mining
from hallwatch.routines.mining import Bounds, mine_patterns
from hallwatch.routines.preprocessing import Moment, flatten

X = [Moment(("e", "h"), 0.6), Moment(("e", "f"), 0.3), Moment(("f", "g"), 0.7)]
Y = [Moment(("e", "h"), 0.4), Moment(("e", "f"), 0.2)]
Z = [Moment(("e",), 1.0), Moment(("e", "f"), 0.5), Moment(("f", "g"), 0.3)]
E_THEN_F = (("e",), ("f",))


def worlds(sequence):
    for real in product([False, True], repeat=len(sequence)):
        chance = prod(m.confidence if r else 1 - m.confidence for m, r in zip(sequence, real, strict=True))
        yield tuple(m.items for m, r in zip(sequence, real, strict=True) if r), chance


def patterns_in(world):
    subsets = [[part for size in range(len(items) + 1) for part in combinations(items, size)] for items in world]
    return {tuple(filter(None, choice)) for choice in product(*subsets)} - {()}


def by_possible_worlds(database):
    supports = Counter()
    for sequence in database:
        for world, chance in worlds(sequence):
            supports.update(dict.fromkeys(patterns_in(world), chance))
    return supports


def support(database):
    return dict(mine_patterns(database, 0.01).patterns)[E_THEN_F]


def dense(confidence=1.0):
    draw = random.Random(1)
    return [[Moment((draw.choice("abcdef"),), confidence) for _ in range(200)] for _ in range(30)]


def test_the_papers_sources_support_e_then_f_as_worked():
    assert [support([source]) for source in (X, Y, Z)] == pytest.approx([0.558, 0.08, 0.65])
    assert support([X, Y, Z]) == pytest.approx(1.288)


def test_the_oracle_gives_the_papers_table_3():
    table = {(): 0.48, (("e", "h"),): 0.32, (("e", "f"),): 0.12, (("e", "h"), ("e", "f")): 0.08}
    assert dict(worlds(Y)) == pytest.approx(table)


def test_the_mined_supports_give_the_papers_table_6():
    sources = Counter()
    for world, chance in worlds([Moment(("source",), support([source])) for source in (X, Y, Z)]):
        sources[len(world)] += chance
    assert [sources[count] for count in range(4)] == pytest.approx([0.142, 0.456, 0.372, 0.029], abs=0.001)


def test_the_docstrings_example_runs():
    assert tuple(doctest.testmod(mining)) == (0, 3)


itemsets = st.sets(st.sampled_from("abc"), min_size=1).map(sorted).map(tuple)
uncertain = st.builds(Moment, itemsets, st.sampled_from([0.0, 0.125, 0.5, 0.75, 1.0]))


@settings(max_examples=200)
@given(st.lists(st.lists(uncertain, max_size=5), max_size=4), st.sampled_from([1 / 64, 0.25, 0.5, 1.0]))
def test_mining_equals_the_possible_worlds_definition(database, share):
    expected = {p: s for p, s in by_possible_worlds(database).items() if s >= share * len(database)}
    found = mine_patterns(database, share)
    assert len(found.patterns) == len(expected)
    assert dict(found.patterns) == pytest.approx(expected)
    assert not found.bounds_hit


@given(st.lists(st.lists(st.sampled_from("abcd"), max_size=9), min_size=1, max_size=8), st.data())
def test_certain_events_give_the_patterns_of_prefixspan(database, data):
    least = data.draw(st.integers(1, len(database)))
    found = mine_patterns([[Moment((item,)) for item in row] for row in database], least / len(database))
    assert {flatten(p): s for p, s in found.patterns} == {tuple(p): s for s, p in PrefixSpan(database).frequent(least)}


@pytest.mark.parametrize("confidence", [1.0, 0.7])
@pytest.mark.parametrize(
    ("bounds", "hit"),
    [
        (Bounds(length=3), {"length"}),
        (Bounds(length=10, patterns=21), {"length", "patterns"}),
        (Bounds(length=10, work=60_000), {"length", "work"}),
    ],
)
def test_a_dense_log_is_cut_short_and_says_by_which_bound(bounds, hit, confidence):
    found = mine_patterns(dense(confidence), 0.5, bounds)
    assert found.bounds_hit == hit
    assert max(len(pattern) for pattern, _ in found.patterns) == bounds.length
    assert len(found.patterns) < 1300


def test_a_bound_keeps_the_best_supported_patterns_with_their_true_supports():
    database = [row[:12] for row in dense(0.8)]
    whole = dict(mine_patterns(database, 0.1).patterns)
    pairs = {p: s for p, s in mine_patterns(database, 0.1, Bounds(patterns=8)).patterns if len(p) == 2}
    best = sorted((p for p in whole if len(p) == 2), key=whole.get)[-8:]
    assert pairs == pytest.approx({p: whole[p] for p in best})


def test_an_event_of_many_items_does_not_explode():
    found = mine_patterns([[Moment(tuple(f"s{n}" for n in range(60)))]] * 3, 1.0, Bounds(patterns=100))
    assert (len(found.patterns), found.bounds_hit) == (100, {"patterns"})


@pytest.mark.parametrize(("confidence", "share"), [(1.5, 0.5), (float("nan"), 0.5), (1.0, 0.0)])
def test_impossible_chances_are_refused(confidence, share):
    with pytest.raises(ValueError, match=r"chance|share"):
        mine_patterns([[Moment(("a",), confidence)]], share)
