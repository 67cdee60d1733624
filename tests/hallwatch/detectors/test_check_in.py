"""Check-ins, in the simulated flat."""

from functools import cache
from itertools import combinations
from random import Random

import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.events import ON, Event
from hallwatch.messages.controls import Answer, Clock, Downtime, Drill, Mode
from hallwatch.refitting import refit
from tests.hallwatch.detectors.homes import (
    DAY,
    FLAT,
    HOUR,
    MINUTE,
    NOON,
    at,
    feed,
    fidget,
    go_out,
    life,
    opened,
    steps,
    trained,
    walk,
)

ROOMS = "living_room", "kitchen", "bathroom", "bedroom"
SITS = walk(NOON - 10, "kitchen", "hall", "living_room")


@cache
def model(per_day=1):
    plan = FLAT.model_dump()
    plan["sensors"]["ok"] = {"kind": "ok_button"}
    plan["check_in"] = per_day and {"per_day": per_day}
    return refit(trained(), type(FLAT).model_validate(plan))


def run(*parts, until, per_day=1):
    monitor = Monitor(model(per_day), "home")
    alerts = [alert for alert in feed(monitor, *parts, until=until) if not alert.revision and alert.category == "care"]
    return monitor.questions, alerts


def when(message):
    return message.time.timestamp()


def told(questions):
    return [question.step for question in questions]


@cache
def asked():
    return when(run(SITS, until=NOON + 6 * HOUR)[0][0])


def restless_days(seed, days):
    """Far more long silences and stays than the flat has learned of."""
    rng, time, events = Random(seed), NOON, []
    while time < NOON + days * DAY:
        room, rest = rng.choice(ROOMS), rng.expovariate(1 / HOUR) + MINUTE
        events += walk(time, "entrance", "hall", room) + (fidget(time + 30, room, rest, 600) * (rng.random() < 0.3))
        time += rest + MINUTE
    return events


def test_two_questions_go_unanswered_and_the_alert_says_so_before_it_would_have_come():
    questions, [alert] = run(SITS, until=NOON + 6 * HOUR)
    assert told(questions) == ["asked", "asked_again", "unanswered"]
    assert [round((when(step) - asked()) / MINUTE) for step in (*questions, alert)] == [0, 3, 6, 6]
    assert alert.reason.endswith("Two questions went unanswered.")
    assert (alert.kind, alert.evidence["unanswered"], questions[0].room) == ("no_movement", 2, "living room")
    assert when(alert) < when(run(SITS, until=NOON + 12 * HOUR, per_day=None)[1][0]) - 10 * MINUTE


@pytest.mark.parametrize("after", [20, 200, 350])
@pytest.mark.parametrize("how", ["button", "control", "walk"])
def test_the_button_or_a_walk_answers_at_once(how, after):
    time = asked() + after
    answer = {"button": [Event(time, "ok", ON)], "control": (time, Answer()), "walk": walk(time, "living_room", "hall")}
    questions, alerts = run(SITS, answer[how], until=time + 9 * MINUTE)
    assert (questions[-1].status, alerts) == ("answered", [])
    assert when(questions[-1]) <= time + 5


@pytest.mark.parametrize("after", [10, 170, 300])
def test_stirring_is_no_answer_and_puts_nothing_off(after):
    questions, alerts = run(SITS, fidget(asked() + after, "living_room", 600, every=25), until=asked() + 15 * MINUTE)
    assert told(questions) == ["asked", "asked_again", "unanswered"]
    assert when(alerts[0]) == pytest.approx(asked() + 6 * MINUTE, abs=1)


def test_somebody_who_answers_and_then_keeps_still_is_asked_again_and_reported():
    questions, alerts = run(SITS, [Event(asked() + 30, "ok", ON)], until=NOON + 9 * HOUR)
    assert told(questions) == ["asked", "answered", "asked", "asked_again", "unanswered"]
    assert alerts[0].evidence["unanswered"] == 2


@pytest.mark.parametrize("seed", range(24))
def test_an_alert_is_never_later_than_without_check_ins(seed):
    rng = Random(seed)
    start, room = NOON + (seed + rng.random()) * HOUR, rng.choice(ROOMS)
    stirs = fidget(start + 400, room, DAY, every=rng.uniform(300, 3000)) if seed % 3 == 0 else []
    parts = walk(start, rng.choice(["front_door", "kitchen"]), "entrance", "hall", room), stirs
    (_, [first, *_]), (_, [usual, *_]) = (run(*parts, until=start + DAY, per_day=n) for n in (1, None))
    assert first.time <= usual.time


