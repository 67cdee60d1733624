import pytest

from hallwatch.alerts.situation import Situation
from services.bus import topics
from services.bus.payloads import Health
from services.bus.wire import Message, encode
from services.runtime.health import SILENT_SECONDS, MeshHealth
from services.runtime.share import Share
from tests.clock import FakeClock
from tests.services.gateway.rig import a_status

SITES = ("flat1", "flat4")


def hear(health, topic, report, retained=False):
    health.hear(Message(topic, encode(report), retained))


def faults(monitors):
    """At two sites, one in each half, when these monitors' reports keep coming."""
    clock = FakeClock()
    health = MeshHealth(clock, connected=True)
    assert [Share(1, 2).owns(site) for site in SITES] in ([True, False], [False, True])
    for _ in range(3):
        clock.advance(SILENT_SECONDS)
        for name, fields in monitors.items():
            hear(health, topics.health(name), Health(service=name, time=0, counts={}, **fields))
        hear(health, topics.health("monitor-3"), Health(service="monitor-3", time=0, counts={}, workers=3), True)
        for site in SITES:
            hear(health, topics.status(site), a_status("run"))
            hear(health, topics.situation(site), Situation())
    return {site: fault for site in SITES if (fault := health.fault(site, "run", "v"))}


def test_a_dead_monitor_blinds_only_its_own_share():
    ((site, fault),) = faults({"monitor-1": {"workers": 2}}).items()
    assert (Share(2, 2).owns(site), fault) == (True, "monitor")


def test_a_report_left_behind_by_a_larger_set_of_monitors_blinds_nobody():
    assert faults({"monitor-1": {"workers": 2}, "monitor-2": {"workers": 2}}) == {}


def test_a_monitor_that_is_stuck_on_one_site_blinds_that_site():
    assert faults({"monitor": {"stuck": ["flat4"]}}) == {"flat4": "stuck"}


@pytest.mark.parametrize("one_look", [True, False])
@pytest.mark.parametrize(("age", "up"), [(5, True), (60, False), (-3600, False)])
def test_a_retained_report_counts_only_at_one_look_and_if_it_is_dated_about_now(age, up, one_look):
    clock = FakeClock()
    health = MeshHealth(clock, connected=True, one_look=one_look)
    hear(health, topics.health("miner"), Health(service="miner", time=clock.wall() - age, counts={}), retained=True)
    assert health.is_up("miner") == (up and one_look)


@pytest.mark.parametrize("step", [-3600, 3600])
def test_a_step_of_the_wall_clock_neither_kills_a_service_nor_keeps_one_alive(step):
    clock = FakeClock()
    health = MeshHealth(clock, connected=True)
    hear(health, topics.health("miner"), Health(service="miner", time=clock.wall(), counts={}))
    clock.step(step)
    assert health.is_up("miner")
    clock.advance(SILENT_SECONDS)
    assert not health.is_up("miner")
