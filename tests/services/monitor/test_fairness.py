"""Long work for some sites never stands between another site and its alert. Counted in rounds, not in seconds."""

import threading

from hallwatch import engine
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Drill
from hallwatch.training import train
from services.bus import topics
from services.runtime.replay import Replay
from services.store import commands, sites
from tests.mesh import Listener, until

PLAN = Floorplan.model_validate({"sensors": ["hall", "kitchen"]})


def add(bench, names, model, **options):
    with bench.store.writing() as connection:
        added = [sites.add(connection, name, model.floorplan, model=model, **options) for name in names]
    for name in names:
        bench.bus().publish(topics.refresh(name), "")
    return added


def versions(monitor, names):
    held = monitor._sites.held
    return [held[name]._version if name in held else "" for name in names]


def drill_in_one_round(bench, monitor, site):
    """Returns the alerts that the monitor publishes in its first round after a drill reaches the journal."""
    phone = Listener(bench.bus(), topics.alerts(site, topics.ANY))
    with bench.store.writing() as connection:
        commands.submit(connection, site, Drill())
    bench.bus().publish(topics.refresh(site), "")
    bench.turn()
    monitor.turn(0)
    return [message.topic for message in phone.poll()]


def test_an_alert_passes_another_sites_backlog(workbench, home):
    add(workbench, ["flat"], train([], PLAN))
    (busy,) = add(workbench, ["busy"], home.model, live=False)
    monitor, events = workbench.services["monitor"], home.future[:2000]
    workbench.until(lambda: all(versions(monitor, ["flat"])) and "busy" in monitor._sites.held)
    del workbench.services["monitor"]
    stream = Replay(workbench.bus(), "busy", events, run=busy.run).stream(threading.Event())
    workbench.until(lambda: next(stream) == len(events))
    before = monitor.counts["steps"]

    assert drill_in_one_round(workbench, monitor, "flat") == [topics.alerts("flat", "drill")]
    assert monitor.counts["steps"] - before < 100

    workbench.services["monitor"] = monitor
    for _ in stream:
        workbench.turn()
    opened = [(alert.kind, alert.time) for alert in workbench.alerts("busy")]
    assert opened == [(alert.kind, alert.time) for alert in engine.detect(events, home.model)]


def test_an_alert_passes_a_run_of_model_changes(workbench):
    names, old = [f"flat{number}" for number in range(6)], train([], PLAN)
    new = train([], PLAN.model_copy(update={"name": "Renamed"}))
    add(workbench, ["flat", *names], old)
    monitor, ingest = workbench.services["monitor"], workbench.services["ingest"]
    workbench.until(lambda: all(versions(monitor, ["flat", *names])))
    del workbench.services["monitor"]
    with workbench.store.writing() as connection:
        for name in names:
            sites.install_model(connection, name, new)
    workbench.until(lambda: all(ingest._sites.held[name].tracker.version == new.version for name in names))

    assert drill_in_one_round(workbench, monitor, "flat") == [topics.alerts("flat", "drill")]
    assert versions(monitor, names).count(new.version) == 1

    until(lambda: monitor.turn(0) or not monitor.busy)
    assert versions(monitor, names) == [new.version] * len(names)
    assert monitor.counts["failures"] == 0
