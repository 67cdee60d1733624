"""The systemd service, against a stand-in for `systemctl`; the add-on, against a stand-in for the Supervisor."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import pytest
import yaml
from typer.testing import CliRunner

from hallwatch.errors import InputError
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.cli.commands.install import command
from services.deploy import systemd
from services.deploy.addon import find_broker
from services.store import sites
from services.store.database import Store
from tests.mesh import until
from tests.services.notifier.rig import Receiver
from tests.services.notifier.servers import household_broker

ODD = 'Gran\'s "100%" $HOME'


def install(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """A file that lists what was asked of systemd."""
    (tmp_path / "bin").mkdir()
    for name in ("systemctl", "loginctl"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr(systemd, "SYSTEM_UNITS", tmp_path / "systemd/system")
    (tmp_path / ODD).mkdir()
    monkeypatch.chdir(tmp_path / ODD)
    return tmp_path / "calls"


@pytest.mark.parametrize("scope", ["system", "user"])
def test_one_command_installs_and_starts_a_service_with_its_secrets_apart(calls, tmp_path, monkeypatch, scope):
    monkeypatch.setattr(os, "geteuid", lambda: 0 if scope == "system" else 1000)
    monkeypatch.setenv("SUDO_USER", "nobody")
    monkeypatch.setenv("HALLWATCH_BROKER", 'mqtt://u:hush$"@127.0.0.1:9')
    (plan := tmp_path / ODD / "plan.yaml").write_text("sensors: [hall]")
    install("service", "--floorplan", "plan.yaml")

    unit, environment = (tmp_path / "systemd" / scope / f"hallwatch.{end}" for end in ("service", "env"))
    keys = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
    words = shlex.split(keys["ExecStart"].replace("%%", "%").replace("$$", "$"))
    assert words[-3:] == ["up", f"--data={tmp_path / ODD}/hallwatch-data", f"--floorplan={plan}"]
    assert (keys.get("User"), keys["Restart"]) == ("nobody" if scope == "system" else None, "always")
    assert ("hush" in unit.read_text(), environment.stat().st_mode & 0o777) == (False, 0o600)
    assert r'HALLWATCH_BROKER="mqtt://u:hush\$\"@127.0.0.1:9"' in environment.read_text()
    asked = calls.read_text().replace(" --user", "").splitlines()
    assert asked[-2:] == ["systemctl enable hallwatch", "systemctl restart hallwatch"]
    assert ("enable-linger" in asked[0]) == (scope == "user")


@pytest.mark.package
def test_systemd_finds_no_fault_in_the_unit(calls, tmp_path, monkeypatch):
    if not shutil.which("systemd-analyze"):
        pytest.fail("This test needs systemd-analyze: `apt-get install systemd`.")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    install("service")
    unit = tmp_path / "systemd/system/hallwatch.service"
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=False)
    assert (checked.returncode, "hallwatch" in checked.stderr) == (0, False), checked.stderr


def test_nothing_is_installed_for_a_floorplan_that_would_not_start(calls):
    with pytest.raises(InputError, match=r"missing\.yaml"):
        install("service", "--floorplan", "missing.yaml")
    assert not calls.exists()


def test_the_addon_can_be_written_again_but_not_over_something_else(tmp_path):
    for _ in range(2):
        install("addon", tmp_path / "hallwatch")
    config = yaml.safe_load((tmp_path / "hallwatch/config.yaml").read_text())
    assert {"name", "version", "slug", "description", "arch"} <= config.keys() - {"ports"}
    assert (tmp_path / "hallwatch/Dockerfile").read_text().count("AS addon") == 1
    with pytest.raises(InputError, match="in the way"):
        install("addon", tmp_path)


class Supervisor(Receiver):
    """`GET /services/mqtt`, as the Supervisor answers it."""

    mqtt = None

    def page(self, path):
        return json.dumps({"result": "ok", "data": self.mqtt} if self.mqtt else {"result": "error"}).encode()


@contextmanager
def running_addon(folder, supervisor, password):
    """Yields a client of its page."""
    (folder / "options.json").write_text(json.dumps({"password": password}))
    settings = {"HALLWATCH_HTTP_PORT": "0", "HALLWATCH_MQTT_PORT": "0", "SUPERVISOR_TOKEN": "granted"}
    command = [sys.executable, "-P", "-m", "services.cli", "serve", "addon", "--data", folder / "data"]
    command += ["--options", folder / "options.json", "--supervisor", supervisor.url("")]
    with subprocess.Popen(command, env=os.environ | settings) as process:
        try:
            until((note := folder / "data/running.json").exists, "the add-on")
            with httpx.Client(base_url=json.loads(note.read_text())["page"], trust_env=False, timeout=60) as page:
                yield page
        finally:
            process.terminate()


def test_the_addon_finds_the_broker_never_shows_its_password_and_follows_a_new_one(tmp_path):
    def stored_broker():
        with closing(Store(tmp_path / "data/hallwatch.db")) as store, store.reading() as connection:
            return Address.parse(sites.get(connection, "home").floorplan.sources[0].broker)

    with closing(Supervisor()) as supervisor, household_broker(tmp_path) as url:
        with closing(MqttBus(address := Address.parse(url)).connect()) as zigbee:
            zigbee.publish("zigbee2mqtt/Hall motion", '{"occupancy": false}', qos=1, retain=True)
        supervisor.mqtt = {"host": address.host, "port": address.port, "username": "addons", "password": "hush/1"}
        with running_addon(tmp_path, supervisor, "a long password") as page:
            session = page.post("/api/session", json={"name": "admin", "password": "a long password"})
            page.headers["X-CSRF-Token"] = session.raise_for_status().json()["csrf_token"]
            assert page.get("/api/discovery").json() == {"broker": url}
            assert len(page.post("/api/discovery", json={"broker": url}).json()) == 1
            plan = f"{{sensors: [hall], sources: [{{broker: '{url}', preset: zigbee2mqtt}}]}}"
            page.post("/api/sites", json={"floorplan": plan}).raise_for_status()
            assert "hush" not in page.get("/api/sites/home/settings").text
        assert (stored_broker().username, stored_broker().password) == ("addons", "hush/1")
        assert supervisor.at("/services/mqtt")[0].headers["Authorization"] == "Bearer granted"

        supervisor.mqtt["password"] = "hush/2"
        with running_addon(tmp_path, supervisor, "short") as page:
            assert page.get("/health").status_code < 500
        assert stored_broker().password == "hush/2"


def test_the_addon_does_without_a_broker_that_the_supervisor_does_not_have():
    with closing(Supervisor()) as supervisor:
        supervisor.script["/services/mqtt"].append(400)
        assert find_broker(supervisor.url("")) is None
