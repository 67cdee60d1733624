"""What the notifier has heard of the rest of the mesh. The service's loop writes it, and any thread may read it."""

import time
from math import inf
from typing import Literal, NamedTuple

from hallwatch.alerts.situation import Situation
from services.bus import topics
from services.bus.payloads import CurrentActivity, Health
from services.bus.wire import Message
from services.runtime.share import Share

Part = Literal["store", "broker", "ingest", "monitor"]

FAULTS: dict[Part, str] = {
    "store": "Hallwatch cannot write to its database",
    "broker": "Hallwatch's message broker is not answering",
    "ingest": "Hallwatch's ingest service, which takes in the sensors' readings, is silent",
    "monitor": "Hallwatch's monitor service, which raises the alerts, is silent or stuck",
}
"""Causes come before their effects: without the store or the broker, the services fall silent too."""
FRESH_SECONDS = 45.0
"""Every part shows itself at least every 15 s. One that has missed three turns is not working."""


class Fault(NamedTuple):
    part: Part
    seconds: float
    """How long some part has been silent."""


class Lookout:
    """A retained message proves nothing about now, so only a fresh one counts as a sign of life."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._parts: dict[Part, float] = {}
        self._statuses: dict[str, float] = {}
        self._monitors: dict[str, float] = {}
        self._workers = 1
        """How many monitors there should be, by the word of the last to report."""
        self._stuck: dict[str, dict[str, float]] = {}
        """For each monitor, the sites that it says it is stuck on, and since when."""
        self._views: dict[tuple[str, str], bytes] = {}
        """Read only when needed, which for most sites is never."""

    def saw(self, part: Part) -> None:
        self._parts[part] = time.monotonic()

    def hear(self, site: str, channel: str, rest: list[str], message: Message) -> None:
        if channel == "status" and message.payload and not message.retained:
            self._statuses[site] = time.monotonic()
        elif site == topics.MESH and rest[0].partition("-")[0] == "monitor" and message.payload:
            if not message.retained:
                health, now, earlier = (
                    Health.model_validate_json(message.payload),
                    time.monotonic(),
                    self._stuck.get(rest[0], {}),
                )
                self._workers, self._monitors[rest[0]] = health.workers, now
                self._stuck[rest[0]] = {name: earlier.get(name, now) for name in health.stuck}
        elif channel in ("situation", "activity"):
            self._views[site, channel] = message.payload

    def situation(self, site: str) -> Situation | None:
        payload = self._views.get((site, "situation"))
        return Situation.model_validate_json(payload) if payload else None

    def activity(self, site: str) -> str | None:
        payload = self._views.get((site, "activity"))
        return CurrentActivity.model_validate_json(payload).activity if payload else None

    def fault(self, site: str, added: float) -> Fault | None:
        """What is not known to work for a site, if anything. Silence counts from when the site was `added` at most."""
        worker = Share.of(site, self._workers).name("monitor")
        heard: dict[Part, float] = {
            "store": self._parts.get("store", -inf),
            "broker": self._parts.get("broker", -inf),
            "ingest": self._statuses.get(site, -inf),
            "monitor": self._stuck.get(worker, {}).get(site, self._monitors.get(worker, -inf)),
        }
        now = time.monotonic()
        part = next((part for part in FAULTS if now - heard[part] > FRESH_SECONDS), None)
        return part and Fault(part, now - max(min(heard.values()), added, self._started))