@pytest.mark.parametrize("per_day", [0.3, 1, 3])
def test_the_ceiling_holds_over_any_stretch_of_days(per_day):
    questions, _ = run(restless_days(1, 14), until=NOON + 14 * DAY, per_day=per_day)
    times, burst = [when(one) for one in questions if one.status == "asked"], max(2, 4 * per_day)
    assert 7 * per_day <= len(times) <= 14 * per_day + burst + 1
    for (first, start), (last, end) in combinations(enumerate(times), 2):
        assert last - first <= (end - start) / DAY * per_day + 2 * burst


@pytest.mark.parametrize("hour", range(0, 24, 3))
def test_an_empty_home_is_not_asked(hour):
    assert run(go_out(NOON + hour * HOUR), until=NOON + 2 * DAY)[0] == []


@pytest.mark.parametrize("bedtime", ["22:00", "22:45", "23:30"])
def test_sleep_is_spared(bedtime):
    night = walk(at(bedtime), "bathroom", "hall", "bedroom"), fidget(at(bedtime) + HOUR, "bedroom", 8 * HOUR, HOUR)
    questions, _ = run(*night, until=at(bedtime) + 9 * HOUR, per_day=3)
    assert [question for question in questions if when(question) < at("05:00") + DAY] == []


def test_somebody_who_never_answers_soon_rings_no_sooner_than_without_check_ins():
    days = [NOON + day * DAY for day in range(4)]
    naps = [walk(noon - 10, "kitchen", "hall", "living_room") for noon in days]
    busy = [walk(noon + 3 * HOUR, *(*ROOMS, "sofa", "entrance", "fridge") * 76, every=140) for noon in days[:-1]]

    def rung(per_day):
        alerts = run(*naps, *busy, until=days[-1] + 3 * HOUR, per_day=per_day)[1]
        return [when(alert) for alert in alerts if alert.kind == "no_movement" and alert.sensor == "living_room"]

    asking, usual = rung(2), rung(None)
    assert len(asking) == len(usual) == 4
    assert asking[0] < usual[0]
    assert asking[2:] == usual[2:]


@pytest.mark.parametrize("control", [Mode(mode="snooze", until=NOON + 9 * HOUR), "downtime"])
def test_a_question_is_withdrawn_when_its_answer_would_not_count_or_be_heard(control):
    time = asked() + (10 * MINUTE if control == "downtime" else MINUTE)
    entry = time, Downtime(since=asked() + 30) if control == "downtime" else control
    questions, alerts = run(SITS, entry, until=time + MINUTE)
    assert (told(questions)[:2], alerts) == (["asked", "withdrawn"], [])
    assert run(SITS, entry, until=NOON + DAY)[1]


def test_a_drill_asks_twice_and_raises_no_alert_of_its_own():
    questions, alerts = run(SITS, (NOON + 5, Drill()), until=NOON + 9 * MINUTE)
    assert (told(questions), alerts) == (["asked", "asked_again", "unanswered"], [])
    assert all(question.test for question in questions)
    assert when(run(SITS, (NOON + 5, Drill()), until=NOON + 6 * HOUR)[0][3]) == asked()


@pytest.mark.parametrize("seed", range(2))
def test_a_snapshot_at_any_step_or_tick_changes_nothing(seed):
    presses = [Event(NOON + Random(n).uniform(0, DAY), "ok", ON) for n in range(10)]
    entries = steps(restless_days(seed, 1), presses, (NOON + DAY + HOUR, Clock()))
    whole, broken = Monitor(model(12), "home"), Monitor(model(12), "home")
    alerts, again, questions, before = [], [], [], NOON
    for step in entries:
        alerts += whole.handle(step)
        for tick in range(int(before) + 1, int(step.time), 170):
            again += broken.advance(tick)
            questions += broken.questions
            broken = Monitor(model(12), "home", broken.snapshot())
        again += broken.handle(step)
        questions += broken.questions
        broken, before = Monitor(model(12), "home", broken.snapshot()), step.time
    assert len(questions) > 5
    assert (questions, again) == (whole.questions, alerts)


def test_a_button_that_never_fired_is_no_fault():
    assert not [alert for alert in opened(model(), life(seed=2)) if alert.sensor == "ok"]
