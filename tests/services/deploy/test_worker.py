"""Two workers of one share: one works, and the other waits to take its place."""

import signal
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest
from sqlalchemy.exc import OperationalError

from hallwatch.floorplan.schema import Floorplan
from hallwatch.training import train
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.payloads import Reading
from services.deploy import wiring
from services.deploy.settings import Settings
from services.sites.changes import enrol
from services.store import journal
from services.store.database import Store
from tests.databases import postgres_server
from tests.mesh import Listener, until
from tests.services.notifier.rig import Receiver, Rig
from tests.services.notifier.servers import household_broker


@pytest.fixture
def phone():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def rig(tmp_path, phone):
    with closing(Rig(tmp_path / "db")) as rig:
        rig.add(notify=[{"webhook": phone.url("/")}])
        yield rig


def notifier(rig):
    return wiring.worker("notifier", rig.broker.connect, rig.store, Settings())


def turn(rig, condition, *workers):
    def turned():
        rig.clock.advance(1)
        for worker in workers:
            worker.turn(0)
            if worker.service:
                worker.service.watchdog.check()
        return condition()

    until(turned)


def test_overlapping_notifiers_send_each_alert_once_before_and_after_a_takeover(rig, phone):
    first, second = notifier(rig), notifier(rig)
    rig.open(id="a1")
    turn(rig, lambda: [row.state for row in rig.rows("a1")] == ["sent"], first, second)
    assert second.service is None
    turn(rig, lambda: second.service, second)
    rig.open(id="a2")
    turn(rig, lambda: [row.state for row in rig.rows("a2")] == ["sent"], first, second)
    assert first.service is None
    assert [body["alert"]["id"] for body in phone.got("/") if body["alert"]] == ["a1", "a2"]


def test_a_notifier_that_cannot_write_to_take_its_lease_still_says_that_nothing_is_watched(rig, phone, monkeypatch):
    @contextmanager
    def full(**_):
        raise OperationalError("", None, OSError("disk full"))
        yield

    worker = notifier(rig)
    with monkeypatch.context() as patch:
        patch.setattr(rig.store, "writing", full)
        turn(rig, lambda: phone.got("/"), worker)
    assert "cannot write to its database" in phone.got("/")[0]["text"]
    rig.open()
    turn(rig, lambda: [row.state for row in rig.rows()] == ["sent"], worker)


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def test_no_reading_is_lost_or_doubled_when_real_ingests_overlap_freeze_and_die(database, tmp_path):
    with ExitStack() as stack:
        url = stack.enter_context(postgres_server()) if database == "postgresql" else f"sqlite:///{tmp_path}/db"
        settings = Settings(database=url, broker=stack.enter_context(household_broker(tmp_path)))
        store, plan = stack.enter_context(closing(Store(url).migrate())), Floorplan(sensors=["hall"])
        enrol(store, plan, train([], plan))
        device = stack.enter_context(closing(MqttBus(settings.outside_broker).connect()))
        reports, sent = Listener(device, topics.status("home")), []

        def start():
            command = [sys.executable, "-P", "-m", "services.cli", "serve", "ingest", "--data", tmp_path]
            environment = {"HALLWATCH_DATABASE": url, "HALLWATCH_BROKER": settings.broker}
            process = stack.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return process

        def journalled():
            reports.poll()
            with store.reading() as connection:
                return [receipt.rpartition("|")[2] for receipt in journal.receipts(connection, "home", after=0)]

        def send():
            for _ in range(10):
                sent.append(str(100 + len(sent)))
                device.publish(topics.readings("home", "hall"), Reading(state=len(sent) % 2, id=sent[-1]), qos=1)
            until(lambda: len(journalled()) >= len(sent), "the readings")

        first = start()
        until(reports.poll)
        second = start()
        assert "standing by" in second.stderr.readline()
        send()
        with store.writing():  # So that it is not frozen with SQLite's lock, which nobody could take from it.
            first.send_signal(signal.SIGSTOP)
        send()
        first.send_signal(signal.SIGCONT)
        send()
        second.kill()
        send()
        assert journalled() == sent
