"""A Compose stack under test: a project of its own, on free ports, removed afterwards with its volumes."""

import json
import os
import secrets
import socket
import time
from contextlib import contextmanager

from tests.docker.engine import run

PATIENCE = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, what):
    """Like `tests.mesh.until`, but slower and more patient: each look starts a process."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(1)
    return found


def openings(text):
    """Alerts printed as JSON lines, without the site, which differs between a site and its replay."""
    return [{**json.loads(line), "site": ""} for line in text.splitlines()]


class Stack:
    def __init__(self, compose, base, file, **variables):
        self.project = f"hallwatch-test-{secrets.token_hex(3)}"
        self.http_port, self.mqtt_port = free_port(), free_port()
        self.command = [*compose, "--project-name", self.project, "--file", file]
        ports = {"HALLWATCH_HTTP_PORT": str(self.http_port), "HALLWATCH_MQTT_PORT": str(self.mqtt_port)}
        self.environment = {**os.environ, "HALLWATCH_BASE": base, **ports, **variables}

    def compose(self, *arguments, **options):
        return run(*self.command, *arguments, env=self.environment, **options)

    def console(self, *command, **options):
        return self.compose("exec", "-T", "console", *command, **options).stdout

    def container(self, service):
        return f"{self.project}-{service}-1"

    def log(self, service):
        done = run("docker", "logs", self.container(service))
        return done.stdout + done.stderr

    def wait_for_log(self, service, text):
        return eventually(lambda: text in (log := self.log(service)) and log, f"{text!r} from {service}")

    def inspect(self):
        """What the engine knows of each container, by service."""
        containers = json.loads(run("docker", "inspect", *self.compose("ps", "--all", "--quiet").stdout.split()).stdout)
        return {each["Config"]["Labels"]["com.docker.compose.service"]: each for each in containers}

    def model(self, site):
        """The model that the miner has trained, as JSON; empty until there is one."""
        script = (
            "import sys; from services.deploy.data_folder import open_store\n"
            "from services.deploy.settings import Settings\n"
            "from services.store import sites\n"
            "with open_store(Settings()).reading() as connection:\n"
            "    if version := sites.get(connection, sys.argv[1]).model:\n"
            "        print(sites.model(connection, sys.argv[1], version).model_dump_json())"
        )
        return self.console("python3", "-c", script, site)


@contextmanager
def started(compose, base, file, *, build=False, **variables):
    stack = Stack(compose, base, file, **variables)
    try:
        stack.compose("up", "--detach", *() if build else ("--no-build",))
        yield stack
    finally:
        print(stack.compose("logs", "--tail", "15", check=False).stdout)
        stack.compose("down", "--volumes", "--timeout", "2", check=False)


def detected(hallwatch, stack, folder, site="home"):
    """What `detect` makes of a simulated stack's replay, with the model that the stack learned."""
    (folder / "replay.csv").write_text(stack.console("cat", "example/replay.csv"))
    (folder / "model.json").write_text(stack.model(site))
    done = hallwatch("detect", folder / "replay.csv", "--model", folder / "model.json", "--json")
    assert done.stdout, done.stderr
    return openings(done.stdout)


def stored(stack, site):
    """The ids of a site's alerts."""
    return sorted(alert["id"] for alert in openings(stack.console("hallwatch", "alerts", "--json", "--site", site)))


def peak_mib(stack, service):
    """The most that the container's Python process has had resident."""
    script = "grep -l '^Name:.python' /proc/[0-9]*/status | xargs grep -h VmHWM"
    return int(run("docker", "exec", stack.container(service), "sh", "-c", script).stdout.split()[1]) / 1024


def memory_mib(stack):
    """By service: what `docker stats` counts, and the part of that which is no cache of files."""
    script = "cd /sys/fs/cgroup; cat memory.current memory.stat || cat memory/memory.usage_in_bytes memory/memory.stat"
    names = {stack.container(service): service for service in stack.inspect()}
    listed = run("docker", "stats", "--no-stream", "--format", "{{.Name}} {{.MemUsage}}", *names).stdout
    found = {}
    for name, shown, *_ in map(str.split, listed.splitlines()):
        total, *lines = run("docker", "exec", name, "sh", "-c", script).stdout.splitlines()
        counts = {key: int(value) for key, value in map(str.split, lines)}
        own = int(total) - counts["active_file"] - counts["inactive_file"]
        found[names[name]] = float(shown.removesuffix("MiB")), own / 2**20
    return found
