"""The gateway's ear on the broker: it keeps the latest of each retained topic, and feeds the live streams."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel

from hallwatch.alerts.situation import Situation
from hallwatch.messages.activity_verdict import ActivityVerdict
from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.payloads import CurrentActivity, Health, Progress, Reading, SiteStatus, Steps
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.gateway.streams import LATEST, Streams, movements
from services.runtime.loop import HEALTH_SECONDS, Service

SILENT_SECONDS = 6 * HEALTH_SECONDS
"""A service or a site that has not reported for this long is silent. A site's report can take 10 s to come round."""
BROKER_SECONDS = 2.0
"""A bus is briefly not ready at each new subscription. Longer than this, and the broker is away."""
CONFIRM_SECONDS = 2.0

Kept = TypeVar("Kept", bound=BaseModel)


class Listener(Service):
    """Its own thread writes its dictionaries; the threads that answer requests only read them."""

    def __init__(self, bus: Bus, streams: Streams, clock: Callable[[], float] = time.time) -> None:
        super().__init__("gateway", bus)
        self.clock = clock
        self.status: dict[str, SiteStatus] = {}
        self.situation: dict[str, Situation] = {}
        self.activity: dict[str, CurrentActivity] = {}
        self.services: dict[str, Health] = {}
        self.agents: dict[tuple[str, str], Health] = {}
        self._streams = streams
        self._heard: dict[str, float] = {}
        """By topic, when its sender was last known to be alive."""
        self._ready_at = 0.0
        self._followed: dict[str, tuple[str, int]] = {}
        """The sites that someone is watching, each with the run and `seq` last passed on."""
        self._stalls: dict[str, tuple[Progress, float, float]] = {}
        """Where the monitor says that it is stuck on a site, and when it first and last said so."""
        self._posting = threading.Lock()
        bus.subscribe(topics.status(ANY), topics.situation(ANY), topics.activity(ANY), topics.progress(ANY))
        bus.subscribe(topics.health(ANY), topics.agent_health(ANY, ANY))
        bus.subscribe(topics.alerts(ANY, ANY), qos=1)

    @property
    def broker_is_up(self) -> bool:
        return self.bus.ready or self.clock() - self._ready_at < BROKER_SECONDS

    def status_of(self, site: str, run: str) -> SiteStatus | None:
        """Ingest's last report, unless that was about an earlier site with this id."""
        status = self.status.get(site)
        return status if status and status.run == run else None

    def service_is_up(self, name: str) -> bool:
        return name == self.name or self._lately(topics.health(name))

    def site_is_reported(self, site: str) -> bool:
        return self._lately(topics.status(site))

    def monitor_is_stuck(self, site: str) -> bool:
        _, first, last = self._stalls.get(site, (None, 0.0, 0.0))
        return last - first > SILENT_SECONDS and self.clock() - last < SILENT_SECONDS

    def post(self, site: str, sensor: str, reading: Reading) -> bool:
        """Publish a reading, and say whether the broker took it.

        None is queued while the broker is away: it is stamped on arrival, so it would be a movement at the wrong time.
        """
        deadline = time.monotonic() + CONFIRM_SECONDS
        if not self.broker_is_up or not self._posting.acquire(timeout=CONFIRM_SECONDS):
            return False
        try:
            if not _comes_true(lambda: self.bus.ready and not self.bus.unconfirmed, deadline):
                return False
            self.bus.publish(topics.readings(site, sensor), reading, qos=1)
            return _comes_true(lambda: not self.bus.unconfirmed, time.monotonic() + CONFIRM_SECONDS)
        finally:
            self._posting.release()

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "health":
            if health := _keep(self.services, rest[0], Health, message):
                self._note(message, health.time)
        elif channel == "agents":
            self._keep_agent(site, topics.sensor_name(rest[0]), message)
        elif channel == "status":
            if status := _keep(self.status, site, SiteStatus, message):
                self._note(message, status.clock or 0.0)
        elif channel == "progress":
            self._note_progress(site, message)
        elif channel == "steps":
            self._pass_on(site, Steps.model_validate_json(message.payload))
        elif payload := self._news(site, channel, message):
            self._streams.send(site, channel.removesuffix("s"), payload)

    def work(self) -> None:
        if self.bus.ready:
            self._ready_at = self.clock()
        watched = self._streams.watched()
        for site in watched - self._followed.keys():
            self._followed[site] = "", 0
            self.bus.subscribe(topics.steps(site), topics.verdicts(site))
        for site in self._followed.keys() - watched:
            del self._followed[site]
            self.bus.unsubscribe(topics.steps(site), topics.verdicts(site))

    def _news(self, site: str, channel: str, message: Message) -> BaseModel | None:
        if channel == "situation":
            return _keep(self.situation, site, Situation, message)
        if channel == "activity":
            return _keep(self.activity, site, CurrentActivity, message)
        return (Alert if channel == "alerts" else ActivityVerdict).model_validate_json(message.payload)

    def _keep_agent(self, site: str, sensor: str, message: Message) -> None:
        if message.payload:
            self.agents[site, sensor] = Health.model_validate_json(message.payload)
        else:
            self.agents.pop((site, sensor), None)

    def _note_progress(self, site: str, message: Message) -> None:
        progress, now = Progress.model_validate_json(message.payload), self.clock()
        before, first, _ = self._stalls.pop(site, (None, now, now))
        if progress.stalled:
            self._stalls[site] = progress, first if progress == before else now, now

    def _pass_on(self, site: str, batch: Steps) -> None:
        if site in self._followed and batch.steps:
            run, seq = self._followed[site]
            if fresh := [step for step in batch.steps[-LATEST:] if batch.run != run or step.seq > seq]:
                self._followed[site] = batch.run, fresh[-1].seq
            for movement in movements(fresh):
                self._streams.send(site, "movement", movement)

    def _note(self, message: Message, sent: float) -> None:
        """A retained message may be of any age, so only then is the sender's clock relied on."""
        self._heard[message.topic] = min(sent, self.clock()) if message.retained else self.clock()

    def _lately(self, topic: str) -> bool:
        return self.clock() - self._heard.get(topic, 0.0) < SILENT_SECONDS


def _keep(latest: dict[str, Kept], key: str, kind: type[Kept], message: Message) -> Kept | None:
    if not message.payload:
        latest.pop(key, None)
        return None
    value = latest[key] = kind.model_validate_json(message.payload)
    return value


def _comes_true(condition: Callable[[], bool], deadline: float) -> bool:
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True
