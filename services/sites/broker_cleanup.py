"""What a broker holds for a site: reading it, and clearing it away once the site is gone."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import replace

from paho.mqtt.client import topic_matches_sub
from sqlalchemy.exc import SQLAlchemyError

from broker import rules
from broker.logins import Keyring
from broker.private import PrivateBroker
from hallwatch.errors import InputError
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.wire import Message
from services.store.database import Store
from services.store.sites import revisions

ANSWER_SECONDS = 10.0
SETTLE_SECONDS = 1.0
"""Time for running services to let go of a site, before whatever they left is cleared."""
SWEEPS = 8


def retained(address: Address, *filters: str) -> dict[str, bytes]:
    """What is retained under the filters, by topic."""
    with closing(MqttBus(address).connect()) as bus:
        bus.subscribe(*filters)
        return {message.topic: message.payload for message in _drain(bus) if message.payload and message.retained}


def _drain(bus: MqttBus) -> list[Message]:
    """A broker answers in order, so once it has confirmed one more subscription it has sent all that it held."""
    messages, deadline = [], time.monotonic() + ANSWER_SECONDS
    for marker in ((), (rules.probe("drained"),)):
        bus.subscribe(*marker)
        while not bus.ready:
            if time.monotonic() > deadline:
                raise InputError(f"cannot use the broker at {bus.address}: {bus.failure or 'no answer'}")
            messages += bus.receive(0.05)
    bus.unsubscribe(rules.probe("drained"))
    return messages + bus.receive(0)


def sweep_running(store: Store, operator: Address, keyring: Keyring | None, sites: Collection[str]) -> list[str]:
    """Clear what is retained for removed sites, and return what is left. Our own broker has a `keyring`."""

    def login(service: str | None, site: str, sensor: str) -> Address:
        if keyring is None:
            return operator
        username, password = keyring.service(service) if service else keyring.agent(site, sensor)
        return replace(operator, username=username, password=password)

    return _sweep(store, operator, sites, login, SETTLE_SECONDS)


def sweep_private(store: Store, broker: PrivateBroker, sites: Collection[str], pause: float = 0) -> list[str]:
    """The same, on a broker that this process runs."""

    def login(service: str | None, site: str, sensor: str) -> Address:
        return broker.service(service) if service else broker.agent(site, sensor)

    return _sweep(store, broker.service(rules.OPERATOR), sites, login, pause)


def run_swept(store: Store, broker: PrivateBroker, stop: threading.Event) -> None:
    """Run the broker, and clear it of each site that leaves the store: the gateway's login has no right to."""

    def sweep(sites: Collection[str]) -> None:
        with suppress(InputError, SQLAlchemyError):
            sweep_private(store, broker, [*sites, *map(topics.replay_site, sites)], SETTLE_SECONDS)

    broker.run(stop, lambda sites: threading.Thread(target=sweep, args=(sites,), name="sweep", daemon=True).start())


def leave_session(ingest: MqttBus, sites: Collection[str]) -> None:
    """Take these sites' readings out of ingest's queue. The others are not acknowledged, so they stay."""
    with closing(ingest.connect()):
        for site in sites:
            channels = (topics.progress, topics.rehearse, topics.replay)
            ingest.unsubscribe(*(channel(site) for channel in channels))
            ingest.unsubscribe(topics.readings(site, topics.ANY), topics.heartbeat(site, topics.ANY))
            ingest.unsubscribe(topics.link(site) + "#")
        while ours := [message for message in _drain(ingest) if topics.split(message.topic)[0] in sites]:
            ingest.acknowledge(ours)


def _sweep(
    store: Store,
    reader: Address,
    sites: Collection[str],
    login: Callable[[str | None, str, str], Address],
    pause: float,
) -> list[str]:
    """Each topic is cleared by a service that may write it or, if it is an agent's health, by that agent."""
    granted = [(name, allowed) for name, rights in rules.SERVICES.items() for allowed in rights.write]
    for _ in range(SWEEPS):
        time.sleep(pause)
        held = retained(reader, *(f"{topics.ROOT}/{site}/#" for site in sites))
        with store.reading() as connection:
            added_again = revisions(connection)
        if not (left := [topic for topic in held if topics.split(topic)[0] not in added_again]):
            break
        theirs = defaultdict(list)
        for topic in left:
            service = next((name for name, allowed in granted if topic_matches_sub(allowed, topic)), None)
            site, _, rest = topics.split(topic)
            sensor = "" if service or not rest else topics.sensor_name(rest[0])
            theirs[login(service, site.removesuffix(topics.REPLAY_SUFFIX), sensor)].append(topic)
        for address, its in theirs.items():
            with suppress(InputError), closing(MqttBus(address).connect()) as bus:
                for topic in its:
                    bus.publish(topic, "", qos=1, retain=True)
    return left
