"""The tracker, the agents and the monitor, run in one process. The mesh runs the same objects over MQTT."""

from collections.abc import Iterator
from itertools import chain, starmap
from typing import NamedTuple

from hallwatch.activity.recogniser import Recogniser
from hallwatch.alerts.monitor import Monitor
from hallwatch.errors import InputError
from hallwatch.events import Event, require_events_before
from hallwatch.logs.given import Readings, given_log
from hallwatch.messages.aadp import Step, Verdict
from hallwatch.messages.alert import Alert
from hallwatch.messages.question import Question
from hallwatch.model import Model
from hallwatch.trajectory.walk import walk
from hallwatch.units import MINUTE


def detect(events: Readings, model: Model, *, until: float | None = None) -> list[Alert]:
    """The alerts that a model raises on events in time order, each as it opened.

    The clock stops at the last event, or at `until`. Sensors that the model doesn't know are passed over.
    """
    return [alert for alert in alert_changes(events, model, until=until) if alert.revision == 0]


def alert_changes(events: Readings, model: Model, *, until: float | None = None) -> Iterator[Alert]:
    """What a subscriber to the alert topics would receive: each alert when it opens and whenever it changes."""
    monitor = Monitor(model, model.floorplan.site)
    yield from chain.from_iterable(starmap(monitor.handle, _judged(events, model, until)))


def questions(events: Readings, model: Model, *, until: float | None = None) -> list[Question]:
    """Each step of the check-ins that a model with `check_in` in its floorplan would make."""
    monitor = Monitor(model, model.floorplan.site)
    for step, verdict in _judged(events, model, until):
        monitor.handle(step, verdict)
    return monitor.questions


def verdicts(events: Readings, model: Model, *, until: float | None = None) -> list[Verdict]:
    """DAADA's verdict on each activity."""
    return [verdict for _, verdict in _judged(events, model, until) if verdict is not None and verdict.decides]


class Believed(NamedTuple):
    """Where the resident is at one time. Each is a chance; `out` and the `rooms` add up to 1."""

    time: float
    out: float
    rooms: dict[str, float]
    in_bed: float
    company: float
    """That somebody else is in."""


def beliefs(events: Readings, model: Model, *, every: float = 5 * MINUTE, until: float | None = None) -> list[Believed]:
    """What the monitor believes at each multiple of `every` seconds, knowing only the events before then."""
    if not every >= 1:
        raise InputError(f"`every` is a number of seconds, at least 1, not {every}")
    monitor, found, due = Monitor(model, model.floorplan.site), [], None
    for step, verdict in _judged(events, model, until):
        due = (step.time // every + 1) * every if due is None else due
        while due <= step.time:
            monitor.advance(due)
            found.append(Believed(due, *monitor.whereabouts()))
            due += every
        monitor.handle(step, verdict)
    return found


def label(events: Readings, model: Model) -> list[Event]:
    """The events of the model's own home, each with the activity at that moment. None uses a later event."""
    if model.activity is None:
        raise InputError("this model has no activities; train it on a longer log, and without `alerts_only`")
    observe = Recogniser(model.activity, model.floorplan).observe
    return [event._replace(activity=observe(event) or "") for event in _known(events, model)]


def _judged(events: Readings, model: Model, until: float | None) -> Iterator[tuple[Step, Verdict | None]]:
    events = _known(events, model)
    if until is not None:
        require_events_before(events, until)
    return walk(events, model.floorplan, model.trajectory, version=model.version, until=until)


def _known(events: Readings, model: Model) -> list[Event]:
    events = given_log(events, model.floorplan.timezone).events
    if events and not any(event.sensor in model.floorplan.sensors for event in events):
        raise InputError(f"the model knows none of the events' sensors, such as {events[0].sensor!r}")
    return events
