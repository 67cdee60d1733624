import pytest

from benchmarks.fault_kinds import FAULTS
from benchmarks.fault_search import UNDO, run_seed

QUICK = *range(1, 61), 412, 1788
"""The last two have a silence that runs into the day, and a snooze that waits while the clock is set back."""
FINDS = {
    "clock-steps": 51,
    "late-readings": 10,
    "last-states": 3,
    "journalled-gaps": 49,
    "leases": 85,
    "careful-retention": 91,
}
"""For each fix, a seed that fails without it. `python -m benchmarks.fault_search --undo FIX` lists such seeds."""


def test_no_quick_seed_leaves_a_fall_unreported_and_together_they_have_every_fault():
    outcomes = [run_seed(seed) for seed in QUICK]
    assert {outcome.seed: outcome.problem for outcome in outcomes if outcome.problem} == {}
    assert {fault for outcome in outcomes for fault in outcome.faults} == set(FAULTS)


def test_a_seed_gives_the_same_run_again():
    assert [run_seed(seed) for seed in (3, 4, 5)] == [run_seed(seed) for seed in (3, 4, 5)]


@pytest.mark.parametrize("fix", UNDO)
def test_undoing_a_fix_makes_the_search_fail(fix):
    assert run_seed(FINDS[fix]).problem == ""
    assert run_seed(FINDS[fix], undo=fix).problem
