import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from broker.mosquitto import find_mosquitto
from broker.private import SITES_PER_SECOND, PrivateBroker
from hallwatch.errors import InputError
from hallwatch.floorplan.schema import Floorplan
from services.bus.mqtt import MqttBus
from services.store import accounts, sites
from tests.broker.hosting import hosted, make_certificate, refusal, retained, send, writable
from tests.clock import FakeClock
from tests.mesh import until

READING = "hallwatch/home/readings/hall"


@contextmanager
def following(broker):
    stop = threading.Event()
    thread = threading.Thread(target=broker.run, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_an_account_added_while_it_runs_gets_in_and_is_thrown_out_when_removed(host):
    viewer = host.broker.viewer("home")
    with following(host.broker):
        with host.store.writing() as connection:
            carer = replace(viewer, username="carer", password=accounts.add(connection, "carer", "carer", [], None))
        until(lambda: not refusal(carer), "the login")
        with closing(MqttBus(carer).connect()) as bus:
            with host.store.writing() as connection:
                accounts.remove(connection, "carer")
            until(lambda: bus.receive(0.02) is not None and bus.failure == "Not authorized", "the refusal")


def test_a_site_taken_from_an_account_falls_silent_on_its_open_connection(host):
    carer = host.add_account("carer", "carer", "home", "other")
    with (
        closing(MqttBus(carer)) as listening,
        closing(MqttBus(host.broker.service("monitor")).connect()) as monitor,
    ):
        listening.subscribe("#", qos=1)
        listening.connect()
        with host.store.writing() as connection:
            accounts.set_sites(connection, "carer", ["other"])
        host.broker.sync()
        assert not refusal(carer)
        assert send(monitor, "hallwatch/home/alerts/overstay")
        assert send(monitor, "hallwatch/other/alerts/overstay")
        assert until(lambda: listening.receive(0.02))[0].topic == "hallwatch/other/alerts/overstay"


def test_a_removed_sites_logins_do_not_open_a_new_site_of_that_name(host):
    before = host.broker.device("home"), host.broker.viewer("home")
    with host.store.writing() as connection:
        sites.remove(connection, "home")
    with pytest.raises(InputError, match="no site called 'home'"):
        host.broker.device("home")
    host.add_sites("home")
    assert writable(host.broker.device("home"), [READING])
    assert all("Not authorized" in refusal(address) for address in before)


def test_a_thousand_sites_each_have_their_logins_and_an_idle_sync_writes_nothing(host):
    host.add_sites(*(f"flat-{number}" for number in range(1000)))
    topics = [f"hallwatch/flat-{number}/readings/hall" for number in (0, 99, 999)]
    assert writable(host.broker.device("flat-99"), topics) == {topics[1]}
    written = (host.data / "broker" / "access").stat().st_ino
    host.broker.sync()
    assert (host.data / "broker" / "access").stat().st_ino == written


def test_with_many_sites_changes_are_gathered_between_reloads(host, monkeypatch):
    monkeypatch.setattr(host.store, "clock", clock := FakeClock())
    host.add_sites(*(f"flat-{number}" for number in range(10 * SITES_PER_SECOND)))
    passwords, logins = host.data / "broker" / "passwords", []

    def one_second(_):
        logins.append(passwords.read_text().count("device@new-"))
        with host.store.writing() as connection:
            sites.add(connection, f"new-{len(logins)}", Floorplan(sensors=["hall"]))
        clock.advance(1)
        return len(logins) > 15

    host.broker.run(SimpleNamespace(wait=one_second))
    assert sorted(set(logins)) == [0, 1, 12]


@pytest.mark.parametrize("wiped", [False, True])
def test_a_killed_mosquitto_comes_back_with_the_same_port_and_logins(host, wiped):
    device, pid = host.broker.device("home"), host.broker.pid
    if wiped:
        shutil.rmtree(host.data / "broker")
    os.kill(pid, signal.SIGKILL)
    with following(host.broker):
        until(lambda: host.broker.pid != pid, "a new Mosquitto")
    assert writable(device, [READING])


def test_a_restart_keeps_what_is_queued_for_ingest_and_what_is_retained(host):
    def ingest():
        bus = MqttBus(host.broker.service("ingest"), "ingest", durable=True)
        bus.subscribe(READING, qos=1)
        return closing(bus.connect())

    with ingest() as bus:
        assert send(bus, "hallwatch/home/status", retain=True)
    host.broker.stop()
    host.broker.start()
    assert writable(host.broker.device("home"), [READING])
    assert retained(host.broker.service("operator")) == {"hallwatch/home/status"}
    with ingest() as bus:
        assert until(lambda: bus.receive(0.02))[0].topic == READING


def test_a_crash_brings_back_nothing_that_had_been_withdrawn(host):
    table, miner = "hallwatch/home/tables/hall/v1", host.broker.service("miner")
    for payload in ("x", ""):
        host.broker.stop()
        host.broker.start()
        with closing(MqttBus(miner).connect()) as bus:
            assert send(bus, table, payload, retain=True)
    os.kill(host.broker.pid, signal.SIGKILL)
    host.broker.stop()
    host.broker.start()
    assert retained(host.broker.service("agents")) == set()


@pytest.mark.parametrize("damage", [lambda whole: whole[:-20], lambda _: b"", lambda _: b"not a database at all" * 9])
def test_a_damaged_file_of_sessions_does_not_keep_it_from_starting(host, damage):
    with closing(MqttBus(host.broker.service("ingest")).connect()) as bus:
        send(bus, "hallwatch/home/status", retain=True)
    host.broker.stop()
    file = host.data / "broker" / "sessions.db"
    file.write_bytes(damage(file.read_bytes()))
    host.broker.start()
    assert writable(host.broker.device("home"), [READING])


def test_mosquitto_does_not_outlive_a_killed_parent(tmp_path):
    script = (
        "import pathlib, sys; from tests.broker.hosting import Host\n"
        "host = Host(pathlib.Path(sys.argv[1])); host.broker.start(); print(host.broker.pid, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2], **pipes) as parent:
        mosquitto = psutil.Process(int(parent.stdout.readline()))
        port = mosquitto.net_connections()[0].laddr.port
        parent.kill()

    def closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    until(closed, "the port to close")


def test_it_listens_on_loopback_and_keeps_its_files_private(host):
    listening = [link.laddr for link in psutil.Process(host.broker.pid).net_connections() if link.status == "LISTEN"]
    assert listening == [("127.0.0.1", host.broker.port)]
    password = host.broker.service("ingest").password
    host.broker.stop()
    files = [*host.data.glob("broker/*"), *host.data.glob("keys/*")]
    assert {file.name for file in files} == {"broker", "passwords", "access", "mosquitto.conf", "sessions.db"}
    assert not any(path.stat().st_mode & 0o077 for file in files for path in (file, file.parent))
    assert not any(password.encode() in file.read_bytes() for file in files)


def test_refused_logins_are_logged_ever_more_rarely(host, caplog):
    wrong = replace(host.broker.device("home"), password="wrong")
    assert all(refusal(wrong) for _ in range(10))
    host.broker.stop()
    told = [line.rpartition(" (")[2] for line in caplog.messages if "not authorised" in line]
    assert told == [f"{count} so far)" for count in (1, 2, 4, 8)]


def test_two_deployments_share_no_password(host, tmp_path):
    other = PrivateBroker(tmp_path / "elsewhere", host.store).service("operator")
    assert "Not authorized" in refusal(replace(other, port=host.broker.port))


def test_a_taken_port_and_a_damaged_secret_are_explained(host):
    with pytest.raises(InputError, match=f"port {host.broker.port}: Address already in use"):
        PrivateBroker(host.data, host.store, port=host.broker.port).start()
    (host.data / "keys" / "broker").write_text("")
    with pytest.raises(InputError, match="is damaged"):
        PrivateBroker(host.data, host.store)


def test_mosquitto_is_found_in_the_sbin_beside_a_folder_on_the_path(tmp_path, monkeypatch):
    (tmp_path / "sbin").mkdir()
    (tmp_path / "sbin" / "mosquitto").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert find_mosquitto() == tmp_path / "sbin" / "mosquitto"


def test_with_tls_devices_need_it_and_check_the_certificate(tmp_path):
    cert, key = make_certificate(tmp_path / "my keys")
    with hosted(tmp_path / "my data", tls_cert=cert, tls_key=key) as host:
        device = host.broker.device("home")
        assert writable(replace(device, ca_file=str(cert)), [READING])
        assert "CERTIFICATE_VERIFY_FAILED" in refusal(device)
        with socket.create_connection((device.host, device.port), timeout=30) as plain:
            plain.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x3c\x00\x00")
            with suppress(ConnectionResetError):
                assert not plain.recv(1).startswith(b"\x20"), "a CONNACK came without TLS"
        inner = host.broker.service("ingest")
        assert (inner.host, inner.tls, refusal(inner)) == ("127.0.0.1", False, "")


def test_a_certificate_that_cannot_be_used_is_explained(host, tmp_path):
    cert, _ = make_certificate(tmp_path / "one")
    _, stranger = make_certificate(tmp_path / "two")
    for key, cause in ((None, "both"), (stranger, "not a PEM certificate and its"), (tmp_path / "no", "No such file")):
        with pytest.raises(InputError, match=cause):
            PrivateBroker(host.data, host.store, tls_cert=cert, tls_key=key)
