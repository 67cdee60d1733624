from datetime import UTC, datetime

import pytest

from hallwatch.engine import detect
from hallwatch.errors import InputError
from hallwatch.evaluation.backtest import Backtest, backtest
from hallwatch.evaluation.incidents import KINDS
from hallwatch.evaluation.lies import CASES
from hallwatch.evaluation.report import render_report
from hallwatch.evaluation.split import split_after
from hallwatch.evaluation.summary import summarise
from hallwatch.events import Event
from hallwatch.messages.alert import Alert
from hallwatch.training import train
from tests.hallwatch.evaluation.homes import FLAT, flat_log

DAY = 86_400


@pytest.fixture(scope="module")
def result():
    return backtest(flat_log(slow=True), FLAT)


def test_ten_days_are_split_by_time_and_get_every_kind_of_incident(result):
    assert result.train_days == 5
    assert (result.test_from - result.train_from).days == 5
    assert [kind.kind for kind in result.score.kinds] == list(KINDS)
    assert all(kind.planted >= 4 for kind in result.score.kinds)
    assert result.score.kinds[0].caught > 0
    assert "rough" in result.notes[0]


def test_its_alerts_are_those_of_train_and_detect():
    log = flat_log(slow=True)
    noon = split_after(log, 6, FLAT.zone).start + DAY / 2
    last = max(event.time for event in log if event.time < noon and event.sensor == "bathroom")
    events = [event for event in log if not last < event.time < noon + DAY / 3]
    quick = backtest(events, FLAT, quick=True)
    split = split_after(events, quick.train_days, FLAT.zone)
    assert quick.alerts == detect(split.test, train(split.history, FLAT, alerts_only=True))
    assert quick.score.false_alerts >= 1
    assert quick.curve == []
    assert quick.long_lie.recommended is None
    assert 'id="curve"' not in render_report(quick)


def test_the_wait_after_a_fall_comes_first_by_room_and_hour(result):
    waits = result.long_lie
    assert result.model_dump_json().startswith('{"long_lie":{"typical_minutes":')
    assert summarise(result).startswith("Somebody who went down and stayed down would typically wait")
    html = render_report(result)
    assert html.index(waits.headline) < html.index('id="rooms"') < html.index(waits.advice) < html.index('id="caught"')
    assert [case.case for case in waits.cases] == list(CASES)
    by_room = {row.room: dict(zip(waits.hours, row.waits, strict=True)) for row in waits.rooms}
    assert by_room["kitchen"]["01–05"] is None
    assert by_room["bathroom"]["09–13"].median_minutes < by_room["bedroom"]["21–01"].median_minutes


def test_the_advice_weighs_each_setting_against_one_a_week_even_if_another_was_chosen():
    waits = backtest(flat_log(slow=True), FLAT, alerts_per_week=2, baselines=False).long_lie
    assert [one.setting for one in waits.settings] == [0.6, 1, 2, 6, 20]
    assert waits.settings[2].typical_minutes == waits.typical_minutes
    assert waits.recommended in (1, 2, 6)


def test_a_log_of_only_an_outer_door_has_no_wait_and_says_so():
    events = [Event(1.7e9 + hour * 3600.0, "front door", "ON") for hour in range(240)]
    result = backtest(events, quick=True)
    assert result.long_lie is None
    assert "the wait is unknown: morning, day" in " ".join(summarise(result).split())
    assert 'id="rooms"' not in render_report(result)


def test_the_curve_has_four_methods_at_four_settings(result):
    assert len({(score.method, score.setting) for score in result.curve}) == 16
    assert result.score in result.curve


def test_a_result_survives_json(result):
    assert Backtest.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize("days", [0.001, 1, 4.5])
def test_too_short_a_log_is_refused(days):
    log = flat_log(slow=True)
    with pytest.raises(InputError, match="too short"):
        backtest([event for event in log if event.time < log[0].time + days * DAY], FLAT)


def test_a_log_without_movement_is_refused():
    with pytest.raises(InputError, match="motion or door"):
        backtest([Event(hour * 3600.0, "thermometer", "20") for hour in range(240)])


def test_a_home_with_one_sensor_is_told_what_could_not_be_planted():
    events = [event for event in flat_log(slow=True) if event.sensor == "kitchen"]
    assert "pacing" in backtest(events, quick=True).notes[-1]


def test_report_and_summary_say_what_the_figures_are_not(result):
    for text in (render_report(result), summarise(result)):
        for words in ("planted, not real", "cannot see a fall", "no medical device", "Isolation forest"):
            assert words in " ".join(text.split())


def test_the_report_shows_names_as_text_and_fetches_nothing(result):
    name = '<img src="x">'
    time = datetime.combine(result.test_from, datetime.min.time(), UTC)
    alert = Alert(id="1", site="home", category="care", kind="overstay", severity="high", time=time, reason=name)
    waits = result.long_lie.model_copy(update={"rooms": [result.long_lie.rooms[0].model_copy(update={"room": name})]})
    html = render_report(result.model_copy(update={"alerts": [alert], "notes": [name], "long_lie": waits}))
    assert html.count("&lt;img src=&#34;x&#34;&gt;") == 4
    assert not any(part in html for part in ("<img", "<script", "<link", "http:", "https:", "url("))
