"""The one rule for whether a site is being watched. The page, the notifier, `doctor` and the metrics all apply it.

Each listens for itself, so that none depends on another being alive. One thread writes, and any may read.
"""

from math import inf
from typing import Any, Literal

from pydantic import BaseModel

from hallwatch.alerts.situation import Situation
from services.bus import topics
from services.bus.payloads import CurrentActivity, Health, SiteStatus
from services.bus.wire import Message
from services.runtime.clock import Clock
from services.runtime.share import Share

SILENT_SECONDS = 30.0
"""Every part shows itself at least every 10 s. One that has missed three turns is not working."""
BROKER_SECONDS = 2.0
"""A bus is briefly not ready at each new subscription. Longer than this, and the broker is away."""
SITE_REPORTS = topics.status, topics.situation, topics.activity
REPORTS = tuple(topic(topics.ANY) for topic in (topics.health, *SITE_REPORTS))

Fault = Literal["store", "broker", "setup", "ingest", "bridge", "monitor", "stuck", "unseen"]
FAULTS: dict[Fault, str] = {
    "store": "Hallwatch cannot write to its database.",
    "broker": "The message broker is not answering, so no sensor is heard.",
    "setup": "Hallwatch has not finished setting this home up.",
    "ingest": "The service that takes in readings (ingest) is silent.",
    "bridge": "The connection that most sensors come through is lost.",
    "monitor": "The service that raises alerts (the monitor) is silent.",
    "stuck": "The service that raises alerts (the monitor) is stuck.",
    "unseen": "The monitor has not caught up with this home.",
}


class MeshHealth:
    """The latest of each of the `REPORTS`, and how long ago its sender was known to be alive."""

    def __init__(self, clock: Clock, *, connected: bool, one_look: bool = False) -> None:
        self.services: dict[str, Health] = {}
        self.status: dict[str, SiteStatus] = {}
        self.situation: dict[str, Situation] = {}
        self.activity: dict[str, CurrentActivity] = {}
        self.store_written = inf
        """In elapsed time. Only an observer that keeps writing sets it: to the rest, a failed store silences ingest."""
        self._clock, self._one_look = clock, one_look
        self._broker_lost = inf if connected else -inf
        self._heard: dict[str, float] = {}
        self._workers: dict[str, int] = {}
        self._channels: dict[str, tuple[dict[str, Any], type[BaseModel]]] = {
            "health": (self.services, Health),
            "status": (self.status, SiteStatus),
            "situation": (self.situation, Situation),
            "activity": (self.activity, CurrentActivity),
        }

    def hear(self, message: Message) -> BaseModel | None:
        """Take in a report, and return it.

        A retained one may be of any age, and looks fresh after a power cut if the clock resumes from where it stopped.
        So its date is relied on only by an observer that has `one_look`, and can't wait for the next.
        """
        site, channel, rest = topics.split(message.topic)
        (latest, kind), key = self._channels[channel], rest[0] if rest else site
        if not message.payload:
            latest.pop(key, None)
            self._heard.pop(message.topic, None)
            report = None
        else:
            report = latest[key] = kind.model_validate_json(message.payload)
        if isinstance(report, Health | SiteStatus):
            age = max(abs(self._clock.machine() - report.time), 0.0 if self._one_look else SILENT_SECONDS)
            self._heard[message.topic] = self._clock.elapsed() - (age if message.retained else 0.0)
        if channel == "health":
            in_turn = sorted(self.services.items(), key=lambda named: self._heard[topics.health(named[0])])
            self._workers = {name.partition("-")[0]: health.workers for name, health in in_turn}
        return report

    def note_broker(self, connected: bool) -> None:
        self._broker_lost = inf if connected else min(self._broker_lost, self._clock.elapsed())

    @property
    def broker_is_up(self) -> bool:
        return self._clock.elapsed() - self._broker_lost < BROKER_SECONDS

    def silence(self, topic: str) -> float:
        return self._clock.elapsed() - self._heard.get(topic, -inf)

    def is_up(self, worker: str) -> bool:
        return self.silence(topics.health(worker)) < SILENT_SECONDS

    def workers(self, service: str) -> int:
        """How many share a service's sites, by the word of the last to report. None has ever reported if it is 0."""
        return self._workers.get(service, 0)

    def worker(self, service: str, site: str) -> str:
        return Share.of(site, self.workers(service) or 1).name(service)

    def status_of(self, site: str, run: str) -> SiteStatus | None:
        """Ingest's last report, unless that was about an earlier site with this id."""
        status = self.status.get(site)
        return status if status and status.run == run else None

    def now(self, site: str, run: str) -> float:
        """The site's own time: a replay's log's, or ingest's, which may not have taken a step that ours has."""
        status, silence = self.status_of(site, run), self.silence(topics.status(site))
        if status is None or status.clock is None or (status.live and silence >= SILENT_SECONDS):
            return self._clock.wall()
        return status.clock + silence if status.live else status.clock

    def fault(self, site: str, run: str, model: str | None) -> Fault | None:
        """Why the site is not known to be watched, if it isn't. Causes come before their effects."""
        if self._clock.elapsed() - self.store_written > SILENT_SECONDS:
            return "store"
        if not self.broker_is_up:
            return "broker"
        if model is None:
            return "setup"
        if not (status := self.status_of(site, run)) or self.silence(topics.status(site)) >= SILENT_SECONDS:
            return "ingest"
        if status.cut_off:
            return "bridge"
        if not self.is_up(monitor := self.worker("monitor", site)):
            return "monitor"
        if site in self.services[monitor].stuck:
            return "stuck"
        return None if site in self.situation and site not in self.services[monitor].behind else "unseen"
