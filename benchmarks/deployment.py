"""Meshes to measure: with each service in a process of its own, as in containers, or as `hallwatch up` runs one."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import psutil

from broker.private import PrivateBroker
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.payloads import SiteStatus
from services.deploy.data_folder import note
from services.deploy.settings import Settings
from services.store.database import Store

SERVICES = ("ingest", "monitor", "miner", "agents")


class Deployment:
    def __init__(self, data: Path, database: str | None) -> None:
        self.data = data
        self.store = Store(Settings(data=data, database=database).store_location).migrate()
        self._settings = {"HALLWATCH_DATA": str(data), "HALLWATCH_DATABASE": database or "", "HALLWATCH_HTTP_PORT": "0"}
        self.broker = PrivateBroker(data, self.store)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def serve(self, name: str) -> None:
        command = ("node_agent", "--packed") if name == "agents" else ("services.cli", "serve", name)
        self.launch(name, self.broker.service(name), *command)

    def launch(self, name: str, login: Address, *module_and_arguments: str) -> None:
        settings = self._settings | {"HALLWATCH_BROKER": login.url}
        with (self.data / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", *module_and_arguments], env=os.environ | settings, stdout=log, stderr=log
            )

    def bus(self, login: str = "operator") -> MqttBus:
        return MqttBus(self.broker.service(login)).connect()

    def wait_for(self, sites: Collection[str], condition: Callable[[SiteStatus], bool], seconds: float = 300) -> None:
        waiting, deadline = set(sites), time.monotonic() + seconds
        with closing(self.bus()) as bus:
            bus.subscribe(topics.status(topics.ANY))
            while waiting:
                if time.monotonic() > deadline:
                    sys.exit(f"{len(waiting)} sites never got there; the services' logs are in {self.data}")
                for message in bus.receive(0.2):
                    if message.payload and condition(SiteStatus.model_validate_json(message.payload)):
                        waiting.discard(topics.split(message.topic)[0])

    def parents(self) -> list[psutil.Process]:
        """The broker, then each service."""
        return [psutil.Process(pid) for pid in (self.broker.pid, *(p.pid for p in self.processes.values()))]


@contextmanager
def deployed(data: Path, services: Sequence[str] = SERVICES, database: str | None = None) -> Iterator[Deployment]:
    deployment = Deployment(data, database)
    deployment.broker.start()
    try:
        for name in services:
            deployment.serve(name)
        yield deployment
    finally:
        for process in deployment.processes.values():
            process.terminate()
        for process in deployment.processes.values():
            process.wait()
        deployment.broker.stop()


@contextmanager
def running(data: Path, model: Path) -> Iterator[psutil.Process]:
    """`hallwatch up`, with every service in one process."""
    arguments = "--model", model, "--data", data, "--http-port", "0", "--mqtt-port", "0"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "services.cli", "up", *arguments], **quiet)
    try:
        while not note(data).exists():
            if process.poll() is not None:
                sys.exit("`hallwatch up` did not start")
            time.sleep(0.1)
        yield psutil.Process(process.pid)
    finally:
        process.send_signal(signal.SIGINT)
        process.wait()


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The least wall time of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def core_shares(processes: Sequence[psutil.Process], work: Callable[[], object]) -> list[float]:
    """The share of a core that each process takes during `work`."""
    start, before = time.monotonic(), [sum(process.cpu_times()[:2]) for process in processes]
    work()
    spent = [sum(process.cpu_times()[:2]) - earlier for process, earlier in zip(processes, before, strict=True)]
    return [used / (time.monotonic() - start) for used in spent]


def resident_mib(processes: Sequence[psutil.Process]) -> float:
    total = 0
    for process in processes:
        try:
            total += process.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return total / 2**20


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]
