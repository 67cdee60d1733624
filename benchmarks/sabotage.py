"""The faults. Each does its damage, lets some time pass, and puts things right as a restart policy would."""

import os
import signal
import sqlite3
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from random import Random

from benchmarks.cable import Cable
from benchmarks.deployment import Deployment
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.wire import Message

REPEATED = 200
"""How many of the latest messages are delivered a second time."""


class Saboteur:
    """Starts an agent for each sensor, behind a cable of its own. `wait` keeps the replay going for some seconds."""

    def __init__(
        self, mesh: Deployment, site: str, sensors: list[str], random: Random, wait: Callable[[float], None]
    ) -> None:
        self._mesh, self._site, self._sensors, self._random, self._wait = mesh, site, sensors, random, wait
        self.cables = {sensor: Cable(mesh.broker.port) for sensor in sensors}
        self._tap, self._forger = mesh.bus(), mesh.bus("ingest")
        self._tap.subscribe(f"{topics.ROOT}/{site}/#")
        self._seen: deque[Message] = deque(maxlen=REPEATED)
        for sensor in sensors:
            self._start_agent(sensor)
        self.faults: dict[str, Callable[[], None]] = {
            "kill -9 the broker": lambda: self._kill_broker(wipe=False),
            "kill -9 the broker and wipe its data": lambda: self._kill_broker(wipe=True),
            "kill -9 an agent": self._kill_agent,
            "kill -9 ingest": lambda: self._kill("ingest"),
            "kill -9 the monitor": lambda: self._kill("monitor"),
            "kill -9 the gateway": lambda: self._kill("gateway"),
            "kill -9 the miner while it pushes": self._kill_miner,
            "cut an agent off the network": self._cut,
            "deliver messages twice": self._repeat,
            "stall a subscriber": self._stall,
            "fill the disk": self._fill_disk,
        }
        if "notifier" in mesh.processes:
            self.faults["kill -9 the notifier"] = lambda: self._kill("notifier")

    def close(self) -> None:
        for cable in self.cables.values():
            cable.close()

    def eavesdrop(self) -> None:
        self._forger.receive(0)
        self._seen.extend(message for message in self._tap.receive(0) if not message.retained)

    def _a_while(self) -> None:
        self._wait(self._random.uniform(0.2, 1.5))

    def _start_agent(self, sensor: str) -> None:
        address = replace(self._mesh.broker.agent(self._site, sensor), port=self.cables[sensor].port)
        self._mesh.launch(f"agent {sensor}", address, "node_agent", f"--site={self._site}", f"--sensor={sensor}")

    def _end(self, name: str) -> None:
        self._mesh.processes[name].kill()
        self._mesh.processes[name].wait()

    def _kill(self, name: str) -> None:
        self._end(name)
        self._a_while()
        self._mesh.serve(name)

    def _kill_agent(self) -> None:
        sensor = self._random.choice(self._sensors)
        self._end(f"agent {sensor}")
        self._a_while()
        self._start_agent(sensor)

    def _kill_broker(self, *, wipe: bool) -> None:
        os.kill(self._mesh.broker.pid, signal.SIGKILL)
        self._mesh.broker.stop()
        if wipe:
            for file in (self._mesh.data / "broker").glob("sessions.db*"):
                file.unlink()
        self._a_while()
        self._mesh.broker.start()

    def _kill_miner(self) -> None:
        """A miner pushes every table when it starts, so it is killed at the first of them."""
        with closing(self._mesh.bus()) as bus:
            bus.subscribe(topics.table(self._site, topics.ANY, topics.ANY))
            self._end("miner")
            self._mesh.serve("miner")
            while all(message.retained for message in bus.receive(1)):
                self._wait(0)
            self._kill("miner")

    def _cut(self) -> None:
        cable = self.cables[self._random.choice(self._sensors)]
        cable.cut.set()
        self._wait(self._random.uniform(1, 3))
        cable.cut.clear()

    def _repeat(self) -> None:
        """Out of order, too, and by whichever login may write there."""
        self._wait(0.1)
        for message in self._random.sample(self._seen, len(self._seen)):
            _, channel, rest = topics.split(message.topic)
            if channel in ("steps", "orders", "replay") or (
                channel == "agents" and rest[1] in ("handovers", "verdicts")
            ):
                sender: MqttBus = self._tap if channel == "replay" else self._forger
                sender.publish(message.topic, message.payload.decode())

    def _stall(self) -> None:
        name = self._random.choice(["monitor", "ingest", "gateway", f"agent {self._random.choice(self._sensors)}"])
        self._mesh.processes[name].send_signal(signal.SIGSTOP)
        self._wait(self._random.uniform(1, 3))
        self._mesh.processes[name].send_signal(signal.SIGCONT)

    def _fill_disk(self) -> None:
        """The write-ahead log is emptied first, or SQLite would carry on in the room that it already has."""
        with closing(sqlite3.connect(self._mesh.data / "hallwatch.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        ballast = self._mesh.data / "ballast"
        with suppress(OSError), ballast.open("wb", buffering=0) as file:
            while file.write(bytes(2**20)):
                pass
        self._wait(self._random.uniform(1.5, 3))
        ballast.unlink()
