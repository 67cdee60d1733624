"""The load of `many_homes`: devices that publish on schedule whether or not the mesh keeps up, and a subscriber."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain, cycle, islice
from random import Random

from benchmarks import estate
from benchmarks.deployment import Deployment
from benchmarks.estate_floods import Window, flooding, schedule
from hallwatch.messages.controls import Mode
from hallwatch.units import DAY
from services.bus import topics
from services.bus.wire import Bus
from services.store import commands, sites

BEAT_SECONDS = 0.002
DRAIN_SECONDS = 5
INTRUDER = "front door", "hall", "lounge", "bedroom"
EMPTY_ONE_IN = 10
"""These homes are `away` and silent until somebody walks in. One with readings would first get its exit delay."""
RETRAINED_PER_SECOND = 6
"""Homes that fall due for training, in turn. It is more than the miner can do, so it never rests."""


class Load:
    """Each home sends a reading `every` so many seconds. The first `pupils` have a history, and are retrained."""

    def __init__(
        self,
        mesh: Deployment,
        homes: Sequence[str],
        *,
        flooder: str | None,
        seconds: int,
        every: int,
        pupils: int,
        random: Random,
    ) -> None:
        self.sent: dict[str, list[float]] = {site: [] for site in homes}
        """For each home, when each of its readings was due. A reading's id is its place in that list."""
        self.heard: dict[tuple[str, str], float] = {}
        self.span = 0.0, 0.0
        self.floods: dict[str, Window] = {}
        self._mesh, self._homes, self._flooder, self._seconds = mesh, homes, flooder, seconds
        self._sensors = {site: cycle(estate.later_sensors(number % pupils)) for number, site in enumerate(homes)}
        self._pupils, self._every = cycle(homes[:pupils]), every
        self.break_ins = {site: random.randrange(1, max(2, seconds - 15)) for site in homes[::-EMPTY_ONE_IN]}
        """For each empty home, the second of the run at which somebody walks in."""
        with mesh.store.writing() as connection:
            for site in self.break_ins:
                commands.submit(connection, site, Mode(mode="away", until=time.time() + DAY))
                self._sensors[site] = chain(INTRUDER, self._sensors[site])

    def run(self) -> Iterator[None]:
        """Yields once a second."""
        start = time.time() + DRAIN_SECONDS
        self.span = start, start + self._seconds
        self.floods = schedule(start, self._seconds) if self._flooder else {}
        with (
            closing(self._mesh.bus("gateway")) as devices,
            closing(self._mesh.bus()) as phone,
            flooding(self._mesh, self._flooder or "", self.floods),
        ):
            phone.subscribe(topics.alerts(topics.ANY, topics.ANY), qos=1)
            self._listen(phone, start)
            for second in range(self._seconds):
                self._retrain_some()
                self._one_second(devices, phone, start + second, self._senders(second))
                yield
            end = time.time() + DRAIN_SECONDS
            while time.time() < end or devices.unconfirmed:
                devices.receive(0)
                self._listen(phone, time.time() + BEAT_SECONDS)

    def _retrain_some(self) -> None:
        with self._mesh.store.writing() as connection:
            for site in islice(self._pupils, RETRAINED_PER_SECOND):
                sites.change(connection, site, trained=None)

    def _senders(self, second: int) -> list[str]:
        """However slow a home is, an intruder sets off a sensor every second."""
        due = (
            site for site in self._homes[second % self._every :: self._every] if self.break_ins.get(site, 0) <= second
        )
        entered = (site for site, at in self.break_ins.items() if 0 <= second - at < len(INTRUDER))
        return sorted({*due, *entered})

    def _one_second(self, devices: Bus, phone: Bus, start: float, homes: Sequence[str]) -> None:
        for index, site in enumerate(homes):
            due, sent = start + index / len(homes), self.sent[site]
            if due > time.time() or index % 20 == 0:
                devices.receive(0)
                self._listen(phone, due)
            devices.publish(
                topics.readings(site, next(self._sensors[site])), f'{{"state":"ON","id":{len(sent)}}}', qos=1
            )
            sent.append(due)

    def _listen(self, phone: Bus, until: float) -> None:
        while True:
            for message in phone.receive(max(0.0, until - time.time())):
                alert = json.loads(message.payload)
                self.heard.setdefault((alert["site"], alert["id"]), time.time())
            if time.time() >= until:
                return
