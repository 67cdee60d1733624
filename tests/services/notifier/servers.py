"""Other people's servers, on loopback: a household's Mosquitto, and ntfy."""

import json
import os
import socket
import subprocess
from contextlib import closing, contextmanager, suppress

import httpx

from broker.mosquitto import find_mosquitto
from tests.mesh import need_mosquitto, until
from tests.services.notifier.rig import Receiver


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, port):
    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            until(listening, command[0])
            yield
        finally:
            process.kill()


@contextmanager
def household_broker(folder):
    """Yields its URL."""
    need_mosquitto()
    port, config = free_port(), folder / "household.conf"
    config.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    with serving([find_mosquitto(), "-c", config], port):
        yield f"mqtt://127.0.0.1:{port}"


class MockNtfy(Receiver):
    """Publishing and polling, as ntfy's API documents them."""

    def page(self, path):
        topics = path.removesuffix("/json?poll=1").strip("/").split(",")
        messages = [self._message(request) for request in self.requests if "?" not in request.path]
        return "".join(json.dumps(message) + "\n" for message in messages if message["topic"] in topics).encode()

    def _message(self, request):
        if request.path != "/":
            return {"event": "message", "topic": request.path[1:], "message": request.body.decode()}
        priority = ["min", "low", "default", "high", "max"].index(request.headers.get("X-Priority", "default")) + 1
        message = {"event": "message", "priority": priority, **request.json}
        if "X-Click" in request.headers:
            message["click"] = request.headers["X-Click"]
        for button in filter(None, request.headers.get("X-Actions", "").split("; ")):
            action, label, url, *options = button.split(", ")
            fields = {"action": action, "label": label, "url": url, **dict(option.split("=") for option in options)}
            message.setdefault("actions", []).append(fields)
        return message


@contextmanager
def ntfy_server():
    """Yields the host and port of the real program that HALLWATCH_TEST_NTFY names, or else of the mock."""
    if program := os.environ.get("HALLWATCH_TEST_NTFY"):
        port = free_port()
        limit = "--visitor-request-limit-burst=100000"
        with serving([program, "serve", f"--listen-http=127.0.0.1:{port}", limit], port):
            yield f"127.0.0.1:{port}"
    else:
        with closing(MockNtfy()) as mock:
            yield mock.host


class Phone:
    """What ntfy's app does: it shows a topic's messages, and makes a button's request when that is pressed."""

    def __init__(self, host, topic):
        self.url = f"ntfy://{host}/{topic}"
        self._feed, self._client = f"http://{host}/{topic}/json?poll=1", httpx.Client(verify=False)

    def messages(self):
        return [json.loads(line) for line in self._client.get(self._feed).raise_for_status().text.splitlines()]

    def press(self, message, **changes):
        button = message["actions"][0] | changes
        self._client.request(button.get("method", "POST"), button["url"], content=button["body"]).raise_for_status()
