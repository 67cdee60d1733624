"""A monitor that is upgraded in the middle of an emergency carries on.

The samples are snapshots of format 1, taken by its release on `model-1.json.gz`. They are never changed.
"""

import gzip
import json
from pathlib import Path

import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.model import Model
from tests.hallwatch.detectors.cottage import resolved, wait
from tests.hallwatch.detectors.homes import HOUR, feed, fidget, kinds, walk

SAMPLES = Path(__file__).parent


def resumed(name):
    sample = json.loads(gzip.decompress((SAMPLES / "snapshots-1.json.gz").read_bytes()))[name]
    model = Model.parse(gzip.decompress((SAMPLES / "model-1.json.gz").read_bytes()))
    return Monitor(model, "home", sample["snapshot"]), sample


@pytest.mark.parametrize(
    ("name", "kind", "minutes"), [("still", "no_movement", 180), ("out at night", "out_at_night", 60)]
)
def test_a_timer_that_was_running_rings(name, kind, minutes):
    monitor, sample = resumed(name)
    (alert,) = monitor.advance(sample["taken"] + 6 * HOUR)
    assert alert.kind == kind
    assert wait([alert], sample["fell"]) <= minutes


def test_a_stay_that_was_running_keeps_the_time_already_spent():
    monitor, sample = resumed("stirring")
    alert, *_ = feed(monitor, fidget(sample["taken"] + 100, "bathroom", HOUR))
    assert (alert.kind, alert.sensor) == ("overstay", "bathroom")
    assert wait([alert], sample["fell"]) <= 45


@pytest.mark.parametrize(
    ("name", "twitch"), [("ringing", "kitchen"), ("stirring and ringing", "bathroom"), ("out at night and ringing", "")]
)
def test_an_open_alert_stays_open_until_they_are_on_their_feet(name, twitch):
    monitor, sample = resumed(name)
    now = sample["taken"]
    assert not resolved(feed(monitor, fidget(now + 100, twitch, 900) if twitch else [], until=now + 1000))
    up = walk(now + 1000, twitch or "front door", "hall", "lounge", "hall", "bedroom", every=20)
    assert {alert.id for alert in resolved(feed(monitor, up))} == set(sample["open"])


def test_an_alert_that_was_acknowledged_rings_again():
    monitor, sample = resumed("acknowledged")
    changes = monitor.advance(sample["taken"] + 2 * HOUR)
    assert [(alert.id, alert.status) for alert in changes] == [(*sample["open"], "open")]
    assert kinds(changes) == ["no_movement"]
