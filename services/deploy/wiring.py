"""Builds each service by name. `up` runs them all in one process; `serve` runs one in a container."""

from collections.abc import Callable
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from broker.mosquitto import Listener
from broker.private import PrivateBroker
from hallwatch.errors import InputError
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.wire import Bus
from services.deploy.replica import Replica
from services.deploy.settings import Settings
from services.deploy.worker import Worker
from services.runtime.loop import Service
from services.runtime.share import EVERY_SITE, Share
from services.store.accounts import shared_token
from services.store.credentials import admin_token
from services.store.database import Store

if TYPE_CHECKING:
    from services.gateway.server import Gateway

WORKERS = ("ingest", "monitor", "miner", "agents", "notifier")
"""The services that run a `Service` loop, and can each take a share of the sites."""


def connect(name: str, address: Address, settings: Settings, share: Share = EVERY_SITE) -> MqttBus:
    """Only ingest has a session. Whoever knows its client id could take that over, so the id is made of secrets."""
    if name != "ingest":
        return MqttBus(address)
    place = settings.database or settings.data.resolve()
    digest = sha256(f"{address.password} {place}".encode()).hexdigest()[:32]
    return MqttBus(address, f"hallwatch-{share.name(name)}-{digest}", durable=True)


def worker(
    name: str, connect: Callable[[], Bus], store: Store, settings: Settings, share: Share = EVERY_SITE
) -> Worker | Service:
    """A service as it is deployed: under a lease, unless it is the agents, which store nothing."""
    if name == "agents":
        return build(name, connect(), store, settings, share)
    return _leased(name, connect, store, settings, share)


def replica(name: str, address: Address, store: Store, settings: Settings, shares: int) -> Replica:
    """Here the agents have leases too, which is how they come by their shares."""

    def for_share(share: Share) -> Worker:
        return _leased(name, lambda: connect(name, address, settings, share), store, settings, share)

    return Replica(name, store, shares, for_share)


def _leased(name: str, connect: Callable[[], Bus], store: Store, settings: Settings, share: Share) -> Worker:
    return Worker(
        name,
        store,
        share,
        lambda leased: build(name, connect(), leased, settings, share),
        needed_in_doubt=name == "notifier",
    )


def build(name: str, bus: Bus, store: Store, settings: Settings, share: Share = EVERY_SITE) -> Service:
    """Each is imported only when wanted, to keep a container small."""
    match name:
        case "ingest":
            from services.ingest.service import IngestService

            return IngestService(bus, store, store.clock, share, agent_wait=settings.agent_wait_seconds)
        case "monitor":
            from services.monitor.service import MonitorService

            return MonitorService(bus, store, store.clock, share)
        case "miner":
            from miner_service.service import MinerService

            return MinerService(bus, store, store.clock, share, retention_days=settings.retention_days)
        case "agents":
            from node_agent.service import AgentService

            return AgentService(bus, store.clock, share, apart=settings.own_agents)
        case "notifier":
            from services.notifier.service import NotifierService

            return NotifierService(bus, store, store.clock, share)
    raise ValueError(name)


def gateway(store: Store, connect: Callable[[], Bus], settings: Settings) -> "Gateway":
    """It is listening, though not yet answering."""
    from services.gateway.server import Gateway

    token = shared_token(store, settings.data) if settings.database else admin_token(settings.data)
    served = Gateway(store, connect, token=token, host=settings.http_host, port=settings.http_port, **_tls(settings))
    served.deployment.home_broker = Address.parse(settings.home_broker) if settings.home_broker else None
    if settings.oidc_issuer:
        from services.gateway.openid import Provider

        if not (settings.oidc_client_id and settings.oidc_page):
            raise InputError("HALLWATCH_OIDC_ISSUER needs HALLWATCH_OIDC_CLIENT_ID and HALLWATCH_OIDC_PAGE")
        served.deployment.identity_provider = Provider(
            settings.oidc_issuer, settings.oidc_client_id, settings.oidc_client_secret, settings.oidc_page
        )
    return served.bind()


def private_broker(store: Store, settings: Settings, inner: Listener | None = None) -> PrivateBroker:
    host, port = settings.mqtt_host, settings.mqtt_port
    return PrivateBroker(settings.data, store, host=host, port=port, inner=inner, **_tls(settings))


def _tls(settings: Settings) -> dict[str, Any]:
    return {"tls_cert": settings.tls_cert, "tls_key": settings.tls_key}
