"""The ways in which one site of `many_homes` tries to take more than its share, from a process of its own."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import cycle, islice
from typing import Any

from benchmarks import estate
from benchmarks.deployment import Deployment
from benchmarks.homes import repeated
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.runtime.replay import Replay
from services.sites import changes
from services.store.database import Store

BEAT_SECONDS = 0.01
LONGEST_SECONDS = 60
REPLAYED_FORTNIGHTS = 150
"""More than the mesh can judge in that time."""
HISTORY_FORTNIGHTS = 80
"""About half a million readings."""

Window = tuple[float, float]


def _wait(bus: MqttBus, until: float) -> None:
    bus.receive(0)
    while (left := until - time.time()) > 0:
        bus.receive(min(left, 1))


def _babble(per_second: int, payload: str, bus: MqttBus, site: str, window: Window) -> None:
    names = cycle([topics.readings(site, sensor) for sensor in estate.PLAN.sensors])
    due = window[0]
    while due < window[1]:
        _wait(bus, due)
        for topic in islice(names, round(per_second * BEAT_SECONDS)):
            bus.publish(topic, payload, qos=1)
        due += BEAT_SECONDS


def _replay(bus: MqttBus, site: str, window: Window) -> None:
    events = repeated(estate.readings(0, 13.5), REPLAYED_FORTNIGHTS)
    _wait(bus, window[0])
    for taken in Replay(bus, site, events).stream(threading.Event()):
        if time.time() > window[1]:
            print(f"the replay ran at {taken / (window[1] - window[0]):,.0f} events a second", flush=True)
            return
    raise RuntimeError("the replay ended too soon")


def _come_and_go(store: Store, site: str, window: Window) -> None:
    events = repeated(estate.readings(0, 13.5), HISTORY_FORTNIGHTS)
    plan = estate.PLAN.model_copy(update={"site": f"{site}-twin"})
    time.sleep(max(0.0, window[0] - time.time()))
    while (began := time.time()) < window[1]:
        changes.enrol(store, plan, history=events)
        changes.remove(store, plan.site)
        print(f"a site with {len(events):,} readings came and went in {time.time() - began:.0f} s", flush=True)


FLOODS: dict[str, tuple[str | None, Callable[[Any, str, Window], None]]] = {
    "sends 5,000 readings a second": ("gateway", partial(_babble, 5000, "ON")),
    "sends 100 messages of 1 MiB a second": ("gateway", partial(_babble, 100, "x" * 2**20)),
    "replays a log at full speed": ("operator", _replay),
    "is added with a long log, and removed": (None, _come_and_go),
}
"""Each with the login that it uses, or None for the database."""


def schedule(start: float, seconds: float) -> dict[str, Window]:
    """One after another, evenly spread over the run."""
    gap = seconds / (len(FLOODS) + 1)
    begins = {name: start + gap * number for number, name in enumerate(FLOODS, 1)}
    return {name: (at, at + min(LONGEST_SECONDS, gap / 2)) for name, at in begins.items()}


@contextmanager
def flooding(mesh: Deployment, site: str, windows: dict[str, Window]) -> Iterator[None]:
    spawn = multiprocessing.get_context("spawn")
    ways = {name: mesh.broker.service(login) if login else mesh.store.url for name, (login, _) in FLOODS.items()}
    processes = [
        spawn.Process(target=_flood, args=(name, ways[name], site, window), daemon=True)
        for name, window in windows.items()
    ]
    for process in processes:
        process.start()
    yield
    for process in processes:
        process.join()
        if process.exitcode:
            raise RuntimeError("a flood failed")


def _flood(name: str, way: Address | str, site: str, window: Window) -> None:
    with closing(Store(way) if isinstance(way, str) else MqttBus(way).connect()) as opened:
        FLOODS[name][1](opened, site, window)
