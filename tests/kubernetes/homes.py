"""Live homes for the cluster: their readings, their falls, and when each part last showed that it works."""

import json
import threading
import time
from collections import defaultdict
from contextlib import closing
from itertools import cycle

from hallwatch.floorplan.schema import Floorplan
from hallwatch.training import train
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.payloads import Reading
from services.sites.changes import enrol

HOMES = [f"home-{number}" for number in range(50)]
SENSORS = ["hall", "kitchen/east", "living room"]
FALLS = ["no_movement", "not_up", "overstay"]
"""What the contact takes: the endless walk is also called pacing."""
STEP_SECONDS = 2
STILL_SECONDS = 30
"""Each home's limit on stillness, so that a fall takes seconds to be due."""


def enrol_homes(store, webhook):
    limits = dict.fromkeys(("max_still_minutes", "max_still_minutes_at_night"), STILL_SECONDS / 60)
    for home in HOMES:
        plan = Floorplan(site=home, sensors=SENSORS, limits=limits, notify=[{"webhook": webhook, "kinds": FALLS}])
        enrol(store, plan, train([], plan))


class Residents(threading.Thread):
    """They walk from room to room until they fall. Devices and a subscriber share one connection."""

    def __init__(self, address):
        super().__init__(daemon=True)
        self.sent = {home: [] for home in HOMES}
        self.fallen = {}
        """When each home's last reading was sent."""
        self.signs = defaultdict(list)
        """For a home, when the monitor showed that it had judged a newer movement. For a share, when it reported."""
        self.walking, self.ending = threading.Event(), threading.Event()
        self._address, self._moved, self._stepped = address, defaultdict(str), {}

    def fall(self, home):
        self.fallen[home] = self._stepped[home]

    def run(self):
        with closing(MqttBus(self._address)) as bus:
            self.bus = bus
            bus.subscribe(*(topic(topics.ANY) for topic in (topics.situation, topics.status, topics.health)))
            due, homes = time.time(), cycle(HOMES)
            while not self.ending.is_set():
                for message in bus.receive(max(0.0, due - time.time())):
                    self._hear(message)
                if time.time() >= due:
                    due = max(due + STEP_SECONDS / len(HOMES), time.time() - STEP_SECONDS)
                    if self.walking.is_set() and (home := next(homes)) not in self.fallen:
                        self._step(home)

    def _step(self, home):
        sent = self.sent[home]
        sensor = SENSORS[len(sent) % len(SENSORS)]
        sent.append(f"r{len(sent)}")
        self.bus.publish(topics.readings(home, sensor), Reading(state="ON", id=sent[-1]), qos=1)
        self._stepped[home] = time.time()

    def _hear(self, message):
        site, channel, rest = topics.split(message.topic)
        if message.retained or not message.payload:
            return
        report = json.loads(message.payload)
        if channel == "health":
            self.signs[rest[0]].append(time.time())
        elif channel == "status" and report["ready"] and all(report["agents"].values()):
            self.signs[f"ready {site}"] = [time.time()]
        elif channel == "situation" and (report["last_movement"] or "") > self._moved[site]:
            self._moved[site] = report["last_movement"]
            self.signs[site].append(time.time())
