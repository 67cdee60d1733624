"""Puts agents on the bus: tables, orders and hand-overs in; verdicts, hand-overs and heartbeats out."""

from collections import defaultdict
from collections.abc import Iterable
from weakref import WeakValueDictionary

from hallwatch.messages.aadp import Handover, Order, Verdict
from hallwatch.trajectory.agent import Agent
from hallwatch.trajectory.model import Table
from services.bus import topics
from services.bus.payloads import Answers, Handovers, Heartbeat, Orders
from services.bus.topics import ANY, PACKED
from services.bus.wire import Bus, Message
from services.runtime.clock import Clock, Schedule
from services.runtime.loop import Service
from services.runtime.share import EVERY_SITE, Share


class AgentGroup:
    """The agents of one site that share a process. A hand-over between two of them spends no hop on the broker."""

    def __init__(self) -> None:
        self.run = ""
        self.agents: dict[str, Agent] = {}
        self.verdicts: list[Verdict] = []
        self.handovers: defaultdict[str, list[Handover]] = defaultdict(list)
        """Those for agents elsewhere, by their sensor."""

    def install(self, sensor: str, version: str, table: Table) -> None:
        agent = self.agents.setdefault(sensor, Agent(sensor))
        if version not in agent.versions:
            agent.install(version, table)

    def withdraw(self, sensor: str, version: str) -> None:
        if agent := self.agents.get(sensor):
            agent.forget(version)
            if not agent.versions:
                del self.agents[sensor]

    def deliver(self, run: str, messages: Iterable[Order | Handover]) -> None:
        if run != self.run:
            self._begin(run)
        for message in messages:
            waiting = [message]
            while waiting:
                message = waiting.pop()
                sensor = message.to if isinstance(message, Handover) else message.sensor
                if agent := self.agents.get(sensor):
                    for answer in agent.handle(message):
                        if isinstance(answer, Verdict):
                            self.verdicts.append(answer)
                        else:
                            (waiting if answer.to in self.agents else self.handovers[answer.to]).append(answer)

    def _begin(self, run: str) -> None:
        """Numbers start again in a new run, so nothing that was waiting may be kept."""
        self.verdicts.clear()
        self.handovers.clear()
        for agent in self.agents.values():
            agent.stop_waiting()
        self.run = run


HEARTBEAT_SECONDS = 2.0


class AgentService(Service):
    """With `only`, the agent of one sensor, for its site and that site's replays. Without, every agent of `share`.

    Sites that are `apart` have a process for each agent, and are left to those.
    """

    def __init__(
        self,
        bus: Bus,
        clock: Clock,
        share: Share = EVERY_SITE,
        only: tuple[str, str] | None = None,
        apart: Iterable[str] = (),
    ) -> None:
        super().__init__(f"agent-{only[1]}" if only else "agents", bus, clock, share)
        self._speaker, self._sensors = (only[1], only[1]) if only else (PACKED, ANY)
        self._groups: defaultdict[str, AgentGroup] = defaultdict(AgentGroup)
        self._tables: WeakValueDictionary[tuple[str, str], Table] = WeakValueDictionary()
        """By sensor and version. A replay site has the model of its live one, so they share these."""
        self._apart = set(map(topics.replay_site, apart))
        self._answering: set[str] = set()
        self._retabled: set[str] = set()
        self._schedule = Schedule(clock, HEARTBEAT_SECONDS)
        if only:
            self.health_topic = topics.agent_health(*only)
        for site in (only[0], topics.replay_site(only[0])) if only else (ANY,):
            bus.subscribe(topics.table(site, self._sensors, ANY))

    def handle(self, message: Message) -> None:
        site, channel, rest = topics.split(message.topic)
        if channel == "tables":
            if self.share.owns(site) and topics.replay_site(site) not in self._apart:
                self._take_table(site, topics.sensor_name(rest[0]), rest[1], message.payload)
        elif group := self._groups.get(site):
            if channel == "orders":
                orders = Orders.model_validate_json(message.payload)
                group.deliver(orders.run, orders.orders)
            else:
                handovers = Handovers.model_validate_json(message.payload)
                group.deliver(handovers.run, handovers.handovers)
            self._answering.add(site)

    def _take_table(self, site: str, sensor: str, version: str, payload: bytes) -> None:
        inbox = topics.orders(site, self._sensors), topics.handovers(site, ANY, self._sensors)
        if payload:
            table = self._tables.get((sensor, version)) or Table.model_validate_json(payload)
            self._tables[sensor, version] = table
            self._groups[site].install(sensor, version, table)
            self.bus.subscribe(*inbox)
        else:
            self._groups[site].withdraw(sensor, version)
            if not self._groups[site].agents:
                del self._groups[site]
                self.bus.unsubscribe(*inbox)
        self._retabled.add(site)

    def work(self) -> None:
        while self._answering:
            site = self._answering.pop()
            if group := self._groups.get(site):
                self._answer(site, group)
        if self.bus.ready:  # A heartbeat invites orders, so it waits until they can be heard.
            for site in {*self._schedule.due(self._groups), *self._retabled} & self._groups.keys():
                versions = {sensor: tuple(agent.versions) for sensor, agent in self._groups[site].agents.items()}
                self.bus.publish(topics.heartbeat(site, self._speaker), Heartbeat(versions=versions))
            self._retabled.clear()

    def _answer(self, site: str, group: AgentGroup) -> None:
        while group.handovers:
            to, handovers = group.handovers.popitem()
            if self._speaker is not PACKED:
                onward = Handovers.model_construct(run=group.run, handovers=tuple(handovers))
                self.bus.publish(topics.handovers(site, self._speaker, to), onward)
        if group.verdicts:
            self.counts["verdicts"] += len(group.verdicts)
            answers = Answers.model_construct(run=group.run, verdicts=tuple(group.verdicts))
            group.verdicts.clear()
            self.bus.publish(topics.answers(site, self._speaker), answers)
