import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from services.bus import topics
from services.bus.payloads import Health
from services.bus.wire import Message, encode
from services.notifier.lookout import Lookout
from services.runtime.share import Share
from services.store import sites
from tests.mesh import until


def report(**fields):
    return Health(service="monitor", time=0, counts={}, **fields)


class Surroundings:
    """Plays ingest and the monitor, on a clock that the test moves."""

    def __init__(self, rig, monkeypatch):
        self.rig, self.ahead = rig, 0.0
        self.alive = {topics.status("home"), topics.health("monitor")}
        clock = SimpleNamespace(monotonic=lambda: time.monotonic() + self.ahead, time=time.time)
        for module in ("lookout", "watchdog", "service"):
            monkeypatch.setattr(f"services.notifier.{module}.time", clock)
        monkeypatch.setattr("services.runtime.loop.IDLE_SECONDS", 0)

    def pass_minutes(self, minutes):
        for _ in range(int(minutes * 3)):
            self.ahead += 20
            for topic in self.alive if self.rig.service.bus.ready else ():
                self.rig.bus.publish(topic, report(), retain=True)
            self.rig.service.turn(0)
            if self.rig.service.watchdog.check():
                until(lambda: not self.rig.service.watchdog.check())


@pytest.fixture
def world(rig, web, monkeypatch):
    contacts = [{"webhook": web.url("/a")}, {"webhook": web.url("/second"), "after_minutes": 10}]
    rig.add(notify={"contacts": contacts, "heartbeat": web.url("/beat")})
    with rig.store.writing() as connection:
        sites.change(connection, "home", model="v1")
    made = Surroundings(rig, monkeypatch)
    made.pass_minutes(4)
    return made


def break_store(rig):
    rig.store.engine.dispose()
    with closing(sqlite3.connect(rig.store.engine.url.database)) as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON watchdogs BEGIN SELECT RAISE(ABORT, 'disk full'); END")


def mend_store(rig):
    with closing(sqlite3.connect(rig.store.engine.url.database)) as database:
        database.execute("DROP TRIGGER full")


def silence(topic):
    return lambda world: world.alive.remove(topic), lambda world: world.alive.add(topic)


OUTAGES = {
    "ingest": silence(topics.status("home")),
    "monitor": silence(topics.health("monitor")),
    "broker": tuple(lambda world, up=up: setattr(world.rig.service.bus, "ready", up) for up in (False, True)),
    "database": (lambda world: break_store(world.rig), lambda world: mend_store(world.rig)),
}


@pytest.mark.parametrize("part", OUTAGES)
def test_an_outage_is_told_once_and_its_end_once_and_the_heartbeat_stops_meanwhile(world, web, part):
    assert {request.path for request in web.requests} == {"/beat"}
    begin, end = OUTAGES[part]
    begin(world)
    world.pass_minutes(2)
    beats = len(web.at("/beat"))
    assert not web.at("/a")
    world.pass_minutes(10)
    assert web.events("/a") == ["blind"]
    assert part in web.got("/a")[0]["text"]
    assert len(web.at("/beat")) == beats
    end(world)
    world.pass_minutes(2)
    assert web.events("/a") == ["blind", "watching"]
    assert len(web.at("/beat")) > beats
    assert not web.at("/second")


def test_a_restart_during_an_outage_repeats_nothing_and_believes_no_retained_report(world, rig, web):
    world.alive.remove(topics.status("home"))
    world.pass_minutes(4)
    rig.restart()
    world.pass_minutes(5)
    assert web.events("/a") == ["blind"]
    world.alive.add(topics.status("home"))
    world.pass_minutes(1)
    assert web.events("/a") == ["blind", "watching"]


def test_a_site_that_never_gets_a_model_is_not_watched_either(rig, web, monkeypatch):
    rig.add(notify=[{"webhook": web.url("/a")}])
    world = Surroundings(rig, monkeypatch)
    world.alive.remove(topics.status("home"))
    world.pass_minutes(4)
    assert "not finished setting this home up" in web.got("/a")[0]["text"]


def test_the_warning_is_retried_until_it_gets_through(world, web):
    web.script["/a"] = [500, 500]
    world.alive.clear()
    world.pass_minutes(6)
    assert [request.status for request in web.at("/a")] == [500, 500, 200]


def test_the_heartbeat_stops_while_an_alert_cannot_be_delivered(world, rig, web):
    web.script["/a"] = [500] * 100_000
    rig.open()
    rig.until(lambda: rig.rows() and rig.rows()[0].attempts >= 5)
    world.pass_minutes(1)
    beats = len(web.at("/beat"))
    world.pass_minutes(3)
    assert len(web.at("/beat")) == beats


def blind_sites(reports):
    """Which of two sites, one in each half, the lookout gives up on when these monitors' reports keep coming."""
    lookout, sites = Lookout(), ("flat1", "flat4")
    assert [Share(1, 2).owns(site) for site in sites] in ([True, False], [False, True])
    with pytest.MonkeyPatch.context() as patch:
        for now in (0, 30, 60):
            patch.setattr("services.notifier.lookout.time", SimpleNamespace(monotonic=lambda now=now: now))
            lookout.hear(topics.MESH, "health", ["monitor-3"], Message("", encode(report(workers=3)), retained=True))
            for name, health in reports.items():
                lookout.hear(topics.MESH, "health", [name], Message("", encode(health)))
            for site in sites:
                lookout.hear(site, "status", [], Message("", b"{}"))
            lookout.saw("store")
            lookout.saw("broker")
        return [site for site in sites if lookout.fault(site, 0)]


def test_a_dead_monitor_blinds_only_its_own_share():
    (blind,) = blind_sites({"monitor-1": report(workers=2)})
    assert Share(2, 2).owns(blind)


def test_a_report_left_behind_by_a_larger_set_of_monitors_blinds_nobody():
    assert blind_sites({"monitor-1": report(workers=2), "monitor-2": report(workers=2)}) == []


def test_a_monitor_that_is_stuck_on_one_site_blinds_that_site():
    assert blind_sites({"monitor": report(stuck=["flat4"])}) == ["flat4"]


def test_contacts_are_told_even_while_the_store_hangs(rig, web, monkeypatch):
    monkeypatch.setattr("services.notifier.watchdog.OUTAGE_SECONDS", 0.2)
    stop = threading.Event()
    monkeypatch.setattr("services.store.outbox.save_outages", lambda *_: stop.wait())
    rig.add(notify=[{"webhook": web.url("/a")}])
    running = threading.Thread(target=rig.service.run, args=(stop,))
    running.start()
    try:
        assert "database" in until(lambda: web.got("/a"))[0]["text"]
    finally:
        stop.set()
        running.join()
