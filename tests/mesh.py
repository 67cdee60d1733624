"""A running mesh for tests, on a real Mosquitto, and the small simulated home that most of them use."""

import time
from contextlib import closing, contextmanager
from functools import cache
from typing import NamedTuple

import pytest

from broker.mosquitto import find_mosquitto
from hallwatch.model import Model
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.training import train
from services.bus import topics
from services.bus.payloads import SiteStatus
from services.deploy.local_mesh import Mesh
from services.deploy.settings import Settings
from services.runtime.replay import Replay

PATIENCE = 90


class Home(NamedTuple):
    model: Model
    past: list
    future: list


@cache
def simulated_home(seed=1):
    """The example flat: a model of two weeks, and five more days with incidents."""
    plan = example_floorplan("flat")
    events = simulate(plan, days=19, seed=seed, incidents=True)
    past = [event for event in events if event.time < events[0].time + 14 * 86_400]
    return Home(train(past, plan), past, events[len(past) :])


def need_mosquitto():
    if not find_mosquitto():
        pytest.fail("This test needs Mosquitto: run `make test`, which installs it, or `apt-get install mosquitto`.")


@contextmanager
def running_mesh(data, *, agents="packed", **settings):
    """A started `Mesh` on free ports. Add sites to it with `services.sites.changes.enrol`."""
    need_mosquitto()
    with Mesh(Settings(**{"data": data, "http_port": 0, "mqtt_port": 0, **settings}), agents) as mesh:
        mesh.start()
        yield mesh


def until(condition, what="the condition"):
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


class Listener:
    """Subscribes, and keeps all that it hears."""

    def __init__(self, bus, *filters):
        self.bus, self.messages = bus, []
        bus.subscribe(*filters, qos=1)
        until(lambda: self.poll() is not None and bus.ready, "the subscription")

    def poll(self):
        self.messages += self.bus.receive(0.02)
        return self.messages

    def wait_for(self, kind, condition=lambda _: True):
        """The first payload, read as `kind`, that meets the condition."""

        def found():
            payloads = (kind.model_validate_json(message.payload) for message in self.poll() if message.payload)
            return next(filter(condition, payloads), None)

        return until(found, f"a matching {kind.__name__}")


def status(mesh, site, condition=lambda status: status.ready):
    """The site's status, once it meets the condition."""
    with closing(mesh.connect()) as bus:
        return Listener(bus, topics.status(site)).wait_for(SiteStatus, condition)


def replay(mesh, site, events, **options):
    """Replay to the end: into a replay `Site`, or beside a live one."""
    with closing(mesh.connect()) as bus:
        feeder = Replay(bus, site.id, events, run=None if site.live else site.run, **options)
        for _ in feeder.stream(mesh.stop):
            pass
        return feeder
