"""The agents of one site that share a process: one of them, or all."""

from collections import defaultdict
from collections.abc import Iterable

from hallwatch.messages.aadp import Handover, Order, Verdict
from hallwatch.trajectory.agent import Agent
from hallwatch.trajectory.model import Table


class AgentGroup:
    """Delivers orders and hand-overs. A hand-over between two of its own agents spends no hop on the broker."""

    def __init__(self) -> None:
        self.run = ""
        self.agents: dict[str, Agent] = {}
        self.verdicts: list[Verdict] = []
        self.handovers: defaultdict[str, list[Handover]] = defaultdict(list)
        """Those for agents elsewhere, by their sensor."""
        self._tables: dict[tuple[str, str], Table] = {}

    def install(self, sensor: str, version: str, table: Table) -> None:
        if (sensor, version) not in self._tables:
            self._tables[sensor, version] = table
            self.agents.setdefault(sensor, Agent(sensor)).install(version, table)

    def withdraw(self, sensor: str, version: str) -> None:
        if self._tables.pop((sensor, version), None):
            self.agents[sensor].forget(version)
            if not self.agents[sensor].versions:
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
        if self.run:
            tables, self._tables, self.agents = self._tables, {}, {}
            for (sensor, version), table in tables.items():
                self.install(sensor, version, table)
        self.run = run
