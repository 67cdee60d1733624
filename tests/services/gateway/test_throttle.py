from contextlib import suppress

import pytest
from fastapi import HTTPException
from hypothesis import given
from hypothesis import strategies as st

from services.gateway.throttle import Throttle


@given(st.lists(st.integers(0, 25), min_size=1, max_size=80))
def test_no_run_of_attempts_gets_more_than_the_burst_and_the_rate(gaps):
    now, allowed = 0, []
    throttle = Throttle(3, 10, "tries", lambda: now)
    for gap in gaps:
        now += gap
        with suppress(HTTPException):
            throttle.take("key")
            allowed.append(now)
    assert len(allowed) >= min(3, len(gaps))
    for first, start in enumerate(allowed):
        assert all(count <= 3 + (end - start) / 10 for count, end in enumerate(allowed[first:], 1))


def test_waiting_as_long_as_it_says_is_enough_and_other_keys_are_free():
    now = 0
    throttle = Throttle(1, 60, "tries", lambda: now)
    throttle.take("key")
    throttle.take("other")
    with pytest.raises(HTTPException, match="try again in 60 s"):
        throttle.take("key")
    now = 60
    throttle.take("key")
