"""A simulated flat, its model, and short ways to write what happens in it."""

from datetime import datetime
from functools import cache

from hallwatch.alerts.monitor import Monitor
from hallwatch.events import OFF, ON, Event
from hallwatch.messages.aadp import Step
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import run_simulation
from hallwatch.training import train

MINUTE, HOUR, DAY = 60.0, 3600.0, 86_400.0
FLAT = example_floorplan("flat")


def at(clock, day="2027-02-10"):
    return datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=FLAT.zone).timestamp()


NOON = at("12:00")


@cache
def life(days=14, seed=1):
    return run_simulation(FLAT, days=days, seed=seed)[0]


@cache
def trained():
    return train(life(), FLAT, alerts_only=True)


def untrained(**changes):
    return train([], type(FLAT).model_validate(FLAT.model_dump() | changes), alerts_only=True)


def pulse(time, sensor):
    return [Event(time, sensor, ON), Event(time + 1, sensor, OFF)]


def walk(start, *sensors, every=5.0):
    return [event for step, sensor in enumerate(sensors) for event in pulse(start + step * every, sensor)]


def fidget(start, sensor, seconds, every=200.0):
    return walk(start, *[sensor] * int(seconds / every), every=every)


def go_out(time):
    return walk(time - 15, "living_room", "hall", "entrance", "front_door")


def steps(*parts):
    """Readings, and (time, control) pairs, as steps in time order."""
    entries = [entry for part in parts for entry in (part if isinstance(part, list) else [part])]
    return [
        Step(seq, *entry[:3]) if isinstance(entry, Event) else Step(seq, entry[0], control=entry[1])
        for seq, entry in enumerate(sorted(entries, key=lambda entry: entry[0]), 1)
    ]


def feed(monitor, *parts, until=None):
    changes = [alert for step in steps(*parts) for alert in monitor.handle(step, None)]
    return changes + (monitor.advance(until) if until else [])


def opened(model, *parts, until=None):
    return [alert for alert in feed(Monitor(model, "home"), *parts, until=until) if alert.revision == 0]


def kinds(alerts):
    return [alert.kind for alert in alerts]


def minutes_after(start, alert):
    return (alert.time.timestamp() - start) / MINUTE
