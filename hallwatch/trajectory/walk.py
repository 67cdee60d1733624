"""The tracker and every sensor's agent, run over a list of events."""

from collections.abc import Iterable, Iterator

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Handover, Step, Verdict
from hallwatch.messages.controls import Clock
from hallwatch.trajectory.agent import Agent
from hallwatch.trajectory.model import Table, TrajectoryModel
from hallwatch.trajectory.tracker import Tracker


def walk(
    events: Iterable[Event],
    floorplan: Floorplan,
    trajectory_model: TrajectoryModel,
    *,
    version: str = "",
    until: float | None = None,
) -> Iterator[tuple[Step, Verdict | None]]:
    """Each step, with the verdict on its order if it has one. Unknown sensors and events after `until` are skipped."""
    agents = {name: Agent(name) for name in floorplan.movement_sensors()}
    for name, agent in agents.items():
        agent.install(version, trajectory_model.tables.get(name) or Table(sensor=name))
    for step in _steps(events, Tracker(floorplan, version, trajectory_model.patience()), until):
        verdict, order = None, step.order
        if order is not None:
            for answer in agents[order.sensor].handle(order):
                if isinstance(answer, Handover):
                    agents[answer.to].handle(answer)
                else:
                    verdict = answer
        yield step, verdict


def _steps(events: Iterable[Event], tracker: Tracker, until: float | None) -> Iterator[Step]:
    known, handle = tracker.sensors, tracker.handle
    for event in events:
        if event.sensor in known and (until is None or event.time <= until):
            yield from handle(event)
    if until is not None:
        yield from tracker.note(until, Clock())
