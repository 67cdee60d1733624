"""`hallwatch site` and `hallwatch doctor`, beside a mesh on a real Mosquitto."""

import json
import time
import zipfile
from contextlib import closing
from dataclasses import replace

import pytest
import typer
from sqlalchemy import text
from typer.testing import CliRunner

from broker.private import PrivateBroker
from hallwatch import engine
from hallwatch.alerts.situation import Situation
from hallwatch.errors import InputError
from hallwatch.floorplan.file import load_floorplan, parse_floorplan
from hallwatch.logs.reading import read_log
from hallwatch.model import load_model
from hallwatch.training import train
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.payloads import Health, SiteStatus
from services.bus.wire import Message, encode
from services.cli.commands import doctor as doctor_module
from services.cli.commands.site import command
from services.deploy import wiring
from services.deploy.doctor import check_services, check_site
from services.deploy.settings import Settings
from services.runtime.clock import SYSTEM_CLOCK
from services.runtime.health import MeshHealth
from services.sites.broker_cleanup import retained
from services.sites.changes import enrol
from services.store import accounts, journal, sites
from services.store.database import Store
from tests.mesh import Listener, replay, running_mesh, status, until

PLAN = "site: rosehill\nsensors: [scullery, parlour]\nnotify: {contacts: ['json://127.0.0.1:9/hush-hush']}\n"
UNTRAINED = train([], parse_floorplan(PLAN))


