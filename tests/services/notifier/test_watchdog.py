import sqlite3
import threading
from contextlib import closing

import pytest

from services.bus import topics
from tests.mesh import until


def pass_minutes(rig, minutes):
    for _ in range(int(minutes * 3)):
        if rig.turn(20):
            until(lambda: not rig.service.watchdog.check())


@pytest.fixture
def world(rig, web):
    contacts = [{"webhook": web.url("/a")}, {"webhook": web.url("/second"), "after_minutes": 10}]
    rig.add(notify={"contacts": contacts, "heartbeat": web.url("/beat")})
    pass_minutes(rig, 4)
    return rig


def break_store(rig):
    rig.store.engine.dispose()
    with closing(sqlite3.connect(rig.store.engine.url.database)) as database:
        database.execute("CREATE TRIGGER full BEFORE INSERT ON watchdogs BEGIN SELECT RAISE(ABORT, 'disk full'); END")


def mend_store(rig):
    with closing(sqlite3.connect(rig.store.engine.url.database)) as database:
        database.execute("DROP TRIGGER full")


def silence(topic):
    return lambda world: world.silent.add(topic), lambda world: world.silent.remove(topic)


OUTAGES = {
    "ingest": silence(topics.status("home")),
    "monitor": silence(topics.health("monitor")),
    "broker": tuple(lambda world, up=up: setattr(world.service.bus, "ready", up) for up in (False, True)),
    "database": (lambda world: break_store(world), lambda world: mend_store(world)),
}


@pytest.mark.parametrize("part", OUTAGES)
def test_an_outage_is_told_once_and_its_end_once_and_the_heartbeat_stops_meanwhile(world, web, part):
    assert {request.path for request in web.requests} == {"/beat"}
    begin, end = OUTAGES[part]
    begin(world)
    pass_minutes(world, 2)
    beats = len(web.at("/beat"))
    assert not web.at("/a")
    pass_minutes(world, 10)
    assert web.events("/a") == ["blind"]
    assert part in web.got("/a")[0]["text"]
    assert len(web.at("/beat")) == beats
    end(world)
    pass_minutes(world, 2)
    assert web.events("/a") == ["blind", "watching"]
    assert len(web.at("/beat")) > beats
    assert not web.at("/second")


def test_a_restart_during_an_outage_repeats_nothing_and_believes_no_retained_report(world, rig, web):
    world.silent.add(topics.status("home"))
    pass_minutes(world, 4)
    rig.restart()
    pass_minutes(world, 5)
    assert web.events("/a") == ["blind"]
    world.silent.remove(topics.status("home"))
    pass_minutes(world, 1)
    assert web.events("/a") == ["blind", "watching"]


def test_a_site_that_never_gets_a_model_is_not_watched_either(rig, web):
    rig.add(model=None, notify=[{"webhook": web.url("/a")}])
    pass_minutes(rig, 4)
    assert "not finished setting this home up" in web.got("/a")[0]["text"]


def test_the_warning_is_retried_until_it_gets_through(world, web):
    web.script["/a"] = [500, 500]
    world.silent.add(topics.status("home"))
    pass_minutes(world, 6)
    assert [request.status for request in web.at("/a")] == [500, 500, 200]


def test_the_heartbeat_stops_while_an_alert_cannot_be_delivered(world, rig, web):
    web.script["/a"] = [500] * 100_000
    rig.open()
    rig.until(lambda: rig.rows() and rig.rows()[0].attempts >= 5)
    pass_minutes(world, 1)
    beats = len(web.at("/beat"))
    pass_minutes(world, 3)
    assert len(web.at("/beat")) == beats


def test_contacts_are_told_even_while_the_store_hangs(rig, web, monkeypatch):
    stop = threading.Event()
    monkeypatch.setattr("services.store.outbox.save_outages", lambda *_: stop.wait())
    rig.add(notify=[{"webhook": web.url("/a")}])
    running = threading.Thread(target=rig.service.run, args=(stop,))
    running.start()
    try:
        assert "database" in until(lambda: rig.clock.advance(5) or web.got("/a"))[0]["text"]
    finally:
        stop.set()
        running.join()


def test_restarting_again_and_again_does_not_put_off_the_warning(world, web):
    world.silent.add(topics.status("home"))
    for _ in range(3):
        pass_minutes(world, 1.4)
        world.restart()
    assert web.events("/a") == ["blind"]
