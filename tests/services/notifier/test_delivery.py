import io
import logging
from datetime import UTC, date, datetime, timedelta

import pytest
from sqlalchemy.exc import OperationalError

from hallwatch.alerts.situation import Situation
from hallwatch.routines.summary import DailySummary
from services.bus import topics
from services.notifier.dispatch import GIVE_UP_SECONDS
from services.store import observations
from tests.services.notifier.rig import moment


def test_a_webhook_that_fails_twice_then_gets_the_alert_once_under_one_key(rig, web):
    web.script["/a"] = [500, 302]
    rig.add(notify=[{"webhook": web.url("/a")}])
    rig.open()
    rig.until(lambda: web.got("/a"))
    rig.settle()
    assert [request.status for request in web.requests] == [500, 302, 200]
    assert {request.headers["Idempotency-Key"] for request in web.requests} == {rig.rows()[0].key}
    assert [(row.state, row.attempts) for row in rig.rows()] == [("sent", 3)]


def test_a_notification_names_the_home_the_local_time_and_the_last_movement(rig, web):
    rig.add(notify=[{"webhook": web.url("/a")}])
    seen = {"time": "2026-07-02T01:14:00+00:00", "sensor": "m1", "room": "bathroom"}
    rig.open(time=datetime(2026, 7, 2, 2, 6, tzinfo=UTC), evidence={"last_movement": seen})
    rig.settle()
    [told] = web.got("/a")
    assert told["title"] == "Mum's flat: Overstay (high)"
    assert told["text"].splitlines() == [
        "In the bathroom for 52 min.",
        "Raised Thu 2 Jul at 04:06 CEST.",
        "Last movement: in the bathroom, Thu 2 Jul at 03:14 CEST.",
    ]


def test_a_movement_since_the_alert_is_the_one_that_is_named(rig, web):
    rig.add(notify=[{"webhook": web.url("/a")}])
    rig.bus.publish(topics.situation("home"), Situation(last_movement=moment(), room="hall"), retain=True)
    rig.open(evidence={"last_movement": {"time": moment(600).isoformat(), "sensor": "m1", "room": "bathroom"}})
    rig.settle()
    assert "Last movement: in the hall" in web.got("/a")[0]["text"]


def test_the_end_of_an_alert_does_not_repeat_the_stillness_that_raised_it(rig, web):
    rig.add(notify=[{"webhook": web.url("/a")}])
    alert = rig.open(evidence={"last_movement": {"time": moment(600).isoformat(), "sensor": "m1", "room": "hall"}})
    rig.settle()
    rig.revise(alert, status="resolved")
    rig.settle()
    assert ["Last movement" in told["text"] for told in web.got("/a")] == [True, False]


def test_retries_survive_a_restart_and_follow_a_corrected_url(rig, web):
    web.script["/typo"] = [404] * 10_000
    rig.add(notify=[{"webhook": web.url("/typo")}])
    rig.open()
    rig.until(lambda: rig.rows() and rig.rows()[0].attempts)
    rig.restart()
    rig.edit(notify=[{"webhook": web.url("/a")}])
    rig.until(lambda: web.got("/a"))
    assert len({request.headers["Idempotency-Key"] for request in web.requests}) == 1


def test_a_server_that_hangs_for_many_sites_delays_no_other(rig, web, monkeypatch):
    monkeypatch.setattr("services.notifier.delivery_pool.TIMEOUT_SECONDS", 600)
    monkeypatch.setattr("services.notifier.delivery_pool.MAX_THREADS", 3)
    monkeypatch.setattr("services.notifier.delivery_pool.PER_SERVER", 2)
    web.stuck.add("/slow")
    for number in range(5):
        rig.add(f"flat{number}", notify=[{"webhook": web.url("/slow")}])
        rig.open(site=f"flat{number}")
    rig.add(notify=[{"webhook": web.url("/a").replace("127.0.0.1", "localhost")}])
    rig.open()
    rig.until(lambda: web.got("/a") and len(web.at("/slow")) >= 2)
    assert len(web.at("/slow")) == 2


