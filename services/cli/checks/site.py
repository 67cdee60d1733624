"""One site: its model, agents, tables, sensors and contacts."""

import time
from collections.abc import Iterator

from hallwatch.alerts.situation import Situation
from hallwatch.units import DAY
from hallwatch.wording import duration
from services.bus import topics
from services.bus.payloads import SiteStatus
from services.cli.checks.mesh import SILENT_SECONDS, Reports, report
from services.cli.checks.result import Result, some
from services.store.sites import Site

STALE_MODEL_SECONDS = 2 * DAY
"""Two nights' training missed."""
QUIET_SECONDS = 3 * DAY
"""Worth a look even in a spare room. The monitor has its own, learned, limit for each sensor."""
REFUSALS = {
    "unknown sensor": "Correct the device's topic, or use `hallwatch site sensor add`.",
    "malformed": "Send ON, OFF, a number, or JSON with a `state`.",
    "too large": "Send only the state.",
    "retained": "Publish readings without the retain flag.",
    "flood": "Find the device that sends so fast in ingest's log.",
}
"""What to do about each cause. Repeats are expected, and do no harm."""


def check_site(site: Site, reports: Reports | None, undelivered: bool) -> Iterator[Result]:
    """Without `reports` the broker is out of reach, and only what the store shows is checked."""
    results = [_contacts(site, undelivered)] if site.live else []
    status = report(reports or {}, topics.status(site.id), SiteStatus)
    if site.model is None:
        remedy = "Wait a minute for the miner; if it lasts, read the miner's log."
        results.append(Result("fail", "model", "there is none yet, so the site is not watched", remedy))
    elif reports is not None:
        if status and status.run == site.run and not _stopped(status):
            situation = report(reports, topics.situation(site.id), Situation)
            results += (_model(site, status), _agents(status), _tables(status))
            results += (*_sensors(site, status, situation), *_refusals(status))
        else:
            remedy = "See to ingest; with several workers, check that every --share is running."
            results.append(Result("fail", "watch", "ingest is not reporting on it, so no reading is taken", remedy))
    return (result._replace(site=site.id) for result in results)


def _stopped(status: SiteStatus) -> bool:
    return status.live and time.time() - (status.clock or 0.0) > SILENT_SECONDS


def _contacts(site: Site, undelivered: bool) -> Result:
    notify = site.floorplan.notify
    if not (site.notify and notify and (notify.contacts or notify.home_assistant)):
        return Result("fail", "notify", "nobody is told of its alerts", "Add `notify` to its floorplan, and restart.")
    if undelivered:
        remedy = "Check the contacts' URLs and the notifier's log, then run `hallwatch drill`."
        return Result("fail", "notify", "notifications are not getting through", remedy)
    return Result(
        "ok", "notify", f"contacts: {len(notify.contacts)}" + ", Home Assistant" * bool(notify.home_assistant)
    )


def _model(site: Site, status: SiteStatus) -> Result:
    if status.version != site.model:
        found = f"{site.model} is waiting to take over from {status.version}"
        return Result("warn", "model", found, "It does so within a minute; if not, read ingest's log.")
    if site.live and site.trained and (age := time.time() - site.trained) > STALE_MODEL_SECONDS:
        return Result("warn", "model", f"last trained {duration(age)} ago", "Read the miner's log.")
    return Result("ok", "model", f"{status.version} is in force")


def _agents(status: SiteStatus) -> Result:
    if missing := {*status.away, *(name for name, held in status.agents.items() if not held)}:
        remedy = "Start them again. Under Compose, a new or renamed sensor needs `hallwatch compose` run again."
        return Result("fail", "agents", f"not running, or without any table: {some(missing)}", remedy)
    return Result("ok", "agents", f"all {len(status.agents)} are running")


def _tables(status: SiteStatus) -> Result:
    if behind := [name for name, held in status.agents.items() if status.version not in held]:
        remedy = "If the agents are running, restart the miner, which sends every table again."
        return Result("fail", "tables", f"without version {status.version}: {some(behind)}", remedy)
    return Result("ok", "tables", f"every agent holds {status.version}")


def _sensors(site: Site, status: SiteStatus, situation: Situation | None) -> list[Result]:
    if not site.live:
        return []
    if situation is None:
        return [Result("fail", "watch", "the monitor has no view of it, so no alert is raised", "See to the monitor.")]
    remedy = "Walk past them. If nothing is heard, check their batteries, names and topics."
    results = []
    if faulty := situation.faulty:
        results.append(Result("fail", "sensors", some(f"{name} is {why}" for name, why in faulty.items()), remedy))
    others = site.floorplan.sensors.keys() - faulty.keys()
    if unheard := others - status.heard.keys():
        results.append(Result("warn", "sensors", f"never heard: {some(unheard)}", remedy))
    if quiet := [name for name in others - unheard if time.time() - status.heard[name] > QUIET_SECONDS]:
        results.append(Result("warn", "sensors", f"silent for over {duration(QUIET_SECONDS)}: {some(quiet)}", remedy))
    return results or [Result("ok", "sensors", f"all {len(others)} have been heard lately")]


def _refusals(status: SiteStatus) -> list[Result]:
    return [
        Result("warn", "refusals", f"{cause}: {count:,} since ingest started", REFUSALS.get(cause, "Read its log."))
        for cause, count in sorted(status.refused.items())
        if cause != "duplicate"
    ] or [Result("ok", "refusals", "none")]