def site(data, *arguments):
    result = CliRunner().invoke(command, [*map(str, arguments), "--data", str(data)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def doctor(data):
    """The exit code, and the checks that are not in order."""
    app = typer.Typer()
    app.command()(doctor_module.command)
    result = CliRunner().invoke(app, ["--json", "--data", str(data)], catch_exceptions=False)
    wrong = [line for line in map(json.loads, result.stdout.splitlines()) if line["status"] != "ok"]
    assert all(line["remedy"] for line in wrong)
    return result.exit_code, {line["check"]: line["found"] for line in wrong if line["check"] != "disk"}


def mentions(folder, *words):
    files = (file for file in folder.rglob("*") if file.is_file())
    return [file.name for file in files if any(word.encode() in file.read_bytes() for word in words)]


def test_a_site_is_added_checked_and_removed_while_the_mesh_runs(tmp_path):
    (tmp_path / "plan.yaml").write_text(PLAN)
    UNTRAINED.save(tmp_path / "model")
    data, files = tmp_path / "data", ("--floorplan", tmp_path / "plan.yaml", "--model", tmp_path / "model")
    with running_mesh(data) as mesh:
        assert site(data, "add", *files) == "rosehill\n"
        with pytest.raises(InputError, match="already a site"):
            site(data, "add", *files)
        status(mesh, "rosehill")
        until(lambda: doctor(data) == (0, {"sensors": "never heard: parlour, scullery"}), "a sound mesh")

        name, password, *rights = site(data, "login").splitlines()[0].split()
        assert "hallwatch/rosehill/commands/#" in rights[rights.index("reads") :]
        with closing(MqttBus(replace(mesh.address("operator"), username=name, password=password)).connect()) as device:
            for sensor in ("scullery", "parlour", "attic"):
                device.publish(topics.readings("rosehill", sensor), "ON", qos=1, retain=sensor == "attic")
        until(lambda: doctor(data) == (0, {"refusals": "unknown sensor: 1 since ingest started"}), "the refusal")
        assert site(data, "list").split("\t")[:3] == ["rosehill", "live", "2"]

        with closing(MqttBus(mesh.private.agent("rosehill", "parlour")).connect()) as agent:
            agent.publish(topics.agent_health("rosehill", "parlour"), "{}", qos=1, retain=True)
        with mesh.store.writing() as connection:
            accounts.add(connection, "carer", "carer", ["rosehill"])
            accounts.set_sites(connection, "carer", ["rosehill"])
            events = journal.events(connection, "rosehill")
            live = sites.get(connection, "rosehill")
        replay(mesh, live, events)
        with pytest.raises(InputError, match="--yes"):
            site(data, "remove", "rosehill")
        site(data, "remove", "rosehill", "--yes")
        assert site(data, "list") == ""
        assert not [topic for topic in retained(mesh.address("operator"), "hallwatch/#") if "rosehill" in topic]
        assert not [name for name in mentions(data, "rosehill", "scullery", "hush") if name.startswith("hallwatch.db")]
    assert doctor(data)[0] == 1


def test_removing_a_site_from_a_stopped_mesh_clears_the_broker_of_it_alone(tmp_path):
    settings = Settings(data=tmp_path)
    with running_mesh(tmp_path) as mesh:
        enrol(mesh.store, None, UNTRAINED)
        enrol(mesh.store, parse_floorplan("sensors: [hall]"), train([], parse_floorplan("sensors: [hall]")))
        status(mesh, "rosehill")
        status(mesh, "home")
    with closing(Store(settings.store_location)) as store:
        broker = PrivateBroker(tmp_path, store)
        broker.start()
        try:
            for name, sensor in (("home", "hall"), ("rosehill", "scullery")):
                with closing(MqttBus(broker.device(name)).connect()) as device:
                    device.publish(topics.readings(name, sensor), "ON", qos=1)
        finally:
            broker.stop()
        assert "sessions.db" in mentions(tmp_path, "readings/scullery")

        site(tmp_path, "remove", "rosehill", "--yes")
        assert mentions(tmp_path, "rosehill", "scullery") == []
        broker.start()
        try:
            with closing(wiring.connect("ingest", broker.service("ingest"), settings)) as ingest:
                queued = until(Listener(ingest).poll)
            assert [message.topic for message in queued] == [topics.readings("home", "hall")]
        finally:
            broker.stop()


def test_an_export_can_be_read_back_and_holds_no_secret_unless_asked(workbench, home, tmp_path):
    plan = home.model.floorplan.model_copy(update={"notify": parse_floorplan(PLAN).notify})
    workbench.replay(enrol(workbench.store, plan, home.model, history=home.past[:10], live=False), home.future)
    out = tmp_path / "out"
    site(tmp_path, "export", "home", tmp_path / "home.zip")
    zipfile.ZipFile(tmp_path / "home.zip").extractall(out)
    events = read_log(out / "events.csv").events
    assert [event[1:] for event in events] == [event[1:] for event in home.future]
    assert [event.time for event in events] == pytest.approx([event.time for event in home.future], abs=1e-5, rel=0)
    assert len(read_log(out / "history.csv").events) == 10
    expected = engine.detect(home.future, load_model(out / "model.json"))
    assert {json.loads(line)["id"] for line in (out / "alerts.jsonl").open()} == {alert.id for alert in expected}
    assert mentions(out, "hush") == []

    with pytest.raises(InputError, match="--force"):
        site(tmp_path, "export", "home", tmp_path / "home.zip")
    site(tmp_path, "export", "home", tmp_path / "home.zip", "--secrets", "--force")
    assert load_floorplan(zipfile.ZipFile(tmp_path / "home.zip").extract("floorplan.yaml", out)) == plan


def test_the_doctor_reports_what_is_broken_and_changes_nothing(tmp_path):
    code, wrong = doctor(tmp_path / "typo")
    assert (code, set(wrong)) == (1, {"store", "broker"})
    assert not (tmp_path / "typo").exists()

    with closing(Store(tmp_path / "hallwatch.db").migrate()) as store:
        enrol(store, parse_floorplan("sensors: [hall]"))
        (tmp_path / "token").write_text("short")
        (tmp_path / "running.json").write_text("{")
        assert set(doctor(tmp_path)[1]) == {"secrets", "broker", "notify", "model"}
        with store.writing() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
        assert "later release" in doctor(tmp_path)[1]["store"]
    (tmp_path / "hallwatch.db").write_bytes(b"rubbish" * 1000)
    assert "cannot read" in doctor(tmp_path)[1]["store"]


def heard(reports):
    health = MeshHealth(SYSTEM_CLOCK, connected=True, one_look=True)
    for topic, report in reports.items():
        health.hear(Message(topic, encode(report), retained=True))
    return health


def alive(name, age=1, **fields):
    return {topics.health(name): Health(service=name, time=time.time() - age, counts={}, **fields)}


def test_a_silent_or_stuck_worker_fails_but_one_that_was_replaced_by_shares_does_not():
    reports = alive("ingest", 900) | alive("ingest-1", workers=2) | alive("ingest-2", 100, workers=2)
    reports |= alive("monitor", stuck=["home"]) | alive("miner") | alive("gateway")
    failing = [result.check for result in check_services(heard(reports)) if result.status == "fail"]
    assert failing == ["ingest-2", "monitor", "notifier"]


@pytest.mark.parametrize(
    ("change", "faulty", "failing"),
    [
        ({}, {}, set()),
        ({"away": ("parlour",)}, {}, {"agents"}),
        ({"agents": {"parlour": ("old",)}}, {}, {"tables"}),
        ({"time": 1.0}, {}, {"watch"}),
        ({}, {"parlour": "silent"}, {"sensors"}),
    ],
)
def test_each_fault_of_a_site_fails_its_own_check(tmp_path, change, faulty, failing):
    with closing(Store(tmp_path / "hallwatch.db").migrate()) as store:
        stored = enrol(store, parse_floorplan(PLAN), UNTRAINED)
    sound = {"run": stored.run, "live": True, "version": stored.model, "ready": True, "seq": 1, "clock": None}
    sound |= {"time": time.time(), "received": 0, "finished": False, "agents": {"parlour": (stored.model,)}, "away": ()}
    reports = {
        topics.status(stored.id): SiteStatus(**sound | change, heard={}, refused={}),
        topics.situation(stored.id): Situation(faulty=faulty),
    }
    health = heard(reports | alive("monitor"))
    assert {result.check for result in check_site(stored, health, False) if result.status == "fail"} == failing
