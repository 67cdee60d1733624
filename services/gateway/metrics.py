"""Prometheus metrics for the whole mesh, made from what each service last reported to the broker."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from services.gateway.condition import assess
from services.gateway.listener import Listener
from services.runtime.health import MeshHealth
from services.store.browsing import Listing, Standing


class ServiceMetrics(Collector):
    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def collect(self) -> Iterator[Metric]:
        listener, health = self._listener, self._listener.health
        yield GaugeMetricFamily("hallwatch_broker_up", "The gateway is connected to the broker.", health.broker_is_up)
        up = GaugeMetricFamily("hallwatch_service_up", "The service has reported lately.", labels=["service"])
        counts = CounterMetricFamily(
            "hallwatch_service_events", "What a service has counted since it started.", labels=["service", "event"]
        )
        counted = {name: report.counts for name, report in health.services.copy().items()}
        for name, events in sorted({**counted, listener.name: dict(listener.counts)}.items()):
            up.add_metric([name], name == listener.name or health.is_up(name))
            for event, count in events.items():
                counts.add_metric([name, event], count)
        yield from (up, counts)


class SiteMetrics(Collector):
    def __init__(self, health: MeshHealth, sites: Sequence[Listing], standing: Mapping[str, list[Standing]]) -> None:
        self._health, self._sites, self._standing = health, sites, standing

    def collect(self) -> Iterator[Metric]:
        watched = _gauge("site_watched", "The broker, ingest and the monitor are all at work on the site.")
        moved = _gauge("site_last_movement_timestamp_seconds", "When something last moved.")
        alerts = _gauge("alerts_unresolved", "Alerts that are open or acknowledged.", "category", "status")
        for site in self._sites:
            condition = assess(self._health, site, ())
            watched.add_metric([site.id], condition.level != "blind")
            if condition.situation and condition.situation.last_movement:
                moved.add_metric([site.id], condition.situation.last_movement.timestamp())
            kinds = Counter((alert.category, alert.status) for alert in self._standing.get(site.id, ()))
            for labels, count in kinds.items():
                alerts.add_metric([site.id, *labels], count)
        yield from (watched, moved, alerts, *self._from_ingest())

    def _from_ingest(self) -> list[Metric]:
        entries = CounterMetricFamily("hallwatch_journal_entries", "Entries journalled.", labels=["site"])
        refused = CounterMetricFamily("hallwatch_refused", "Messages that ingest refused.", labels=["site", "cause"])
        away = _gauge("agents_away", "Agents that are being routed round.")
        heard = _gauge("sensor_heard_timestamp_seconds", "When a sensor last reported.", "sensor")
        for site in self._sites:
            if status := self._health.status_of(site.id, site.run):
                entries.add_metric([site.id], status.seq)
                away.add_metric([site.id], len(status.away))
                for cause, count in status.refused.items():
                    refused.add_metric([site.id, cause], count)
                for sensor, time in status.heard.items():
                    heard.add_metric([site.id, sensor], time)
        return [entries, refused, away, heard]


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"hallwatch_{name}", meaning, labels=["site", *labels])
