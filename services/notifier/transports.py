"""How a notice reaches each kind of target: a phone's service, a webhook, the user's broker, or the mesh's own."""

import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Any

import httpx

from hallwatch.errors import InputError
from hallwatch.floorplan.contacts import HOME_ASSISTANT, Contact, Response
from hallwatch.floorplan.schema import Floorplan
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus, accept_home_made
from services.bus.wire import Bus
from services.notifier import delivery_pool, push, targets
from services.notifier.delivery_pool import Job, UndeliveredError
from services.notifier.notice import Notice
from services.runtime.clock import SYSTEM_CLOCK, Timer

LOOK_SECONDS = 0.02


def server_of(url: str) -> str:
    """Enough of a URL to tell servers apart. It can be a secret, so it is never shown."""
    return re.sub(r"(?<=://)(?:[^/]*@)?([^/?]*).*", r"\1", url)


def unusable(plan: Floorplan) -> dict[str, str]:
    """The targets whose address is wrong in a way that the floorplan's schema can't see, each with the cause."""
    urls = {label: contact.url for label, contact in targets.contacts(plan).items() if contact.url}
    brokers = {label: response.broker for label, response in targets.responses(plan).items() if response.topic}
    if plan.notify and plan.notify.home_assistant:
        brokers[HOME_ASSISTANT] = plan.notify.home_assistant.broker
    faults = {}
    for label in (*urls, *brokers):
        try:
            push.load(urls[label]) if label in urls else _client(plan, brokers[label])
        except InputError as error:
            faults[label] = str(error)
    return faults


def warm_up(plan: Floorplan) -> None:
    """So that the first alert to a webhook does not wait for the authorities to load."""
    if any(target.webhook for target in (*targets.contacts(plan).values(), *plan.responses)):
        _authorities()


def _client(plan: Floorplan, url: str | None) -> MqttBus:
    """It does not connect until it is used."""
    address = targets.own_broker(plan, url)
    try:
        return MqttBus(address, protocol="3.1.1")
    except OSError as error:
        raise InputError(f"cannot read {address.ca_file}: {error.strerror}") from None


def tell(contact: Contact, notice: Notice) -> Job:
    return Job(server_of(contact.address), partial(push.send if contact.url else post, contact.address, notice))


def respond(response: Response, plan: Floorplan, notice: Notice, mesh: Bus) -> Job:
    if response.webhook:
        return Job(server_of(response.webhook), partial(post, response.webhook, notice))
    payload = notice.model_dump_json() if response.payload is None else response.payload
    if response.topic:
        return publish(targets.own_broker(plan, response.broker), response.topic, payload)
    topic = f"{topics.ROOT}/{notice.site}/commands/{response.command}"
    return Job("mesh", partial(_command, mesh, topic, payload))


def publish(address: Address, topic: str, payload: str) -> Job:
    """On the user's broker, over a connection of its own: alerts are rare, and an idle one would cost more."""

    def run() -> None:
        with closing(MqttBus(address, protocol="3.1.1").connect(delivery_pool.TIMEOUT_SECONDS)) as bus:
            bus.publish(topic, payload, qos=1)
            _confirm(bus, bus.receive)

    return Job(str(address), run)


def _command(mesh: Bus, topic: str, payload: str) -> None:
    if not mesh.ready:
        raise UndeliveredError("the mesh's broker is not answering")
    mesh.publish(topic, payload, qos=1)
    _confirm(mesh, SYSTEM_CLOCK.sleep)


def _confirm(bus: Bus, wait: Callable[[float], object]) -> None:
    deadline = Timer(SYSTEM_CLOCK, delivery_pool.TIMEOUT_SECONDS, started=True)
    while bus.unconfirmed:
        if deadline.due:
            raise UndeliveredError("the broker did not confirm it")
        wait(LOOK_SECONDS)


def post(url: str, notice: Notice) -> None:
    headers = {"Content-Type": "application/json", "Idempotency-Key": notice.key}
    with request("POST", url, content=notice.model_dump_json(), headers=headers):
        pass


def ping(url: str) -> None:
    with request("GET", url):
        pass


@contextmanager
def request(method: str, url: str, *, verify: bool = True, **options: Any) -> Iterator[httpx.Response]:
    """A successful answer, with its body unread. A redirect is a failure: it may lead anywhere."""
    try:
        with (
            httpx.Client(verify=verify and _authorities(), timeout=delivery_pool.TIMEOUT_SECONDS) as client,
            client.stream(method, url, **options) as answer,
        ):
            if not answer.is_success:
                raise UndeliveredError(delivery_pool.refusal(answer.status_code))
            yield answer
    except httpx.TimeoutException:
        raise UndeliveredError(f"no answer in {delivery_pool.TIMEOUT_SECONDS:g} s") from None
    except httpx.ConnectError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise UndeliveredError("its certificate is not trusted" if untrusted else "cannot connect") from None
    except httpx.TransportError:
        raise UndeliveredError("the connection broke") from None


@cache
def _authorities() -> ssl.SSLContext:
    """Loading them takes longer than a request."""
    return accept_home_made(httpx.create_ssl_context())
