"""What was derived from the journal is damaged while the mesh is down, in the middle of a fall."""

from contextlib import closing

import pytest
from sqlalchemy import text

from hallwatch.floorplan.schema import Limits
from hallwatch.messages.controls import Mode
from services.bus import topics
from services.deploy.doctor import check_site
from services.monitor import rebuilding
from services.runtime.health import REPORTS, MeshHealth
from services.sites.changes import edit, enrol
from services.store import alerts, commands, journal, sites
from tests.services.gateway.rig import running_gateway
from tests.services.notifier.rig import Receiver, floorplan
from tests.workbench import CORE

HALVED = "UPDATE {} SET {column} = substr({column}, 1, length({column}) / 2) WHERE {}"
DAMAGE = {
    "snapshot": HALVED.format("checkpoints", "owner = 'monitor'", column="body"),
    "snapshot and first entries": "DELETE FROM checkpoints WHERE owner = 'monitor'; DELETE FROM journal WHERE seq < 2",
    "ingest's state": HALVED.format("checkpoints", "owner = 'ingest'", column="body"),
    "ingest's row": "DELETE FROM checkpoints WHERE owner = 'ingest'",
    "model": HALVED.format("models", "1", column="body"),
    "floorplan": HALVED.format("sites", "1", column="floorplan"),
}


@pytest.fixture
def phone():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def bench(workbench, phone):
    """Somebody has walked into the bathroom, and is still."""
    limits = Limits(max_still_minutes=10, max_still_minutes_at_night=10)
    notify = {"contacts": [{"webhook": phone.url("/")}], "heartbeat": phone.url("/beat")}
    enrol(workbench.store, floorplan(limits=limits, notify=notify))
    workbench.until(lambda: read(workbench, journal.head), "the first model")
    for sensor in ("hall", "bathroom"):
        move(workbench, sensor)
    return workbench


def read(bench, query, *arguments):
    with bench.store.reading() as connection:
        return query(connection, "home", *arguments)


def move(bench, sensor):
    for state in ("ON", "OFF"):
        bench.bus().publish(topics.readings("home", sensor), state)
        wait(bench, 3)


def wait(bench, seconds):
    for _ in range(seconds // 3):
        bench.turn(3)


def restart_after(bench, damage):
    for name in CORE:
        bench.services[name].close()
        bench.kill(name)
    with bench.store.writing() as connection:
        for statement in damage.split("; "):
            assert connection.execute(text(statement)).rowcount
    for name in CORE:
        bench.start(name)
    wait(bench, 6)
    bench.until(lambda: read(bench, sites.get).trained, "the miner")


def falls(bench):
    return [alert for alert in read(bench, alerts.latest, 100) if alert.kind == "no_movement"]


@pytest.mark.parametrize("what", DAMAGE)
def test_the_silence_so_far_is_kept_and_the_alert_comes_when_it_was_due(bench, what):
    fell = read(bench, journal.events)[-2].time
    wait(bench, 300)
    restart_after(bench, DAMAGE[what])
    bench.until(lambda: wait(bench, 30) or falls(bench), "the alert")
    assert falls(bench)[0].time.timestamp() - fell == pytest.approx(600, abs=5)
    move(bench, "hall")
    assert [event.sensor for event in read(bench, journal.events)] == ["hall"] * 2 + ["bathroom"] * 2 + ["hall"] * 2


def test_an_open_alert_is_neither_ended_nor_raised_again_by_a_rebuild(bench):
    wait(bench, 660)
    before = falls(bench)
    restart_after(bench, DAMAGE["snapshot"])
    wait(bench, 30)
    assert (falls(bench), [alert.status for alert in before]) == (before, ["open"])


def test_a_mode_from_before_the_part_that_is_gone_through_is_kept(bench, monkeypatch):
    with bench.store.writing() as connection:
        commands.submit(connection, "home", Mode(mode="guests", until=bench.clock.wall() + 9000))
    wait(bench, 6)
    move(bench, "hall")
    monkeypatch.setattr(rebuilding, "STEPS", 2)
    model = read(bench, sites.model, read(bench, sites.get).model)
    engine, _ = read(bench, rebuilding.rebuild, model, read(bench, journal.head))
    assert engine.situation().mode == "guests"


def test_a_damaged_floorplan_fails_the_doctor_until_it_is_given_again(bench):
    restart_after(bench, DAMAGE["floorplan"])
    assert [it.check for it in check_site(read(bench, sites.get), None, False) if it.status == "fail"] == ["floorplan"]
    assert not edit(bench.store, "home", lambda plan: plan).salvaged


def test_of_what_cannot_be_repaired_the_contacts_hear_and_every_observer_agrees(bench, phone):
    listening, health = bench.broker.connect(), MeshHealth(bench.clock, connected=True)
    listening.subscribe(*REPORTS)
    restart_after(bench, f"{DAMAGE['snapshot']}; UPDATE journal SET agent_order = '[' WHERE agent_order IS NOT NULL")
    bench.start("notifier")
    bench.until(lambda: wait(bench, 6) or (bench.services["notifier"].watchdog.check(), phone.got("/"))[1])
    for message in listening.receive(0):
        health.hear(message)
    assert (phone.events("/"), phone.at("/beat")) == (["blind"], [])
    failed = [it for it in check_site(read(bench, sites.get), health, False) if it.status == "fail"]
    assert [it.found in phone.got("/")[0]["text"] for it in failed] == [True]
    with running_gateway(bench.store, bench.broker.connect) as page:
        bench.until(lambda: "stuck" in page.owner.get("/api/sites/home").text, "the page")
        assert 'hallwatch_site_watched{site="home"} 0.0' in page.owner.get("/metrics").text
