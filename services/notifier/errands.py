"""How a notice reaches each kind of target."""

import re
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import HOME_ASSISTANT, Contact, Response
from hallwatch.floorplan.schema import Floorplan
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.wire import Bus
from services.notifier import couriers, push, targets, web
from services.notifier.couriers import Errand, UndeliveredError
from services.notifier.notice import Notice

LOOK_SECONDS = 0.02


def server_of(url: str) -> str:
    """Enough of a URL to tell servers apart. It can be a secret, so it is never shown."""
    return re.sub(r"(?<=://)(?:[^/]*@)?([^/?]*).*", r"\1", url)


def unusable(plan: Floorplan) -> dict[str, str]:
    """The targets whose address is wrong in a way that the floorplan's schema can't see, each with the cause."""
    checks: dict[str, Callable[[], object]] = {}
    for label, contact in targets.contacts(plan).items():
        if contact.url:
            checks[label] = partial(push.load, contact.url)
    for label, response in targets.responses(plan).items():
        if response.topic:
            checks[label] = partial(_client, plan, response.broker)
    if plan.notify and plan.notify.home_assistant:
        checks[HOME_ASSISTANT] = partial(_client, plan, plan.notify.home_assistant.broker)
    faults = {}
    for label, check in checks.items():
        try:
            check()
        except InputError as error:
            faults[label] = str(error)
    return faults


def _client(plan: Floorplan, url: str | None) -> MqttBus:
    """It does not connect until it is used."""
    address = targets.own_broker(plan, url)
    try:
        return MqttBus(address, legacy=True)
    except OSError as error:
        raise InputError(f"cannot read {address.ca_file}: {error.strerror}") from None


def tell(contact: Contact, notice: Notice) -> Errand:
    return Errand(server_of(contact.address), partial(push.send if contact.url else web.post, contact.address, notice))


def respond(response: Response, plan: Floorplan, notice: Notice, mesh: Bus) -> Errand:
    if response.webhook:
        return Errand(server_of(response.webhook), partial(web.post, response.webhook, notice))
    payload = notice.model_dump_json() if response.payload is None else response.payload
    if response.topic:
        return publish(targets.own_broker(plan, response.broker), response.topic, payload)
    topic = f"{topics.ROOT}/{notice.site}/commands/{response.command}"
    return Errand("mesh", partial(_command, mesh, topic, payload))


def publish(address: Address, topic: str, payload: str) -> Errand:
    """On the user's broker, over a connection of its own: alerts are rare, and an idle one would cost more."""

    def run() -> None:
        with closing(MqttBus(address, legacy=True).connect(couriers.TIMEOUT_SECONDS)) as bus:
            bus.publish(topic, payload, qos=1)
            _confirm(bus, bus.receive)

    return Errand(str(address), run)


def _command(mesh: Bus, topic: str, payload: str) -> None:
    if not mesh.ready:
        raise UndeliveredError("the mesh's broker is not answering")
    mesh.publish(topic, payload, qos=1)
    _confirm(mesh, time.sleep)


def _confirm(bus: Bus, wait: Callable[[float], object]) -> None:
    deadline = time.monotonic() + couriers.TIMEOUT_SECONDS
    while bus.unconfirmed:
        if time.monotonic() > deadline:
            raise UndeliveredError("the broker did not confirm it")
        wait(LOOK_SECONDS)
