"""A user's own live site, written by the installed wheel: awkward sensor names, TLS, and an agent that stays dead."""

import json
import os
import shlex
import ssl
import sys
import time

import httpx
import pytest

from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.address import Address
from services.deploy.compose import agent_name
from tests.broker.hosting import make_certificate, refusal, writable
from tests.docker.engine import CHECKOUT, run
from tests.docker.stack import eventually, openings

pytestmark = [pytest.mark.docker, pytest.mark.timeout(2400)]

SENSORS = ["Hall #2/+ é", "$HOME ${USER:-x} $$", '--bed: "it\'s" `id` \\']


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("my $home")


@pytest.fixture(scope="module")
def stack(start, folder, tmp_path_factory):
    work = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", work, CHECKOUT)  # A wheel made from the source distribution.
    run(sys.executable, "-m", "zipfile", "--extract", *work.glob("*.whl"), work / "installed")
    (folder / "plan.yaml").write_text(json.dumps({"site": "gran", "sensors": SENSORS}))
    cert, key = make_certificate(folder)
    command = sys.executable, "-m", "services.cli", "compose", "plan.yaml", "--tls-cert", cert, "--tls-key", key
    run(*command, "-o", "compose.yml", cwd=folder, env={**os.environ, "PYTHONPATH": str(work / "installed")})
    with start(folder / "compose.yml", build=True) as running:
        running.wait_for_log("console", "Alerts: ")
        running.wait_for_log("gateway", "has started")
        yield running


@pytest.fixture(scope="module")
def api(stack, folder):
    headers = {"Authorization": f"Bearer {stack.console('cat', 'token').strip()}"}
    trust = ssl.create_default_context(cafile=folder / "cert.pem")
    page = f"https://127.0.0.1:{stack.http_port}"
    assert page in stack.log("console")
    with httpx.Client(base_url=page, headers=headers, verify=trust, trust_env=False, timeout=60) as client:
        yield client


def status(stack):
    """Ingest's view of the site, once it has one."""
    login = json.loads(stack.console("cat", "running.json"))["broker"]
    where = "-h", login["host"], "-p", login["port"], "-u", login["username"], "-P", login["password"]
    return json.loads(stack.console("mosquitto_sub", *where, "-t", topics.status("gran"), "-C", "1", "-W", "300"))


def test_every_agent_gets_its_sensors_name_as_it_was_written(stack):
    eventually(lambda: {name for name, held in status(stack)["agents"].items() if held} == set(SENSORS), "the agents")


def test_a_device_sends_readings_over_tls_and_not_without(stack, folder):
    username, password = stack.console("hallwatch", "site", "login").split()[:2]
    assert refusal(Address("127.0.0.1", stack.mqtt_port, username, password))
    device = Address("127.0.0.1", stack.mqtt_port, username, password, True, str(folder / "cert.pem"))
    eventually(lambda: status(stack)["ready"], "the site")
    assert len(writable(device, [topics.readings("gran", name) for name in SENSORS], "ON")) == 3
    eventually(lambda: set(status(stack)["heard"]) == set(SENSORS), "the readings")


def test_the_page_is_served_over_tls_and_not_without(stack, api):
    assert api.get("/api/sites/gran").status_code == 200
    with pytest.raises(httpx.TransportError):
        httpx.get(f"http://127.0.0.1:{stack.http_port}/health", trust_env=False)


def test_a_backup_brings_back_the_logins_and_every_container_takes_them_up(stack):
    logins = stack.console("hallwatch", "site", "login")
    stack.console("hallwatch", "backup", "saved")
    stack.compose("exec", "-T", "broker", "rm", "keys/broker")
    stack.compose("restart", "broker")
    eventually(lambda: stack.log("broker").count("has started") == 2, "the broker, with another secret")
    assert stack.console("hallwatch", "site", "login") != logins
    stack.compose("stop")
    stack.compose("run", "--rm", "-T", "broker", "restore", "saved", "--force")
    stack.compose("start")
    eventually(lambda: stack.log("console").count("Alerts: ") == 2, "the console")
    assert stack.console("hallwatch", "site", "login") == logins

    def failing():
        checks = openings(stack.console("hallwatch", "doctor", "--json", check=False))
        return {check["check"] for check in checks if check["status"] == "fail"}

    eventually(lambda: failing() == {"notify"}, "all to be well, but that this site names no contacts")


def test_an_agent_that_stays_dead_raises_a_system_alert_within_a_minute(stack):
    eventually(lambda: (now := status(stack))["ready"] and not now["away"], "the agents")
    subscribe = next(line for line in stack.log("console").splitlines() if line.startswith("Alerts: "))
    run("docker", "kill", stack.container(agent_name(SENSORS[1])))
    killed = time.time()
    heard = stack.compose("exec", "-T", "broker", *shlex.split(subscribe)[1:], "-C", "1", "-W", "200")
    alert = Alert.model_validate_json(heard.stdout)
    assert (alert.category, alert.kind, alert.sensor) == ("system", "agent_down", SENSORS[1])
    assert alert.time.timestamp() - killed < 60