def test_a_target_that_never_answers_times_out(rig, web, monkeypatch):
    monkeypatch.setattr("services.notifier.delivery_pool.TIMEOUT_SECONDS", 0.05)
    web.stuck.add("/slow")
    rig.add(notify=[{"webhook": web.url("/slow")}])
    rig.open()
    assert rig.until(lambda: rig.rows() and rig.rows()[0].note) == "no answer in 0.05 s"


def test_nothing_is_sent_twice_while_the_store_cannot_record_it(rig, web, monkeypatch):
    def full(*_, **__):
        raise OperationalError("", None, OSError("disk full"))

    rig.add(notify=[{"webhook": web.url("/a")}])
    rig.open()
    with monkeypatch.context() as broken:
        broken.setattr("services.store.outbox.change", full)
        rig.until(lambda: rig.service.counts["failures"] > 5)
    rig.until(lambda: rig.rows()[0].state == "sent")
    assert len(web.requests) == 1


def test_by_default_every_category_rings_from_low_upwards_and_filters_narrow_that(rig, web):
    filters = {"all": {}, "grave": {"severity": "high"}, "faults": {"categories": "system"}, "one": {"kinds": "pacing"}}
    rig.add(notify=[{"webhook": web.url(f"/{name}"), **only} for name, only in filters.items()])
    rig.open(id="battery", category="system", kind="battery_low", severity="low")
    rig.open(id="pacing", kind="pacing", severity="medium")
    rig.open(id="intruder", category="security", kind="intrusion", severity="critical")
    rig.open(id="aside", severity="info")
    rig.settle()
    assert {name: [told["alert"]["id"] for told in web.got(f"/{name}")] for name in filters} == {
        "all": ["battery", "pacing", "intruder"],
        "grave": ["intruder"],
        "faults": ["battery"],
        "one": ["pacing"],
    }


def test_the_second_contact_is_told_when_nobody_answers_and_then_hears_how_it_went(rig, web):
    rig.add(notify=[{"webhook": web.url("/a")}, {"webhook": web.url("/b"), "after_minutes": 0.002}])
    alert = rig.open()
    rig.until(lambda: web.got("/b"))
    alert = rig.revise(alert, status="acknowledged", evidence={"by": "carer"})
    rig.settle()
    rig.revise(alert, status="resolved")
    rig.settle()
    assert web.events("/a") == ["opened", "acknowledged", "resolved"]
    assert web.events("/b") == ["escalated", "acknowledged", "resolved"]
    assert [told["urgency"] for told in web.got("/b")] == ["high", "info", "info"]
    assert web.got("/b")[1]["text"].startswith("Acknowledged by carer")


@pytest.mark.parametrize("status", ["acknowledged", "resolved"])
def test_an_answer_in_time_calls_the_escalation_off(rig, web, status):
    rig.add(notify=[{"webhook": web.url("/a"), "updates": False}, {"webhook": web.url("/b"), "after_minutes": 10}])
    alert = rig.open()
    rig.settle()
    assert rig.rows()[1].due - rig.rows()[1].created == pytest.approx(600)
    rig.revise(alert, status=status)
    rig.settle()
    assert [row.state for row in rig.rows() if row.target == "contact 2"] == ["dropped", "dropped"]
    assert [request.path for request in web.requests] == ["/a"]


def test_a_graver_change_rings_again_and_more_evidence_does_not(rig, web):
    rig.add(notify=[{"webhook": web.url("/a")}, {"webhook": web.url("/grave"), "severity": "critical"}])
    alert = rig.revise(rig.open(severity="medium"), evidence={"also_pacing": "To and fro."})
    rig.settle()
    alert = rig.revise(alert, status="acknowledged")
    rig.settle()
    rig.revise(alert, severity="critical")
    rig.settle()
    assert web.events("/a") == ["opened", "acknowledged", "graver"]
    assert [told["urgency"] for told in web.got("/grave")] == ["critical"]


