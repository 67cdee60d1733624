"""One site's training, from what the store holds."""

import json
import os
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime
from math import inf

from sqlalchemy import Connection

from hallwatch.errors import InputError
from hallwatch.events import Event, Span, days_spanned
from hallwatch.messages.alert import Alert
from hallwatch.messages.controls import ClockStep, Downtime, Feedback, Mode
from hallwatch.model import Model
from hallwatch.units import DAY, WEEK
from services.store import alerts, checkpoints, erasure, journal, sites
from services.store.database import Store
from services.store.sites import Site

WINDOW_DAYS = 56
"""Training looks this far back from the last reading: long enough for rare days, short enough to follow a change."""
ENOUGH_DAYS = 21
"""With this much in the store, the site's own readings replace a model that was trained elsewhere on more."""


def train_and_prune(open_store: Callable[[], Store], name: str, retention_days: float, *, urgent: bool) -> None:
    """What the training process does. Unless it is `urgent`, it gives way to everything else on the machine.

    Only the thread that trains is lowered: one that was kept waiting in a transaction would hold up every writer.
    """
    with closing(open_store()) as store, ThreadPoolExecutor(1, initializer=_give_way) as background:
        train_site(store, name, None if urgent else background)
        erasure.prune(store, name, now=trusted_date(store, name), days=retention_days)


def trusted_date(store: Store, site: str) -> float:
    """The date for deleting by: no later than ingest's, and leaving out every long jump that is not yet a week old."""
    with store.reading() as connection:
        saved = checkpoints.load(connection, site, "ingest")
        now = min(store.clock.wall(), (json.loads(saved.body)["tracker"]["clock"] or 0.0) if saved else 0.0)
        recent = journal.controls(connection, site, now - WEEK)
    jumps = [control.by for _, control in recent if isinstance(control, ClockStep)]
    jumps += [time - control.since for time, control in recent if isinstance(control, Downtime)]
    return float(now - sum(jump for jump in jumps if jump > DAY))


def _give_way() -> None:
    """Linux counts a core with a merely nice thread as taken, and would crowd the services onto the other cores."""
    os.nice(19)
    with suppress(AttributeError, OSError):  # Only Linux has it, and some sandboxes refuse it.
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def train_site(store: Store, name: str, background: Executor | None = None) -> None:
    """Train a site, and ask for the model to take over. It also stands in for any that is damaged but still needed."""
    with store.reading() as connection:
        versions = {*sites.model_versions(connection, name), *checkpoints.versions_in_use(connection, name)}
        damaged = [version for version in versions if not _readable(connection, name, version)]
    if learned := background.submit(_learn, store, name).result() if background else _learn(store, name):
        with store.writing() as connection:
            if sites.find(connection, name) == learned[0]:  # Otherwise it changed meanwhile, and is still due.
                sites.install_model(connection, name, learned[1])
                for version in damaged:
                    sites.save_model(connection, name, learned[1], version)
                    sites.change(connection, name, given_model=None)  # So that a restart with --model brings it back.


def _readable(connection: Connection, name: str, version: str | None) -> Model | None:
    with suppress(sites.DamagedModelError):
        return sites.model(connection, name, version) if version else None
    return None


def _learn(store: Store, name: str) -> tuple[Site, Model] | None:
    """A new model, or the one in force if that knows more."""
    with store.reading() as connection:
        if (site := sites.find(connection, name)) is None:
            return None
        earlier = _readable(connection, name, site.model)
        events = _readings(connection, name)
        excluded = _not_to_learn(connection, name, events[0].time) if events else []

    from hallwatch.refitting import refit  # NumPy and scikit-learn stay out of the miner's own process.
    from hallwatch.training import retrain

    if earlier and _knows_more(earlier, events):
        with suppress(InputError):  # Unless the floorplan now contradicts it.
            return site, refit(earlier, site.floorplan)
    return site, retrain(events, site.floorplan, earlier, alerts_per_week=site.alerts_per_week, excluded=excluded)


def _knows_more(model: Model, events: list[Event]) -> bool:
    """A model's `days` count any gap in its log, so more readings over as long a time are enough to replace it."""
    if len(events) > model.events and days_spanned(events) >= model.days:
        return False
    return len({event.time // DAY for event in events}) < min(model.days, ENOUGH_DAYS)


def _readings(connection: Connection, site: str) -> list[Event]:
    """The journal's last weeks, made up from the end of the site's history while the journal is shorter."""
    last = journal.latest_time(connection, site) or 0.0
    lived = journal.events(connection, site, last - WINDOW_DAYS * DAY, last + DAY)
    past = journal.past_events(connection, site, end=lived[0].time if lived else inf)
    short = WINDOW_DAYS * DAY - (lived[-1].time - lived[0].time if lived else 0.0)
    return [event for event in past if event.time > past[-1].time - short] + lived


def _not_to_learn(connection: Connection, site: str, start: float) -> list[Span]:
    """The times spent in another mode than `home`, and confirmed incidents."""
    spans: list[Span | None] = []
    mode: Span | None = None
    for moment, control in journal.controls(connection, site):
        if isinstance(control, Mode):
            if mode:
                spans.append((mode[0], min(mode[1], moment)))
            mode = None if control.mode == "home" else (moment, control.until or inf)
        elif isinstance(control, Feedback) and control.action == "confirm":
            spans.append(_incident(alerts.find(connection, site, control.alert)))
    return sorted(span for span in (*spans, mode) if span and span[1] > start)


def _incident(alert: Alert | None) -> Span | None:
    if alert is None:
        return None
    since = datetime.fromisoformat(str(alert.evidence.get("since", alert.time)))
    return since.timestamp(), alert.updated.timestamp() if alert.status == "resolved" and alert.updated else inf
