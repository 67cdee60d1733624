"""The gateway's ear on the broker: it keeps the latest of each retained topic, and feeds the live streams."""

from hallwatch.messages.activity_verdict import ActivityVerdict
from hallwatch.messages.alert import Alert
from services.bus import topics
from services.bus.payloads import Health, Steps
from services.bus.topics import ANY
from services.bus.wire import Bus, Message
from services.gateway.streams import LATEST, Streams, movements
from services.runtime.clock import Clock
from services.runtime.health import REPORTS, MeshHealth
from services.runtime.loop import Service


class Listener(Service):
    """Its own thread writes its dictionaries; the threads that answer requests only read them."""

    def __init__(self, bus: Bus, clock: Clock, streams: Streams) -> None:
        super().__init__("gateway", bus, clock)
        self.health = MeshHealth(clock, connected=bus.ready)
        self.agents: dict[tuple[str, str], Health] = {}
        self._streams = streams
        self._followed: dict[str, tuple[str, int]] = {}
        """The sites that someone is watching, each with the run and `seq` last passed on."""
        bus.subscribe(*REPORTS, topics.agent_health(ANY, ANY))
        bus.subscribe(topics.alerts(ANY, ANY), qos=1)

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "agents" and message.payload:
            self.agents[site, topics.sensor_name(rest[0])] = Health.model_validate_json(message.payload)
        elif channel == "agents":
            self.agents.pop((site, topics.sensor_name(rest[0])), None)
        elif channel == "steps":
            self._pass_on(site, Steps.model_validate_json(message.payload))
        elif channel in ("alerts", "verdicts"):
            kind = Alert if channel == "alerts" else ActivityVerdict
            self._streams.send(site, channel.removesuffix("s"), kind.model_validate_json(message.payload))
        elif (report := self.health.hear(message)) and channel in ("situation", "activity"):
            self._streams.send(site, channel, report)

    def work(self) -> None:
        self.health.note_broker(self.bus.ready)
        watched = {stream.site for stream in self._streams.all if stream.site}
        for site in watched - self._followed.keys():
            self._followed[site] = "", 0
            self.bus.subscribe(topics.steps(site), topics.verdicts(site))
        for site in self._followed.keys() - watched:
            del self._followed[site]
            self.bus.unsubscribe(topics.steps(site), topics.verdicts(site))

    def _pass_on(self, site: str, batch: Steps) -> None:
        if site in self._followed and batch.steps:
            run, seq = self._followed[site]
            if fresh := [step for step in batch.steps[-LATEST:] if batch.run != run or step.seq > seq]:
                self._followed[site] = batch.run, fresh[-1].seq
            for movement in movements(fresh):
                self._streams.send(site, "movement", movement)
