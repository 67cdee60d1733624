"""What a broker holds for a site: reading it, and clearing it away once the site is gone."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import replace

from paho.mqtt.client import topic_matches_sub

from broker import rules
from broker.logins import SECRET_FILE, Keyring
from broker.private import PrivateBroker
from hallwatch.errors import InputError
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.wire import Message
from services.deploy import wiring
from services.deploy.data_folder import SESSIONS_FILE, claim, operator_bus
from services.deploy.settings import Settings
from services.store.database import Store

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


def announce(settings: Settings, sites: Collection[str]) -> None:
    """Tell a running mesh that these sites changed. It would find out within seconds anyway."""
    with suppress(InputError), closing(operator_bus(settings)) as bus:
        for site in sites:
            bus.publish(topics.refresh(site), "", qos=1)


def clear_away(settings: Settings, store: Store, sites: Collection[str]) -> list[str]:
    """For sites that are no longer in the store. Returns the topics that could not be cleared."""
    try:
        with closing(operator_bus(settings)) as bus:
            address = bus.address
    except InputError:
        if settings.broker:
            raise
        return _clear_stopped(settings, store, sites)
    announce(settings, sites)
    keyring = Keyring(settings.data) if (settings.data / SECRET_FILE).is_file() and not settings.broker else None

    def writer(topic: str) -> Address:
        if keyring is None:
            return address
        service, (site, _, rest) = _service_for(topic), topics.split(topic)
        place = site.removesuffix(topics.REPLAY_SUFFIX)
        login = keyring.service(service) if service else keyring.agent(place, topics.sensor_name(rest[0]))
        return replace(address, username=login.username, password=login.password)

    return _sweep(address, sites, writer, SETTLE_SECONDS)


def _clear_stopped(settings: Settings, store: Store, sites: Collection[str]) -> list[str]:
    """The private broker keeps what it held on disk, so it is started for a moment, where only we can find it."""
    if not (settings.data / SESSIONS_FILE).is_file():
        return []
    with claim(settings.data) as free:
        if not free:
            raise InputError("the mesh is running, but its broker does not answer")
        broker = PrivateBroker(settings.data, store)
        broker.start()

        def writer(topic: str) -> Address:
            service, (site, _, rest) = _service_for(topic), topics.split(topic)
            return broker.service(service) if service else broker.agent(site, topics.sensor_name(rest[0]))

        try:
            _leave_session(wiring.connect("ingest", broker.service("ingest"), settings), sites)
            return _sweep(broker.service(rules.OPERATOR), sites, writer, 0)
        finally:
            broker.stop()


def _leave_session(ingest: MqttBus, sites: Collection[str]) -> None:
    """Take these sites' readings out of ingest's queue. The others are not acknowledged, so they stay."""
    with closing(ingest.connect()):
        for site in sites:
            channels = (topics.progress, topics.rehearse, topics.replay)
            ingest.unsubscribe(*(channel(site) for channel in channels))
            ingest.unsubscribe(topics.readings(site, topics.ANY), topics.heartbeat(site, topics.ANY))
        while ours := [message for message in _drain(ingest) if topics.split(message.topic)[0] in sites]:
            ingest.acknowledge(ours)


def _service_for(topic: str) -> str | None:
    """A service that may write it. None for an agent's own health."""
    granted = ((name, allowed) for name, rights in rules.SERVICES.items() for allowed in rights.write)
    return next((name for name, allowed in granted if topic_matches_sub(allowed, topic)), None)


def _sweep(reader: Address, sites: Collection[str], writer: Callable[[str], Address], pause: float) -> list[str]:
    left: list[str] = []
    for _ in range(SWEEPS):
        time.sleep(pause)
        if not (left := list(retained(reader, *(f"{topics.ROOT}/{site}/#" for site in sites)))):
            break
        theirs = defaultdict(list)
        for topic in left:
            theirs[writer(topic)].append(topic)
        for address, held in theirs.items():
            with suppress(InputError), closing(MqttBus(address).connect()) as bus:
                for topic in held:
                    bus.publish(topic, "", qos=1, retain=True)
    return left
