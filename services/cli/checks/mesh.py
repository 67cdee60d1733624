"""The broker, its logins and the services, as the broker's retained messages show them."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from broker.logins import SECRET_FILE, Keyring
from hallwatch.errors import InputError
from hallwatch.wording import duration
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.payloads import Health
from services.bus.service import HEALTH_SECONDS
from services.bus.topics import ANY
from services.cli.checks.result import Result, some
from services.cli.retained import retained
from services.cli.running import find_running, note
from services.cli.settings import Settings
from services.cli.wiring import WORKERS
from services.store.sites import Site

SILENT_SECONDS = 6 * HEALTH_SECONDS
LOGINS_TRIED = 10
"""Sites whose logins are tried. All come from one secret, so a few show as much as all."""
START = "Start it with `hallwatch up` or `docker compose up -d`; if it is running, read its log."

Reports = Mapping[str, bytes]
Payload = TypeVar("Payload", bound=BaseModel)


def report(reports: Reports, topic: str, kind: type[Payload]) -> Payload | None:
    try:
        return kind.model_validate_json(reports.get(topic, b""))
    except ValidationError:
        return None


def check_broker(settings: Settings) -> tuple[Result, Address | None, Reports]:
    """Also the address, if it answers, and the reports that it holds."""
    try:
        address = (
            Address.parse(settings.broker, settings.broker_ca) if settings.broker else find_running(settings).broker
        )
    except (ValidationError, OSError):
        return Result("fail", "broker", f"{note(settings.data)} can't be read", "Restart the mesh."), None, {}
    except InputError as error:
        if settings.broker:
            return Result("fail", "broker", str(error), "Correct HALLWATCH_BROKER or --broker."), None, {}
        return Result("fail", "broker", f"no mesh is running from {settings.data}", START), None, {}
    if address is None:
        found = "the mesh is on its in-process bus, so no device can reach it and its services can't be checked"
        return Result("fail", "broker", found, "Install Mosquitto and restart the mesh, or give it --broker."), None, {}
    try:
        reports = retained(address, topics.health(ANY), topics.status(ANY), topics.situation(ANY))
    except (InputError, OSError) as error:
        remedy = (
            "Check that it is running, and the address and login in HALLWATCH_BROKER." if settings.broker else START
        )
        return Result("fail", "broker", str(error), remedy), None, {}
    return Result("ok", "broker", f"{address} takes our login"), address, reports


def check_logins(settings: Settings, address: Address, sites: Sequence[Site]) -> Iterator[Result]:
    """That the private broker lets devices and viewers in with what `hallwatch site login` prints."""
    tried = [site for site in sites if site.live][:LOGINS_TRIED]
    if settings.broker or not tried:
        return
    remedy = "Restart the broker. If the key was lost, give each device the login from `hallwatch site login`."
    try:
        (settings.data / SECRET_FILE).stat()
        keyring = Keyring(settings.data)
    except (InputError, OSError):
        found = f"{settings.data / SECRET_FILE} can't be read"
        yield Result("fail", "logins", found, f"Under Compose, run this in the console. Otherwise: {remedy}")
        return
    refused = []
    for site in tried:
        for login in (keyring.device(site.id, site.run), keyring.viewer(site.id, site.run)):
            try:
                MqttBus(replace(address, username=login.username, password=login.password)).connect().close()
            except InputError:
                refused.append(login.username)
    if refused:
        yield Result("fail", "logins", f"the broker refuses {some(refused)}", remedy)
    else:
        yield Result("ok", "logins", f"devices and viewers are let in at {some(site.id for site in tried)}")


def check_services(reports: Reports) -> Iterator[Result]:
    """Agents are left to each site's checks, since they may be packed or have a process each."""
    healths = [report(reports, topic, Health) for topic in reports if topics.split(topic)[0] == topics.MESH]
    for service in (*(name for name in WORKERS if name != "agents"), "gateway"):
        workers = [health for health in healths if health and health.service.partition("-")[0] == service]
        remedy = f"Read its log and start it again: `docker compose up -d {service}`, or restart `hallwatch up`."
        if not workers:
            yield Result("fail", service, "it has never reported", remedy)
            continue
        # A lone worker and numbered ones replace each other, so only the kind that spoke last counts.
        lone = max(workers, key=lambda health: health.time).service == service
        for health in sorted(workers, key=lambda health: health.service):
            if (health.service == service) == lone:
                yield _worker(health, remedy)


def _worker(health: Health, remedy: str) -> Result:
    silent = time.time() - health.time
    if silent > SILENT_SECONDS:
        return Result("fail", health.service, f"silent for {duration(silent)}", remedy)
    if failures := health.counts.get("failures"):
        return Result("warn", health.service, f"running, with {failures} failures so far", "Its log says why.")
    return Result("ok", health.service, f"reported {max(silent, 0):.0f} s ago")
