import pytest

from hallwatch.alerts.monitor import Monitor
from hallwatch.messages.aadp import Step
from hallwatch.messages.controls import Availability, Downtime
from tests.hallwatch.detectors.homes import DAY, HOUR, MINUTE, NOON, feed, go_out, kinds, opened, trained, walk

COLLAPSE = walk(NOON, "hall", "kitchen")


def outage(part, name, start, end):
    return [(time, Availability(part=part, name=name, ok=time == end)) for time in (start, end)]


@pytest.mark.parametrize(
    ("part", "kind"),
    [("device", "sensor_unavailable"), ("battery", "battery_low"), ("bridge", "bridge_down"), ("agent", "agent_down")],
)
def test_a_part_out_of_order_is_a_system_alert_that_resolves(part, kind):
    alert, ended = feed(Monitor(trained(), "home"), go_out(NOON), outage(part, "sofa", NOON + 9, NOON + HOUR))
    assert (alert.kind, alert.category, ended.id, ended.status) == (kind, "system", alert.id, "resolved")


@pytest.mark.parametrize(
    "blink",
    [
        outage("bridge", "zigbee", NOON + 60, NOON + 80),
        outage("device", "kitchen", NOON + 60, NOON + 80),
        (NOON + 5 * MINUTE, Downtime(since=NOON + 3 * MINUTE)),
    ],
)
def test_a_short_restart_neither_cries_wolf_nor_delays_a_timer(blink):
    assert opened(trained(), COLLAPSE, blink, until=NOON + DAY) == opened(trained(), COLLAPSE, until=NOON + DAY)


@pytest.mark.parametrize(
    ("blindness", "kind"),
    [
        (outage("bridge", "zigbee", NOON + 60, NOON + 4 * HOUR), "bridge_down"),
        ((NOON + 4 * HOUR, Downtime(since=NOON + 60)), "downtime"),
    ],
)
def test_a_long_blindness_causes_no_care_alert_and_hides_none_afterwards(blindness, kind):
    assert kinds(opened(trained(), COLLAPSE, blindness, until=NOON + 4.2 * HOUR)) == [kind]
    assert kinds(opened(trained(), COLLAPSE, blindness, until=NOON + 8 * HOUR)) == [kind, "no_movement"]


def test_one_bridge_down_does_not_stop_the_watch_through_another():
    down = (NOON - HOUR, Availability(part="bridge", name="garage", ok=False))
    assert kinds(opened(trained(), down, COLLAPSE, until=NOON + 2 * HOUR)) == ["bridge_down", "no_movement"]


def test_a_dead_agents_place_is_still_watched_and_the_alert_is_marked():
    down = (NOON + 9, Availability(part="agent", name="kitchen", ok=False))
    _, care = opened(trained(), COLLAPSE, down, until=NOON + DAY)
    (usual,) = opened(trained(), COLLAPSE, until=NOON + DAY)
    assert (care.id, care.evidence["degraded"]) == (usual.id, True)
    assert "degraded" not in usual.evidence


def test_somebody_may_be_resting_under_an_unavailable_sensor_nearby():
    down = (NOON - 1, Availability(part="device", name="living_room", ok=False))
    (usual,) = opened(trained(), walk(NOON, "entrance", "hall"), until=NOON + DAY)
    _, later = opened(trained(), down, walk(NOON, "entrance", "hall"), until=NOON + DAY)
    assert usual.time < later.time


def test_an_agents_tick_from_inside_a_downtime_raises_no_care_alert():
    monitor = Monitor(trained(), "home")
    feed(monitor, COLLAPSE)
    assert not monitor.handle(Step(5, NOON + 3 * HOUR), None)
    assert kinds(feed(monitor, (NOON + 4 * HOUR, Downtime(since=NOON + 60)))) == ["downtime"]
