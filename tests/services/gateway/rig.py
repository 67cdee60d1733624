"""A real gateway on loopback and an in-process bus. The test plays the part of the other services."""

import json
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import cache

import httpx

from hallwatch.alerts.situation import Situation
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.alert import Alert
from hallwatch.training import train
from services.bus import topics
from services.bus.local import LocalBroker
from services.bus.payloads import Health, SiteStatus
from services.gateway.server import Gateway
from services.store import accounts, alerts, commands, sites
from tests.mesh import until

TOKEN = "the-owners-token-for-tests"
SENSORS = ("hall", "kitchen", "bedroom")
NOON = datetime(2025, 1, 6, 12, tzinfo=UTC)


@cache
def blank_model(sensors=SENSORS):
    return train([], Floorplan(sensors=list(sensors)))


def an_alert(site="home", id="a1", **changes):
    usual = {"category": "care", "kind": "overstay", "severity": "high", "time": NOON, "reason": "In the hall for 2 h."}
    return Alert(site=site, id=id, **{**usual, **changes})


def a_status(run, **changes):
    usual = {
        "time": time.time(),
        "live": True,
        "version": "v",
        "ready": True,
        "seq": 5,
        "clock": time.time(),
        "received": 0,
    }
    return SiteStatus(
        run=run, **usual | {"finished": False, "agents": {}, "away": (), "heard": {}, "refused": {}} | changes
    )


class Rig:
    def __init__(self, store, gateway, bus, undo):
        self.store, self.gateway, self.bus, self._undo = store, gateway, bus, undo
        self.listener = gateway.deployment.listener
        self.stop = threading.Event()
        self.thread = threading.Thread(target=gateway.run, args=(self.stop,))
        self.owner = self.client(TOKEN)

    def client(self, token=None, **options):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        options = {"verify": False, "trust_env": False, "timeout": 60, **options}
        return self._undo.enter_context(httpx.Client(base_url=self.gateway.url, headers=headers, **options))

    def add_site(self, site="home", *, model=None, live=True, **plan):
        """A site that is being watched, where all is well."""
        model = model or blank_model()
        with self.store.writing() as connection:
            sites.add(connection, site, Floorplan(**{**dict(model.floorplan), **plan}), live=live, model=model)
        self.report(site)
        self.situate(site)

    def account(self, name, role="carer", allowed=("home",), password_hash=None):
        with self.store.writing() as connection:
            return self.client(accounts.add(connection, name, role, allowed, password_hash))

    def record(self, *changes):
        with self.store.writing() as connection:
            alerts.record(connection, changes)
        for alert in changes:
            self.bus.publish(topics.alerts(alert.site, alert.kind), alert)

    def tell(self, topic, payload, retain=True):
        """Publish, and wait until the gateway has taken it in."""
        mark = Health(service="mark", time=time.time(), counts={})
        self.bus.publish(topic, payload, retain=retain)
        self.bus.publish(topics.agent_health("mark", "mark"), mark)
        until(lambda: self.listener.agents.get(("mark", "mark")) == mark)

    def alive(self, service):
        self.tell(topics.health(service), Health(service=service, time=self.store.clock.wall(), counts={"messages": 7}))

    def report(self, site="home", **changes):
        """As ingest and the monitor do every few seconds."""
        with self.store.reading() as connection:
            found = sites.get(connection, site)
        names = found.floorplan.sensors
        usual = {"live": found.live, "version": found.model, "heard": dict.fromkeys(names, time.time())}
        usual |= {"run": found.run, "agents": dict.fromkeys(names, (found.model,))}
        self.tell(topics.status(site), a_status(**usual | changes))
        self.alive("monitor")

    def situate(self, site="home", **changes):
        usual = {"last_movement": datetime.now(UTC), "sensor": "hall", "room": "hall", "person": "home"}
        self.tell(topics.situation(site), Situation(**{**usual, **changes}))

    def let_pass(self, seconds):
        self.store.clock.ahead += seconds

    def controls(self):
        with self.store.reading() as connection:
            return [(site, control) for _, site, control in commands.waiting(connection)]


@contextmanager
def running_gateway(store, connect=None, **options):
    connect = connect or LocalBroker().connect
    with ExitStack() as undo:
        gateway = Gateway(store, connect, **{"token": TOKEN, "host": "127.0.0.1", "port": 0, **options}).bind()
        rig = Rig(store, gateway, undo.enter_context(closing(connect())), undo)
        rig.thread.start()
        undo.callback(rig.thread.join)
        undo.callback(rig.stop.set)
        yield rig


@contextmanager
def streaming(client, path):
    """Each event's name and data, from the moment that the stream is open."""

    def events(lines):
        for line in lines:
            if line.startswith("event: "):
                yield line.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))

    with client.stream("GET", path) as response:
        lines = response.raise_for_status().iter_lines()
        assert next(lines) == ": listening"
        yield events(lines)
