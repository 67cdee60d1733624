"""One part of the mesh as a process of its own, as a container runs it: a service, or the broker."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from broker import rules
from broker.mosquitto import Listener
from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.deploy import wiring
from services.deploy.data_folder import Running, note, start_store
from services.deploy.full_disk import wait_for_room
from services.deploy.settings import Settings
from services.deploy.worker import Worker
from services.runtime.clock import SYSTEM_CLOCK
from services.runtime.loop import Service
from services.runtime.process import appears
from services.runtime.share import EVERY_SITE, Share
from services.sites.broker_cleanup import run_swept

SERVICES = (*wiring.WORKERS, "gateway")
"""Each gets its login through a volume of its own."""

BROKER_HOST = "broker"
INNER_PORT = 11883
"""The services' own listener. It is never published, and leaves 1883 and 8883 free for the one that is."""
LOGIN_FILE = "url"


log = logging.getLogger(__name__)


def probe(name: str, address: Address, health_file: Path | None, stop: threading.Event) -> None:
    """From a thread, keep touching the health file for as long as a message to ourselves comes back."""
    if health_file:
        echo = Service(name, MqttBus(address), SYSTEM_CLOCK)
        echo.health_topic, echo.health_file = rules.probe(name), health_file
        threading.Thread(target=echo.run, args=(stop,), name="probe", daemon=True).start()


def serve_service(
    name: str, settings: Settings, share: Share, login: Path | None, health_file: Path | None, stop: threading.Event
) -> None:
    if name == "notifier" and not wait_for_room(settings, stop, share=share if share.number else EVERY_SITE):
        return
    if login and not appears(login, stop):
        return
    url = login.read_text(encoding="utf-8").strip() if login else settings.broker
    if not url:
        raise InputError("say where the broker is: --broker-file FILE, or HALLWATCH_BROKER")
    address = Address.parse(url, settings.broker_ca)
    with closing(start_store(settings)) as store:
        bus = partial(wiring.connect, name, address, settings, share)
        part = (
            wiring.gateway(store, bus, settings)
            if name == "gateway"
            else wiring.worker(name, bus, store, settings, share)
            if share.number
            else wiring.replica(name, address, store, settings, share.workers)
        )
        part.health_file = health_file
        if share.number and not isinstance(part, Worker):
            log.info("%s has started", share.name(name))
        part.run(stop)


def serve_broker(
    settings: Settings,
    logins: Path,
    agents: Sequence[tuple[str, str]],
    health_file: Path | None,
    stop: threading.Event,
) -> None:
    """Run Mosquitto, and leave each login in a folder of `logins`: a service's by its name, an agent's by number."""
    with closing(start_store(settings)) as store:
        broker = wiring.private_broker(store, settings, inner=Listener("0.0.0.0", INNER_PORT))
        addresses = {name: broker.service(name) for name in SERVICES}
        agents = [*agents, *((site, sensor) for site, sensors in settings.own_agents.items() for sensor in sensors)]
        addresses |= {str(number): broker.agent(*agent) for number, agent in enumerate(agents, 1)}
        # A stack has no volume for a service that it lacks.
        handed = {logins / name / LOGIN_FILE: to for name, to in addresses.items() if os.access(logins / name, os.W_OK)}
        broker.start()
        try:
            for file, address in handed.items():
                write_privately(file, replace(address, host=BROKER_HOST).url)
            operator = broker.service(rules.OPERATOR)
            page = f"{'https' if settings.tls_cert else 'http'}://gateway:{settings.http_port}"
            Running(broker=replace(operator, host=BROKER_HOST), page=page).save(settings.data)
            probe("broker", operator, health_file, stop)
            log.info("broker has started on port %d", broker.port)
            run_swept(store, broker, stop)
        finally:
            broker.stop()
            for file in (*handed, note(settings.data)):  # The next start may have another secret, as after a restore.
                file.unlink(missing_ok=True)
