from math import inf

import pytest

from benchmarks.conditions import plant_under
from benchmarks.long_lie import run_long_lie
from hallwatch.engine import detect
from hallwatch.evaluation.long_lie import Delay, minutes_within, typical_minutes
from hallwatch.evaluation.split import through
from hallwatch.units import DAY
from tests.hallwatch.evaluation.homes import flat, flat_model


def delays(case, *minutes):
    return [Delay(case=case, start=0, sensor="", room="", minutes=one, kind=None, severity=None) for one in minutes]


@pytest.mark.parametrize("slow", [False, True])
def test_branching_gives_the_delays_of_detect_on_the_whole_planted_log(slow):
    model = flat_model(slow)
    split, lies = planted = plant_under(*flat(slow), cat=slow)
    result = run_long_lie(model, planted)
    assert result.alerts == detect(split.test, model)
    assert sum(delay.minutes is not None for delay in result.delays) > len(lies) / 2
    for lie, delay in list(zip(lies, result.delays, strict=True))[: None if slow else 7]:
        alerts = detect([*split.test[: through(split.test, lie.start)], *lie.events], model, until=lie.start + DAY)
        waits = [(alert.time.timestamp() - lie.start) / 60 for alert in alerts if alert.category != "system"]
        assert delay.minutes == next((minutes for minutes in waits if minutes > 0), None)


def test_the_typical_delay_weighs_cases_alike_and_holds_each_between_5_minutes_and_a_day():
    assert typical_minutes([*delays("day", 10, 10, 10), *delays("night", 1000)]) == pytest.approx(100)
    assert typical_minutes(delays("day", 1, None)) == pytest.approx((5 * 1440) ** 0.5)


def test_a_percentile_counts_the_lies_that_were_never_reported():
    assert minutes_within(delays("day", *range(1, 10), None), 0.9) == 9
    assert minutes_within(delays("day", *range(1, 9), None, None), 0.9) == inf
    assert minutes_within(delays("day", 30, 10, 20), 0.5) == 20
