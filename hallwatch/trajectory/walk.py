"""The tracker and every sensor's agent, run over a list of events."""

from collections.abc import Iterable, Iterator
from copy import copy, deepcopy
from itertools import chain

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Handover, Step, Verdict
from hallwatch.messages.controls import Clock, Control
from hallwatch.trajectory.agent import Agent
from hallwatch.trajectory.model import Table, TrajectoryModel
from hallwatch.trajectory.tracker import Tracker

BATCH_EVENTS = 256
"""Each stage takes this many in turn, which keeps its code in the processor's cache and saves a seventh."""


class Walk:
    """Gives each step with the verdict on its order, if it has one."""

    def __init__(self, floorplan: Floorplan, trajectory_model: TrajectoryModel, version: str = "") -> None:
        self._tracker = Tracker(floorplan, version, trajectory_model.patience())
        self._agents = {name: Agent(name) for name in floorplan.movement_sensors()}
        for name, agent in self._agents.items():
            agent.install(version, trajectory_model.tables.get(name) or Table(sensor=name))

    def read(self, events: Iterable[Event]) -> Iterator[tuple[Step, Verdict | None]]:
        """Unknown sensors are skipped."""
        known, handle = self._tracker.sensors, self._tracker.handle
        heard = [event for event in events if event.sensor in known]
        batches = (heard[at : at + BATCH_EVENTS] for at in range(0, len(heard), BATCH_EVENTS))
        return chain.from_iterable(list(self._judge([*chain.from_iterable(map(handle, batch))])) for batch in batches)

    def note(self, time: float, control: Control) -> Iterator[tuple[Step, Verdict | None]]:
        yield from self._judge(self._tracker.note(time, control))

    def fork(self) -> "Walk":
        """Another that carries on from here, and leaves this one as it is."""
        other = copy(self)
        other._tracker = copy(self._tracker)
        other._tracker.state = deepcopy(self._tracker.state)
        other._agents = {name: agent.fork() for name, agent in self._agents.items()}
        return other

    def _judge(self, steps: Iterable[Step]) -> Iterator[tuple[Step, Verdict | None]]:
        agents = self._agents
        for step in steps:
            verdict, order = None, step.order
            if order is not None:
                for answer in agents[order.sensor].handle(order):
                    if isinstance(answer, Handover):
                        agents[answer.to].handle(answer)
                    else:
                        verdict = answer
            yield step, verdict


def walk(
    events: Iterable[Event],
    floorplan: Floorplan,
    trajectory_model: TrajectoryModel,
    *,
    version: str = "",
    until: float | None = None,
) -> Iterator[tuple[Step, Verdict | None]]:
    """Each step, with the verdict on its order if it has one. Unknown sensors and events after `until` are skipped."""
    whole = Walk(floorplan, trajectory_model, version)
    if until is None:
        return whole.read(events)
    return chain(whole.read(event for event in events if event.time <= until), whole.note(until, Clock()))
