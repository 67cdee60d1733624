"""For whoever runs the deployment: health, metrics and the description of this API."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from types import SimpleNamespace
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from pydantic import BaseModel
from sqlalchemy import select

from services.gateway.access import Person, may_see
from services.gateway.deployment import Here
from services.gateway.streams import Listener
from services.runtime.health import MeshHealth
from services.store import browsing
from services.store.browsing import Listing, Standing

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
    families = [*_site_metrics(here.health, visible, standing), *_ingest_metrics(here.health, visible)]
    families += _service_metrics(here.listener) if person.role == "admin" else []
    return Response(generate_latest(SimpleNamespace(collect=families.copy)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/openapi.json", include_in_schema=False)
def description(request: Request, _: Person) -> dict[str, Any]:
    schema: dict[str, Any] = request.app.openapi()
    return schema


def _service_metrics(listener: Listener) -> list[Metric]:
    health = listener.health
    broker = GaugeMetricFamily("hallwatch_broker_up", "The gateway is connected to the broker.", health.broker_is_up)
    up = GaugeMetricFamily("hallwatch_service_up", "The service has reported lately.", labels=["service"])
    meaning = "What a service has counted since it started."
    counts = CounterMetricFamily("hallwatch_service_events", meaning, labels=["service", "event"])
    counted = {name: report.counts for name, report in health.services.copy().items()}
    for name, events in sorted({**counted, listener.name: dict(listener.counts)}.items()):
        up.add_metric([name], name == listener.name or health.is_up(name))
        for event, count in events.items():
            counts.add_metric([name, event], count)
    return [broker, up, counts]


def _site_metrics(health: MeshHealth, sites: Sequence[Listing], standing: Mapping[str, list[Standing]]) -> list[Metric]:
    watched = _gauge("site_watched", "The broker, ingest and the monitor are all at work on the site.")
    moved = _gauge("site_last_movement_timestamp_seconds", "When something last moved.")
    alerts = _gauge("alerts_unresolved", "Alerts that are open or acknowledged.", "category", "status")
    for site in sites:
        watched.add_metric([site.id], not health.fault(site.id, site.run, site.model))
        if health.status_of(site.id, site.run) and (seen := health.situation.get(site.id)) and seen.last_movement:
            moved.add_metric([site.id], seen.last_movement.timestamp())
        for labels, count in Counter((alert.category, alert.status) for alert in standing.get(site.id, ())).items():
            alerts.add_metric([site.id, *labels], count)
    return [watched, moved, alerts]


def _ingest_metrics(health: MeshHealth, sites: Sequence[Listing]) -> list[Metric]:
    entries = CounterMetricFamily("hallwatch_journal_entries", "Entries journalled.", labels=["site"])
    refused = CounterMetricFamily("hallwatch_refused", "Messages that ingest refused.", labels=["site", "cause"])
    away = _gauge("agents_away", "Agents that are being routed round.")
    heard = _gauge("sensor_heard_timestamp_seconds", "When a sensor last reported.", "sensor")
    for site in sites:
        if status := health.status_of(site.id, site.run):
            entries.add_metric([site.id], status.seq)
            away.add_metric([site.id], len(status.away))
            for cause, count in status.refused.items():
                refused.add_metric([site.id, cause], count)
            for sensor, time in status.heard.items():
                heard.add_metric([site.id, sensor], time)
    return [entries, refused, away, heard]


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"hallwatch_{name}", meaning, labels=["site", *labels])
