"""What ingest starts a site from. Whatever of it is damaged is made good, so that readings are still taken."""

import logging
from contextlib import suppress

from pydantic import ValidationError
from sqlalchemy import Connection

from hallwatch.messages.controls import Availability, ModelChange
from hallwatch.trajectory.tracker import TrackerState
from services.ingest.site_ingest import IngestState, TrackerSetup
from services.ingest.sources.changes import SourceState
from services.store import checkpoints, journal, sites
from services.store.database import Store, now
from services.store.sites import DamagedModelError, Site

log = logging.getLogger(__name__)

LOOK_BACK = 5000
"""Readings that are searched for each sensor's last: a few days of a home."""


def load_state(connection: Connection, site: Site) -> tuple[IngestState, str | None]:
    """Also the model in force. The state is saved with every entry, so one that is behind the journal is wrong."""
    saved, head = checkpoints.load(connection, site.id, "ingest"), journal.head(connection, site.id)
    with suppress(ValidationError):
        state = IngestState.model_validate_json(saved.body) if saved else IngestState()
        if state.tracker.seq >= head:
            return state, saved.version if saved else None
    log.error("site %s: ingest's state is damaged, and is rebuilt from the journal", site.id)
    controls = [control for _, control in journal.controls(connection, site.id)]
    agents = {it.name: it.ok for it in controls if isinstance(it, Availability) and it.part == "agent"}
    versions = [control.version for control in controls if isinstance(control, ModelChange)]
    # How long we had gone on listening is lost. To count it all as silence can only bring an alert sooner.
    times = [step.time for step in journal.steps(connection, site.id, after=head - 1)] + [now(connection)] * site.live
    state = IngestState(
        tracker=TrackerState(seq=head, clock=max(times, default=None)),
        received=0 if site.live else len(journal.events(connection, site.id)),
        away={name for name, ok in agents.items() if not ok},
        heard={event.sensor: event.time for event in journal.latest_events(connection, site.id, LOOK_BACK, until=head)},
    )
    return state, versions[-1] if versions else saved.version if saved else None


def sources_so_far(connection: Connection, site: str) -> SourceState:
    """For a state that has none: each sensor's last reading, and the outages that the journal has not seen end."""
    events = journal.latest_events(connection, site, LOOK_BACK, until=journal.head(connection, site))
    last = {event.sensor: event.state for event in events}
    state = SourceState(said=last, told=last)
    for _, control in journal.controls(connection, site):
        if isinstance(control, Availability) and control.part != "agent":
            state.keep(control)
    return state


def tracker_setup(store: Store, site: Site, version: str) -> TrackerSetup:
    """Until the miner has replaced a damaged model, the floorplan alone is enough to journal by."""
    try:
        with store.reading() as connection:
            return TrackerSetup.of(sites.model(connection, site.id, version), version)
    except DamagedModelError as error:
        log.error("%s", error)
        sites.ask_for_repair(store, site)
        return TrackerSetup(site.floorplan, version, {})
