"""The services in one thread, turned by hand, on a wire that a test can make unreliable."""

import random
import threading

from services.bus.local import LocalBroker, LocalBus
from services.deploy import wiring
from services.deploy.settings import Settings
from services.runtime.replay import Replay
from services.store import alerts
from services.store.database import Store
from tests.clock import FakeClock
from tests.mesh import until

CORE = ("ingest", "monitor", "miner", "agents")
TURN_SECONDS = 0.1


class ShakyBus(LocalBus):
    """Loses and repeats QoS 0 messages, as a broker that is being restarted does."""

    def __init__(self, broker, workbench):
        super().__init__(broker)
        self.workbench = workbench

    def publish(self, topic, payload, *, qos=0, retain=False):
        luck, loss = self.workbench.random.random(), 0 if qos else self.workbench.loss
        for _ in range(0 if luck < loss else 2 if luck > 1 - loss else 1):
            super().publish(topic, payload, qos=qos, retain=retain)

    def receive(self, timeout):
        return super().receive(0)


class Workbench:
    def __init__(self, folder, seed=0, **settings):
        self.settings = Settings(data=folder).model_copy(update=settings)
        self.clock = FakeClock()
        self.store = Store(self.settings.store_location, self.clock).migrate()
        self.broker = LocalBroker()
        self.random, self.loss = random.Random(seed), 0.0
        self.services = {}
        for name in CORE:
            self.start(name)

    def bus(self):
        return ShakyBus(self.broker, self)

    def start(self, name):
        self.services[name] = wiring.build(name, self.bus(), self.store, self.settings)

    def kill(self, name):
        """Without letting it save anything."""
        self.services.pop(name).bus.close()

    def restart(self, name):
        self.kill(name)
        self.start(name)

    def turn(self, seconds=TURN_SECONDS):
        self.clock.advance(seconds)
        for service in list(self.services.values()):
            service.turn(0)

    def pass_minutes(self, minutes):
        for _ in range(round(minutes * 6)):
            self.turn(10)

    def until(self, condition, what="the condition"):
        def turned():
            for _ in range(4):
                self.turn()
            return condition()

        return until(turned, what)

    def replay(self, site, events, meanwhile=lambda taken: None, **options):
        feeder = Replay(self.bus(), site.id, events, run=None if site.live else site.run, clock=self.clock, **options)
        for taken in feeder.stream(threading.Event()):
            meanwhile(taken)
            self.turn()
        return feeder

    def alerts(self, site="home"):
        with self.store.reading() as connection:
            return alerts.openings(connection, site)

    def failures(self):
        return sum(service.counts["failures"] for service in self.services.values())

    def close(self):
        for service in self.services.values():
            service.close()
        self.store.close()
