import pytest

from benchmarks import faults

pytestmark = pytest.mark.faults


def test_one_of_each_fault_loses_and_doubles_nothing():
    injected, checks = faults.run(11, seed=1)
    assert len(injected) == 11
    assert [name for name, (expected, same) in checks.items() if not (expected and same)] == []


def test_a_fall_at_a_live_site_rings_through_one_fault_after_another():
    injected, checks = faults.run_live(seed=1)
    assert len(injected) >= 10
    assert [name for name, (_, same) in checks.items() if not same] == []
