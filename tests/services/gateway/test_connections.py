"""Clients that stall."""

import resource
import select
import socket
import subprocess
import sys
from contextlib import ExitStack, closing

import httpx
import pytest

from services.deploy.data_folder import Running, note
from tests.mesh import until
from tests.services.gateway.rig import an_alert, streaming
from tests.services.notifier.rig import Receiver

LOGIN = b"POST /api/session HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n{"
STALLS = {"silent": b"", "in the headers": b"GET / HTTP/1.1\r\nHost:", "in the body": LOGIN}


@pytest.fixture
def stall(rig):
    with ExitStack() as links:

        def connect(said):
            link = links.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(rig.gateway.url).port)))
            link.sendall(said)
            return link

        yield connect


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("services.gateway.connections.PATIENCE_SECONDS", 0.5)
    monkeypatch.setattr("services.gateway.connections.SWEEP_SECONDS", 0.05)


def has_ended(link):
    poller = select.poll()
    poller.register(link, select.POLLRDHUP)
    return bool(poller.poll(0))


@pytest.mark.parametrize("said", STALLS.values(), ids=STALLS)
def test_a_stalled_client_is_cut_off_and_a_quiet_stream_is_not(impatient, rig, stall, said):
    with streaming(rig.owner, "/api/sites/home/stream") as events:
        link = stall(said)
        until(lambda: has_ended(link))
        rig.record(an_alert())
        assert next(events)[0] == "alert"


def test_a_trickle_of_headers_earns_no_time(impatient, stall):
    link = stall(b"GET / HTTP/1.1\r\nX: ")
    assert until(lambda: has_ended(link) or not link.send(b"x"))


@pytest.mark.parametrize("said", STALLS.values(), ids=STALLS)
def test_past_the_cap_the_longest_stalled_make_way(rig, stall, said):
    rig.gateway._socket.limit = 20
    with streaming(rig.owner, "/api/sites/home/stream") as events:
        links = [stall(said) for _ in range(100)]
        until(lambda: sum(not has_ended(link) for link in links) < 20)
        assert rig.client().get("/health").status_code == 200
        rig.record(an_alert())
        assert next(events)[0] == "alert"


def test_garbled_requests_are_logged_ever_more_seldom(stall, caplog):
    for _ in range(100):
        assert stall(b"\0\r\n\r\n").recv(12) == b"HTTP/1.1 400"
    assert len([record for record in caplog.records if record.name == "uvicorn.error"]) <= 7


def test_alerts_go_on_while_more_clients_stall_than_the_mesh_may_open_files(hallwatch, tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    up = f"ulimit -n 1024; exec {sys.executable} -m services.cli up --floorplan plan.yaml --http-port 0 --mqtt-port 0"
    with ExitStack() as undo:
        phone = undo.enter_context(closing(Receiver()))
        (tmp_path / "plan.yaml").write_text(f"sensors: [hall]\nnotify: [{{webhook: '{phone.url('/')}'}}]")
        log = undo.enter_context((tmp_path / "log").open("w"))
        mesh = undo.enter_context(subprocess.Popen(["sh", "-c", up], cwd=tmp_path, stdout=log, stderr=log))
        undo.callback(mesh.terminate)
        until(note(tmp_path / "hallwatch-data").exists, "the mesh")
        page = Running.model_validate_json(note(tmp_path / "hallwatch-data").read_text()).page
        for said in [*STALLS.values()] * 400:
            undo.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(page).port))).sendall(said)
        assert httpx.get(page, trust_env=False).status_code == 200
        drill = hallwatch("drill", cwd=tmp_path)
        assert drill.returncode == 0, drill.stdout
        assert phone.events("/") == ["opened"]
    assert (tmp_path / "log").stat().st_size < 10_000
