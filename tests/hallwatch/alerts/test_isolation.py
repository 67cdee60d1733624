"""One detector's failure costs only what that detector looks for, and somebody is told."""

import pytest

from hallwatch.detectors.catalogue import DEFAULT
from hallwatch.detectors.no_movement import NoMovement
from hallwatch.detectors.overstay import Overstay
from hallwatch.detectors.pacing import Pacing
from hallwatch.training import train
from tests.hallwatch.detectors.cottage import SLOW, falls, gets_up, ordinary_days, resolved, stirs, today
from tests.hallwatch.detectors.homes import DAY, HOUR, feed, kinds

FALL = [(today(10.9), "kitchen"), *falls(today(11), "bathroom")]


def broken(*_):
    raise ZeroDivisionError


@pytest.mark.parametrize("kind", [kind for kind in DEFAULT if kind is not NoMovement], ids=lambda kind: kind.name)
@pytest.mark.parametrize("hook", ["prepare", "on_reading", "on_quiet_end", "on_movement", "on_minute", "deadline"])
def test_a_failing_detector_is_a_system_alert_and_a_fall_rings_as_ever(kind, hook, monkeypatch):
    usual = SLOW.alerts(FALL, until=today(20))
    monkeypatch.setattr(kind, hook, broken)
    monkeypatch.setattr(kind, "hears", lambda *_: True)
    changes = SLOW.changes(FALL, until=today(20))
    assert [alert for alert in changes if alert.category == "care"] == usual != []
    failures = [alert for alert in changes if alert.category == "system"]
    assert {(alert.kind, alert.severity, alert.status) for alert in failures} == {("detector_failed", "high", "open")}
    assert sum(f"({kind.name})" in alert.reason and "ZeroDivisionError" in alert.reason for alert in failures) == 1


@pytest.mark.parametrize("hook", ["prepare", "deadline", "on_deadline"])
def test_when_the_watch_on_silences_fails_stays_are_still_judged(hook, monkeypatch):
    SLOW.model()
    monkeypatch.setattr(NoMovement, hook, broken)
    changes = SLOW.changes(FALL, stirs(today(11), "bathroom", 70, HOUR), until=today(20))
    assert sorted(kinds(changes)) == ["detector_failed", "overstay"]


def test_a_timer_that_never_moves_on_is_a_failure_and_no_endless_loop(monkeypatch):
    SLOW.model()
    monkeypatch.setattr(Pacing, "deadline", lambda self: self.scene.now)
    monkeypatch.setattr(Pacing, "on_deadline", lambda self: None)
    assert kinds(SLOW.changes(FALL, until=today(14))) == ["detector_failed", "no_movement"]


def test_an_alert_whose_detector_has_failed_stays_open(monkeypatch):
    monitor = SLOW.monitor()
    assert kinds(feed(monitor, SLOW.readings(FALL, stirs(today(11), "bathroom", 70, HOUR)))) == ["overstay"]
    monkeypatch.setattr(Overstay, "is_over", broken)
    changes = feed(monitor, SLOW.readings(gets_up(today(12.05), "bathroom")))
    assert (kinds(changes), resolved(changes)) == (["detector_failed"], [])


def test_the_failure_ends_once_the_detector_has_worked_for_a_day(monkeypatch):
    working, last_failure = Pacing.on_movement, today(11)
    SLOW.model()
    monkeypatch.setattr(
        Pacing, "on_movement", lambda self: (broken if self.scene.now <= last_failure else working)(self)
    )
    opened, ended = (alert for alert in SLOW.changes(FALL, until=today(48)) if alert.category == "system")
    assert (ended.id, ended.status, ended.updated.timestamp()) == (opened.id, "resolved", last_failure + DAY)


def test_a_failure_in_training_is_not_swallowed(monkeypatch):
    monkeypatch.setattr(Pacing, "on_movement", broken)
    with pytest.raises(ZeroDivisionError):
        train(SLOW.readings(ordinary_days(-1, 1)), SLOW.floorplan(), alerts_only=True)
