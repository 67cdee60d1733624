import pytest

from hallwatch.evaluation.waits import Setting, gather_waits, recommend
from tests.hallwatch.evaluation.test_long_lie import delays


def tried(*typical):
    pairs = zip((0.3, 1, 3, 10), typical, strict=False)
    return {dial: Setting(setting=dial, false_per_week=0.9 * dial, typical_minutes=minutes) for dial, minutes in pairs}


def test_more_false_alerts_are_advised_with_their_price_when_they_buy_a_clearly_shorter_wait():
    assert recommend(tried(300, 240, 120, 100)) == (
        3,
        "Set alerts a week to 3. That clearly shortens the typical wait, from 4 h to 2 h, "
        "with 2.7 false alerts a week against 0.9.",
    )


@pytest.mark.parametrize("typical", [(240, 240, 200, 10), (70, 60, 40, 10), (100, 100, 120, 120)])
def test_one_a_week_is_advised_when_more_buy_little_or_cost_over_one_a_day(typical):
    setting, advice = recommend(tried(*typical))
    assert setting == 1
    assert "Allowing 3 buys no clearly shorter wait" in advice


def test_the_headline_does_not_hide_those_who_were_never_reported():
    waits = gather_waits(delays("stirring", 10, None, None), [], list(tried(100).values()))
    assert waits.headline.endswith("In 2 of 3 tries, none came within 24 hours.")
    assert (waits.cases[0].median_minutes, waits.cases[0].unreported) == (None, 2)
