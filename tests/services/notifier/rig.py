"""A notifier turned by hand, and a web server on loopback for it to talk to."""

import json
import threading
import time
from collections import defaultdict
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from hallwatch.alerts.situation import Situation
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.local import LocalBroker
from services.bus.payloads import Health
from services.notifier.service import NotifierService
from services.store import alerts, commands, outbox, sites
from services.store.database import Store
from tests.clock import FakeClock
from tests.mesh import until
from tests.services.gateway.rig import a_status


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Answers 200, or the statuses in `script` for a path. A path in `stuck` hangs until the server is closed."""

    def __init__(self, host="127.0.0.1"):
        self.requests, self.script, self.stuck = [], defaultdict(list), set()
        self._closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status = receiver.script[self.path].pop(0) if receiver.script[self.path] else 200
                receiver.requests.append(Request(self.path, dict(self.headers), body, status))
                if self.path in receiver.stuck:
                    receiver._closing.wait()
                    return
                page = receiver.page(self.path)
                self.send_response(status)
                self.send_header("Content-Length", str(len(page)))
                self.send_header("Location", "/moved")
                self.end_headers()
                self.wfile.write(page)

            def do_GET(self):
                self.do_POST()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((host, 0), Handler)
        self.host = f"{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def page(self, path):
        return b""

    def url(self, path):
        return f"http://{self.host}{path}"

    def at(self, path):
        return [request for request in self.requests if request.path == path]

    def got(self, path):
        """The JSON of what was accepted."""
        return [request.json for request in self.at(path) if request.status == 200]

    def events(self, path):
        return [body["event"] for body in self.got(path)]

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()


def floorplan(**sections):
    plan = {"name": "Mum's flat", "timezone": "Europe/Paris", "sensors": ["hall", "bathroom"]}
    return Floorplan.model_validate(plan | sections)


def moment(ago=0.0):
    return datetime.fromtimestamp(time.time() - ago, UTC)


class Rig:
    """Stands in for ingest and the monitor: it reports that they are alive, and stores alerts and their changes."""

    def __init__(self, where):
        self.clock = FakeClock()
        self.store = Store(where, self.clock).migrate()
        self.silent = set()
        """The topics of the reports that have stopped coming."""
        self.broker = LocalBroker()
        self.bus = self.broker.connect()
        self.service = NotifierService(self.broker.connect(), self.store, self.clock)

    def restart(self):
        self.service.close()
        self.service.bus.close()
        self.service = NotifierService(self.broker.connect(), self.store, self.clock)

    def add(self, site="home", live=True, asked=None, model="v", **sections):
        with self.store.writing() as connection:
            sites.add(connection, site, floorplan(site=site, **sections), live=live, notify=asked)
            sites.change(connection, site, model=model)
        self.bus.publish(topics.situation(site), Situation(), retain=True)
        self.bus.publish(topics.refresh(site), "")

    def edit(self, **sections):
        with self.store.writing() as connection:
            sites.change(connection, "home", floorplan=floorplan(**sections))
        self.bus.publish(topics.refresh("home"), "")

    def open(self, **fields):
        usual = {"id": "a1", "site": "home", "category": "care", "kind": "overstay", "severity": "high"}
        return self._record(Alert(**usual | {"time": moment(), "reason": "In the bathroom for 52 min."} | fields))

    def revise(self, alert, **fields):
        return self._record(alert.model_copy(update={"revision": alert.revision + 1, "updated": moment(), **fields}))

    def _record(self, alert):
        with self.store.writing() as connection:
            alerts.record(connection, [alert])
        return alert

    def rows(self, subject="a1", site="home"):
        with self.store.reading() as connection:
            return outbox.about(connection, site, subject)

    def controls(self):
        with self.store.reading() as connection:
            return [control for _, _, control in commands.waiting(connection)]

    def turn(self, seconds=1):
        self.clock.advance(seconds)
        with self.store.reading() as connection:
            runs = sites.revisions(connection)
        reports = {topics.status(site): a_status(run, time=self.clock.machine()) for site, (run, _) in runs.items()}
        reports[topics.health("monitor")] = Health(service="monitor", time=self.clock.machine(), counts={})
        for topic in reports.keys() - self.silent if self.service.bus.ready else ():
            self.bus.publish(topic, reports[topic], retain=True)
        self.service.turn(0)
        return self.service.watchdog.check()

    def until(self, condition, what="the condition", seconds=1):
        def turned():
            self.turn(seconds)
            return condition()

        return until(turned, what)

    def settle(self):
        """Until everything stored is fanned out, and nothing is due."""

        def quiet():
            with self.store.reading() as connection:
                waiting = alerts.not_yet(connection, "notified") or outbox.new_summaries(connection)
                return not waiting and not outbox.due(connection, self.clock.wall())

        self.until(quiet, "an empty outbox")
        assert not self.service.counts["failures"]

    def close(self):
        self.service.close()
        self.store.close()
