from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.runtime.rate_limit import RateLimit, TooOftenError
from tests.clock import FakeClock


@given(st.lists(st.integers(0, 25), min_size=1, max_size=80))
def test_no_run_of_attempts_gets_more_than_the_burst_and_the_rate(gaps):
    clock, allowed = FakeClock(), []
    limit = RateLimit(clock, 3, 10, "tries")
    for gap in gaps:
        clock.advance(gap)
        with suppress(TooOftenError):
            limit.take("key")
            allowed.append(clock.elapsed())
    assert len(allowed) >= min(3, len(gaps))
    for first, start in enumerate(allowed):
        assert all(count <= 3 + (end - start) / 10 for count, end in enumerate(allowed[first:], 1))


def test_waiting_as_long_as_it_says_is_enough_and_other_keys_are_free():
    clock = FakeClock()
    limit = RateLimit(clock, 1, 60, "tries")
    limit.take("key")
    limit.take("other")
    with pytest.raises(TooOftenError, match="try again in 60 s"):
        limit.take("key")
    clock.advance(60)
    limit.take("key")
