"""The home that `fault_search` watches: its floorplan, and its sensors as they speak."""

import json
from contextlib import suppress
from random import Random

from fastapi import HTTPException
from sqlalchemy.exc import OperationalError

from benchmarks.simulated_mesh import SimulatedMesh
from hallwatch.events import ON, Event
from hallwatch.units import DAY, MINUTE
from services.bus import topics
from services.gateway.deployment import Deployment
from services.gateway.routes import live
from services.store import journal
from services.store.accounts import OWNER

STEP = 10.0
"""Seconds between moments: the slowest that any service reports."""
DATE = 1_767_225_600.0
"""1 January 2026. A run begins at any hour of the day after."""
LIMIT = 5 * MINUTE
HOLD = 60.0
"""How long a motion sensor stays on."""
PATIENCE = 5 * MINUTE
LONG_GAP = 4 * MINUTE
"""With the half minutes on either side that ingest can't vouch for, a gap that the contacts are told of."""
ROOMS = ("hall", "kitchen", "lounge", "bathroom")
BY_HTTP, BY_MQTT = "bedroom", "study"
PLAN = f"""
sensors: [{", ".join(ROOMS)}, {BY_HTTP}, {BY_MQTT}, shed door]
outer_doors: []
limits: {{max_still_minutes: {LIMIT / MINUTE}, max_still_minutes_at_night: {LIMIT / MINUTE}}}
sources:
  - {{broker: "mqtt://home.invalid", preset: zigbee2mqtt, sensors: [{", ".join(ROOMS)}]}}
  - {{broker: "mqtt://home.invalid", preset: zigbee2mqtt, base: shed, sensors: [shed door]}}
notify: [{{webhook: "http://phone.invalid"}}]
"""
HISTORY = [Event(DATE - DAY + number, room, ON) for number, room in enumerate(ROOMS)]


class Home:
    """The resident's sensors: most behind Zigbee2MQTT, and two that send readings of their own until they are taken."""

    def __init__(self, mesh: SimulatedMesh, random: Random) -> None:
        self.bridge_is_up = True
        self.seem_on: set[str] = set()
        self.off_was_lost: set[str] = set()
        """Until its next report, such a sensor can't be told from one that stays on because somebody is moving."""
        self.accepted: dict[str, tuple[float, int]] = {}
        """The receipt of each reading that its device was told is safe, with the time and the journal's last entry."""
        self._mesh, self._random = mesh, random
        self._on_until = dict.fromkeys(ROOMS, 0.0)
        self._retain, self._dated = random.random() < 0.3, random.random() < 0.5
        self._unsent: list[tuple[str, dict[str, object]]] = []
        self._count = 0

    def announce(self, stale: str = "") -> None:
        """As Zigbee2MQTT does when it starts: it is online, and here is its cache, in which a room may be `stale`."""
        self.say("shed/bridge/state", {"state": "online"}, retain=True)
        self.say("zigbee2mqtt/bridge/state", {"state": "online" if self.bridge_is_up else "offline"}, retain=True)
        for room in ROOMS:
            self._on_until[room] = self._mesh.now + STEP if room == stale else self._on_until[room]
            self.report(room)

    def say(self, topic: str, payload: object, *, retain: bool = False) -> None:
        self._mesh.home_broker.route(topic, json.dumps(payload).encode(), retain=retain)

    def report(self, room: str) -> None:
        """Every message has the whole state, a report of the battery included."""
        if self.bridge_is_up:
            lost = self._mesh.home_broker.lost
            self.say(f"zigbee2mqtt/{room}", {"occupancy": self.is_on(room), "battery": 90}, retain=self._retain)
            if self._mesh.home_broker.lost == lost and self._mesh.home_broker.clients:
                self.seem_on = self.seem_on | {room} if self.is_on(room) else self.seem_on - {room}
                self.off_was_lost.discard(room)
            elif self._mesh.home_broker.lost > lost and room in self.seem_on and not self.is_on(room):
                self.off_was_lost.add(room)

    def is_on(self, room: str) -> bool:
        return bool(self._on_until.get(room))

    def move(self, room: str, ago: float = 0.0) -> None:
        if room in ROOMS:
            self._on_until[room] = self._mesh.now + HOLD
            self.report(room)
        else:
            self._count += 1
            when = {"time": self._mesh.date + self._mesh.now - ago} if self._dated or ago else {}
            self._unsent.append((room, {"state": "ON", "id": self._count, **when}))

    def tick(self, gateway: Deployment | None) -> None:
        for room, until in self._on_until.items():
            if until and until <= self._mesh.now:
                self._on_until[room] = 0.0
                self.report(room)
        if self._random.random() < 0.1:
            self.report(self._random.choice(ROOMS))
        unsent, self._unsent = self._unsent, []
        for room, reading in unsent:
            if self._send(room, reading, gateway):
                with self._mesh.store.reading() as connection:
                    when = self._mesh.date + self._mesh.now, journal.head(connection, "home")
                self.accepted.setdefault(f"{room}|ON|{reading['id']}", when)
                if self._random.random() > 0.2:  # Otherwise the answer was lost, and it tries again.
                    continue
            if "time" in reading:  # A device with no clock does not send what is no longer so.
                self._unsent.append((room, reading))

    def _send(self, room: str, reading: dict[str, object], gateway: Deployment | None) -> bool:
        if room == BY_MQTT:
            self._mesh.broker.route(topics.readings("home", room), json.dumps(reading).encode(), qos=1)
            return self._mesh.broker.up
        with suppress(HTTPException, OperationalError):
            if gateway:
                live.post_reading(gateway, OWNER, "home", live.PostedReading(sensor=room, **reading))
                return True
        return False