def test_in_a_backlog_only_what_is_still_open_rings(rig, web):
    rig.add(notify=[{"webhook": web.url("/a")}])
    rig.revise(rig.open(id="old", time=moment(90_000)), status="resolved", updated=moment(80_000))
    rig.revise(rig.open(id="recent", time=moment(900)), status="resolved", updated=moment(600))
    rig.open(id="still", time=moment(90_000))
    rig.settle()
    told = [(body["alert"]["id"], body["event"], body["urgency"]) for body in web.got("/a")]
    assert told == [("recent", "resolved", "info"), ("still", "opened", "high")]
    assert web.got("/a")[0]["title"] == "Mum's flat: Over: overstay"


def test_retries_are_given_up_in_the_end_but_never_while_the_alert_is_open(rig, web):
    web.script["/a"] = [500] * 10_000
    rig.add(notify=[{"webhook": web.url("/a")}])
    alert = rig.open()
    rig.until(lambda: web.requests)
    rig.clock.advance(GIVE_UP_SECONDS)
    rig.until(lambda: len(web.requests) > 3)
    rig.revise(alert, status="acknowledged")
    rig.until(lambda: rig.rows()[0].state == "failed")


@pytest.mark.parametrize("asked", [False, True])
def test_a_replay_tells_nobody_and_sets_nothing_off_unless_asked(rig, web, asked):
    rig.add(live=False, asked=asked, notify=[{"webhook": web.url("/a")}], responses=[{"webhook": web.url("/camera")}])
    rig.revise(rig.open(time=moment(10**8)), status="resolved", updated=moment(10**8))
    rig.settle()
    assert (web.events("/a"), web.events("/camera")) == ((["opened", "resolved"], ["opened"]) if asked else ([], []))
    assert all(request.json["title"].startswith("[Replay] ") for request in web.requests)


def test_the_daily_summary_goes_once_to_those_who_asked_and_old_ones_go_nowhere(rig, web):
    rig.add(notify=[{"webhook": web.url("/a"), "summary": True}, {"webhook": web.url("/b")}])
    with rig.store.writing() as connection:
        for day in (date(2020, 1, 1), moment().date() - timedelta(1)):
            observations.add_summary(connection, "home", DailySummary(day=day, text=f"A usual day in {day.year}."))
    rig.settle()
    rig.restart()
    rig.settle()
    assert [(request.path, request.json["text"]) for request in web.requests] == [("/a", f"A usual day in {day.year}.")]


def test_no_url_reaches_the_log_or_the_outbox(rig, web, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    log = io.StringIO()  # pytest's own handler is also put on loggers that don't propagate.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log)])
    web.script["/hunter2"] = web.script["/"] = [403] * 10_000
    urls = [f"ntfy://me:hunter2@{web.host}/hunter2", "tgram://hunter2"]
    rig.add(notify=[{"webhook": web.url("/hunter2")}, *urls])
    rig.open()
    rig.until(lambda: rig.rows() and all(row.note for row in rig.rows()))
    assert [row.note[:24] for row in rig.rows()] == [*["the server answered 403"] * 2, "Apprise cannot use this "]
    assert "not delivered to contact 2" in log.getvalue()
    assert "hunter2" not in log.getvalue() + repr(rig.rows())


@pytest.mark.parametrize("restarting", [False, True])
def test_a_clock_that_is_set_back_delays_neither_a_retry_nor_an_escalation(rig, web, restarting):
    web.script["/a"] = [500] * 5
    rig.add(notify=[{"webhook": web.url("/a")}, {"webhook": web.url("/b"), "after_minutes": 5}])
    rig.open()
    began = rig.clock.elapsed()
    rig.until(lambda: len(web.requests) >= 4)
    rig.clock.step(-86_400)
    if restarting:
        rig.clock.restart()
        rig.restart()
    rig.until(lambda: web.got("/a") and web.got("/b"), seconds=5)
    assert 300 <= rig.clock.elapsed() - began < 3600
