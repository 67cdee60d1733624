"""Starting from a data folder in which something is amiss."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress

import httpx
import pytest

from hallwatch.floorplan.file import dump_floorplan
from hallwatch.training import train
from services.bus.local import LocalBroker
from services.deploy import wiring
from services.deploy.data_folder import open_store
from services.deploy.doctor import survey
from services.deploy.local_mesh import Mesh
from services.deploy.settings import Settings
from services.sites.changes import enrol
from services.store.database import Store
from tests.mesh import until
from tests.services.notifier.rig import Receiver, floorplan


@pytest.mark.parametrize("first", [Mesh, lambda settings: closing(open_store(settings))])
def test_an_empty_database_in_a_folder_that_has_been_used_is_told_of(tmp_path, caplog, first):
    def data_checks():
        return [result.status for result in survey(settings) if result.check == "data"]

    with Mesh(settings := Settings(data=tmp_path)) as mesh:
        enrol(mesh.store, floorplan())
    assert (caplog.text, data_checks()) == ("", [])
    settings.store_location.write_bytes(b"")
    with first(settings):
        assert "hallwatch restore" in caplog.text
    assert data_checks() == ["fail"]
    with Mesh(settings) as mesh:
        enrol(mesh.store, floorplan())
    assert data_checks() == ["warn"]


@pytest.mark.faults
@pytest.mark.parametrize("stored", [True, False])
def test_up_on_a_full_disk_tells_the_contacts_and_starts_when_there_is_room(tmp_path, stored):
    if os.geteuid():
        pytest.fail("This test mounts a small disk, so run it as root.")
    with ExitStack() as stack:
        (disk := tmp_path / "a disk?").mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
        phone = stack.enter_context(closing(Receiver()))
        plan = floorplan(notify=[{"webhook": phone.url("/")}])
        (tmp_path / "plan.yaml").write_text(dump_floorplan(plan))
        if stored:
            with Mesh(Settings(data=disk / "data")) as mesh:
                enrol(mesh.store, plan, train([], plan))
        with suppress(OSError):
            (disk / "filler").write_bytes(bytes(2**24))
        options = ["--data", disk / "data", "--http-port=0", "--mqtt-port=0"]
        options += [] if stored else ["--floorplan", tmp_path / "plan.yaml"]
        up = stack.enter_context(subprocess.Popen([sys.executable, "-P", "-m", "services.cli", "up", *options]))
        stack.callback(up.terminate)
        until(lambda: phone.events("/") == ["blind"], "the contact to hear")
        (disk / "filler").unlink()
        until(lambda: phone.events("/") == ["blind", "watching"], "the mesh to start")
    assert up.returncode == 0


def test_the_ports_that_kubernetes_injects_are_not_taken_for_settings(monkeypatch):
    monkeypatch.setenv("HALLWATCH_MQTT_PORT", "tcp://10.96.0.7:1883")
    monkeypatch.setenv("HALLWATCH_HTTP_PORT", "tcp://10.96.0.8:80")
    assert Settings.load().model_dump() == Settings.model_construct().model_dump()
    assert Settings.load(mqtt_port=1).mqtt_port == 1


def test_gateways_on_one_database_agree_on_the_token_and_on_sessions(tmp_path):
    def start(name):
        settings = Settings(data=tmp_path / name, database=f"sqlite:///{tmp_path}/db", http_port=0)
        gateway, stop = wiring.gateway(store, LocalBroker().connect, settings), threading.Event()
        (thread := threading.Thread(target=gateway.run, args=(stop,))).start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        return gateway.url, (settings.data / "token").read_text().strip()

    with closing(Store(tmp_path / "db").migrate()) as store, ExitStack() as stack:
        (first, token), (second, same) = start("a"), start("b")
        browser = stack.enter_context(httpx.Client(trust_env=False))
        browser.post(f"{first}/api/session", json={"password": token}).raise_for_status()
        assert (browser.get(f"{second}/api/sites").status_code, same) == (200, token)
        (tmp_path / "b/token").unlink()
        (_, renewed), (restarted, followed) = start("b"), start("a")
        assert followed == renewed != token
        assert browser.get(f"{restarted}/api/sites").status_code == 401
