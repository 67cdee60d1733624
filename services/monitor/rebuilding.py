"""Works a monitor's memory out again from the journal, when its snapshot is lost or damaged.

It has only the model in force, and no agents' verdicts. So an open alert about a route ends, and one that an earlier
model raised may end and open again under another id. The mode, the outages and the silence so far are all kept.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from sqlalchemy import Connection

from hallwatch.alerts.monitor import Monitor
from hallwatch.floorplan.editing import current_names
from hallwatch.messages.aadp import Step
from hallwatch.messages.alert import Alert
from hallwatch.messages.controls import Availability, Mode
from hallwatch.model import Model
from services.store import alerts, browsing, journal

STEPS = 50_000
"""Some weeks of a home's journal, which is longer than any timer runs, and takes about a second to go through."""


def rebuild(connection: Connection, site: str, model: Model, seq: int) -> tuple[Monitor, list[Alert]]:
    """The monitor as of `seq`, the last entry, and the changes that bring the stored alerts into line with it."""
    engine, changes = Monitor(model, site), list[Alert]()
    names = {name: name for name in ("", *model.floorplan.sensors)} | current_names(model.floorplan)
    steps = journal.steps(connection, site, after=seq - STEPS, until=seq)
    for step in (*_in_force_before(connection, site, steps[0]), *steps) if steps else ():
        if step.sensor in names:
            changes += engine.handle(step._replace(sensor=names[step.sensor]))
    stored = {standing.id: standing.time for standing in browsing.standing(connection, site)[site]}
    now = max([*stored.values(), *(step.time for step in steps[-1:])], default=0.0)
    changes += engine.advance(now + 0.001)  # A timer may have raised one after the last entry. Its time is rounded.
    found = {alert.id: alert.status for alert in changes}
    end = {"status": "resolved", "updated": datetime.fromtimestamp(now, UTC)}
    ended = [
        alert.model_copy(update={**end, "revision": alert.revision + 1})
        for name in sorted(stored.keys() - found.keys())
        if (alert := alerts.find(connection, site, name))
    ]
    return engine, ended + [alert for alert in changes if alert.id in stored or found[alert.id] != "resolved"]


def _in_force_before(connection: Connection, site: str, first: Step) -> Iterator[Step]:
    """The modes and outages from before the part that is gone through, as if they began with it."""
    earlier = [control for time, control in journal.controls(connection, site) if time < first.time]
    outages = {(control.part, control.name): control for control in earlier if isinstance(control, Availability)}
    modes = [control for control in earlier if isinstance(control, Mode) and not 0 < (control.until or 0) < first.time]
    yield from (Step(0, first.time, control=mode) for mode in modes)
    yield from (Step(0, first.time, control=outage) for outage in outages.values() if not outage.ok)
