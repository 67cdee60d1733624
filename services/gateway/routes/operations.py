"""For whoever runs the deployment: health, metrics and the description of this API."""

from datetime import UTC, datetime
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel
from sqlalchemy import select

from services.gateway.access import Person, may_see
from services.gateway.deployment import Here
from services.gateway.metrics import ServiceMetrics, SiteMetrics
from services.store import browsing

router = APIRouter(tags=["operations"])


class Alive(BaseModel):
    status: Literal["ok"] = "ok"


class ServiceHealth(BaseModel):
    name: str
    up: bool
    reported: datetime | None = None


@router.get("/health")
def health(here: Here) -> Alive:
    """Open to anyone. 503 while the gateway cannot reach the broker or the database."""
    with here.store.reading() as connection:
        connection.execute(select(1))
    if not here.health.broker_is_up:
        raise HTTPException(503, "the broker is not answering")
    return Alive()


@router.get("/api/services")
def services(here: Here, _: Person) -> list[ServiceHealth]:
    """The broker, and each service that has ever reported to it."""
    reports = sorted(here.health.services.copy().items())
    return [ServiceHealth(name="broker", up=here.health.broker_is_up)] + [
        ServiceHealth(name=name, up=here.health.is_up(name), reported=datetime.fromtimestamp(last.time, UTC))
        for name, last in reports
    ]


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(here: Here, person: Person) -> Response:
    """Prometheus metrics: the caller's sites and, for an admin, the services."""
    with here.store.reading() as connection:
        visible = [site for site in browsing.listings(connection) if may_see(person, site)]
        standing = browsing.standing(connection)
    text = generate_latest(SiteMetrics(here.health, visible, standing))
    if person.role == "admin":
        text += generate_latest(ServiceMetrics(here.listener))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/openapi.json", include_in_schema=False)
def description(request: Request, _: Person) -> dict[str, Any]:
    schema: dict[str, Any] = request.app.openapi()
    return schema
