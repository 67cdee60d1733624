"""The tracker, the agents and the monitor, run in one process. The mesh runs the same objects over MQTT."""

from collections.abc import Iterable, Iterator

from hallwatch.alerts.monitor import Monitor
from hallwatch.errors import InputError
from hallwatch.events import Event, require_events_before
from hallwatch.logs.given import given_events
from hallwatch.messages.aadp import Step, Verdict
from hallwatch.messages.alert import Alert
from hallwatch.messages.question import Question
from hallwatch.model import Model
from hallwatch.trajectory.walk import walk


def detect(events: Iterable[Event], model: Model, *, until: float | None = None) -> list[Alert]:
    """The alerts that a model raises on events in time order, each as it opened.

    The clock stops at the last event, or at `until`. Sensors that the model doesn't know are passed over.
    """
    return [alert for alert in alert_changes(events, model, until=until) if alert.revision == 0]


def alert_changes(events: Iterable[Event], model: Model, *, until: float | None = None) -> Iterator[Alert]:
    """What a subscriber to the alert topics would receive: each alert when it opens and whenever it changes."""
    monitor = Monitor(model, model.floorplan.site)
    for step, verdict in _judged(events, model, until):
        yield from monitor.handle(step, verdict)


def questions(events: Iterable[Event], model: Model, *, until: float | None = None) -> list[Question]:
    """Each step of the check-ins that a model with `check_in` in its floorplan would make."""
    monitor = Monitor(model, model.floorplan.site)
    for step, verdict in _judged(events, model, until):
        monitor.handle(step, verdict)
    return monitor.questions


def verdicts(events: Iterable[Event], model: Model, *, until: float | None = None) -> list[Verdict]:
    """DAADA's verdict on each activity."""
    return [verdict for _, verdict in _judged(events, model, until) if verdict is not None and verdict.decides]


def _judged(events: Iterable[Event], model: Model, until: float | None) -> Iterator[tuple[Step, Verdict | None]]:
    events = given_events(events, model.floorplan.timezone)
    if events and not any(event.sensor in model.floorplan.sensors for event in events):
        raise InputError(f"the model knows none of the events' sensors, such as {events[0].sensor!r}")
    if until is not None:
        require_events_before(events, until)
    return walk(events, model.floorplan, model.trajectory, version=model.version, until=until)
