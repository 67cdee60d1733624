"""Puts agents on the bus: tables, orders and hand-overs in; verdicts, hand-overs and heartbeats out."""

from collections import defaultdict
from weakref import WeakValueDictionary

from hallwatch.trajectory.model import Table
from node_agent.crew import Crew
from services.bus import topics
from services.bus.payloads import Answers, Handovers, Heartbeat, Orders
from services.bus.rota import Rota
from services.bus.service import Service
from services.bus.share import EVERY_SITE, Share
from services.bus.topics import ANY, PACKED
from services.bus.wire import Bus, Message

HEARTBEAT_SECONDS = 2.0


class AgentService(Service):
    """With `only`, the agent of one sensor, for its site and that site's replays. Without, every agent of `share`."""

    def __init__(self, bus: Bus, share: Share = EVERY_SITE, only: tuple[str, str] | None = None) -> None:
        super().__init__(f"agent-{only[1]}" if only else "agents", bus, share)
        self._speaker, self._sensors = (only[1], only[1]) if only else (PACKED, ANY)
        self._crews: defaultdict[str, Crew] = defaultdict(Crew)
        self._tables: WeakValueDictionary[tuple[str, str], Table] = WeakValueDictionary()
        """By sensor and version. A replay site has the model of its live one, so they share these."""
        self._answering: set[str] = set()
        self._retabled: set[str] = set()
        self._rota = Rota(HEARTBEAT_SECONDS)
        if only:
            self.health_topic = topics.agent_health(*only)
        for site in (only[0], topics.replay_site(only[0])) if only else (ANY,):
            bus.subscribe(topics.table(site, self._sensors, ANY))

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "tables":
            if self.share.owns(site):
                self._take_table(site, topics.sensor_name(rest[0]), rest[1], message.payload)
        elif crew := self._crews.get(site):
            if channel == "orders":
                orders = Orders.model_validate_json(message.payload)
                crew.deliver(orders.run, orders.orders)
            else:
                handovers = Handovers.model_validate_json(message.payload)
                crew.deliver(handovers.run, handovers.handovers)
            self._answering.add(site)

    def _take_table(self, site: str, sensor: str, version: str, payload: bytes) -> None:
        inbox = topics.orders(site, self._sensors), topics.handovers(site, ANY, self._sensors)
        if payload:
            table = self._tables.get((sensor, version)) or Table.model_validate_json(payload)
            self._tables[sensor, version] = table
            self._crews[site].install(sensor, version, table)
            self.bus.subscribe(*inbox)
        else:
            self._crews[site].withdraw(sensor, version)
            if not self._crews[site].agents:
                del self._crews[site]
                self.bus.unsubscribe(*inbox)
        self._retabled.add(site)

    def work(self) -> None:
        while self._answering:
            site = self._answering.pop()
            if crew := self._crews.get(site):
                self._answer(site, crew)
        if self.bus.ready:  # A heartbeat invites orders, so it waits until they can be heard.
            for site in {*self._rota.due(self._crews), *self._retabled} & self._crews.keys():
                versions = {sensor: tuple(agent.versions) for sensor, agent in self._crews[site].agents.items()}
                self.bus.publish(topics.heartbeat(site, self._speaker), Heartbeat(versions=versions))
            self._retabled.clear()

    def _answer(self, site: str, crew: Crew) -> None:
        while crew.handovers:
            to, handovers = crew.handovers.popitem()
            if self._speaker is not PACKED:
                onward = Handovers.model_construct(run=crew.run, handovers=tuple(handovers))
                self.bus.publish(topics.handovers(site, self._speaker, to), onward)
        if crew.verdicts:
            self.counts["verdicts"] += len(crew.verdicts)
            answers = Answers.model_construct(run=crew.run, verdicts=tuple(crew.verdicts))
            crew.verdicts.clear()
            self.bus.publish(topics.answers(site, self._speaker), answers)
