"""What `hallwatch doctor` looks at. No check changes anything, and each goes as far as what is broken allows."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from broker.logins import SECRET_FILE, Keyring
from hallwatch.alerts.situation import Situation
from hallwatch.errors import InputError, explain
from hallwatch.units import DAY
from hallwatch.wording import duration
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.payloads import SiteStatus
from services.bus.topics import REPLAY_SUFFIX
from services.bus.wire import Message
from services.deploy.data_folder import FOUND_EMPTY, FOUND_EMPTY_REMEDY, note, operator_address
from services.deploy.settings import Settings
from services.deploy.wiring import WORKERS
from services.runtime.clock import SYSTEM_CLOCK
from services.runtime.health import FAULTS, REPORTS, MeshHealth
from services.runtime.share import Share
from services.sites.broker_cleanup import retained
from services.store import audit, outbox, revisions, sites
from services.store.credentials import admin_token
from services.store.database import Store
from services.store.sites import Site

NAMES_SHOWN = 5


class Result(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    check: str
    found: str
    remedy: str = ""
    """What to do. Whatever is not `ok` has one."""
    site: str | None = None


def some(names: Iterable[str]) -> str:
    """The first few, and how many more."""
    ordered = sorted(names)
    more = len(ordered) - NAMES_SHOWN
    return ", ".join(ordered[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


EMPTIED_SECONDS = 14 * DAY
"""By then a home has been learned again."""
FAILED_ATTEMPTS = 2
"""One failed notification may be chance."""


def survey(settings: Settings, only: str | None = None) -> Iterator[Result]:
    stored, found, undelivered = _read_store(settings, only)
    yield from stored
    yield from check_disk(settings.data)
    yield from check_secrets(settings.data)
    result, address, health = check_broker(settings)
    yield result
    if address and health:
        yield from check_logins(settings, address, found)
        yield from check_services(health)
    for site in found:
        yield from check_site(site, health, site.id in undelivered)


def _read_store(settings: Settings, only: str | None) -> tuple[list[Result], list[Site], set[str]]:
    """What is to be said of the store, its sites, and those whose notifications are failing."""
    try:
        store = Store(settings.store_location)
    except InputError as error:
        return [Result("fail", "store", str(error), "Correct HALLWATCH_DATABASE.")], [], set()
    with closing(store):
        results, found = [check_store(settings, store)], []
        if results[0].status != "ok":
            return results, [], set()
        try:
            with store.reading() as connection:
                names = [only] if only else [n for n in sites.revisions(connection) if not n.endswith(REPLAY_SUFFIX)]
                for name in names:
                    try:
                        found.append(sites.get(connection, name))
                    except ValidationError as error:
                        problem = f"it can't be read: {explain(error)}"
                        results.append(Result("fail", "floorplan", problem, "Restore a backup.", name))
                if not names:
                    results.append(Result("warn", "sites", "there are none", "Use `hallwatch site add`."))
                for entry in audit.entries(connection, site=None, account="hallwatch", before=None, limit=1):
                    if entry.action == FOUND_EMPTY and (ago := store.clock.wall() - entry.time) < EMPTIED_SECONDS:
                        lost = f"the database was found empty {duration(ago)} ago, in a folder that had been used"
                        results.append(Result("warn" if names else "fail", "data", lost, FOUND_EMPTY_REMEDY))
                return results, found, outbox.failing_sites(connection, FAILED_ATTEMPTS)
        except DBAPIError as error:
            return [unreadable(settings, error)], [], set()


MIB = 2**20
FULL_BYTES = 50 * MIB
"""Less than one training and SQLite's log may need."""
LOW_BYTES = 500 * MIB
"""About a year of a large home's journal."""


def check_store(settings: Settings, store: Store) -> Result:
    url = store.engine.url
    where = url.database if store.engine.dialect.name == "sqlite" else url
    if store.engine.dialect.name == "sqlite" and not Path(str(where)).is_file():
        return Result("fail", "store", f"there is no database at {where}", "Start `hallwatch up`, or give --data.")
    try:
        with store.reading() as connection:
            revision = revisions.current(connection)
    except DBAPIError as error:
        return unreadable(settings, error)
    known = revisions.known()
    if revision == known[-1]:
        return Result("ok", "store", f"{where}, revision {revision}")
    if revision is None or revision in known:
        found = f"{where} is at revision {revision or 'none'}, and this release uses {known[-1]}"
        return Result("fail", "store", found, "Start the mesh with this release, which upgrades it.")
    return Result("fail", "store", f"{where} is from a later release (revision {revision})", "Upgrade Hallwatch.")


def unreadable(settings: Settings, error: DBAPIError) -> Result:
    remedy = (
        "Check HALLWATCH_DATABASE, and that the server is running."
        if settings.database
        else "Check the file's permissions. If it is damaged, use `hallwatch restore FILE --force`."
    )
    return Result("fail", "store", f"cannot read the database: {str(error.orig).splitlines()[0]}", remedy)


def check_disk(data: Path) -> Iterator[Result]:
    if data.is_dir():
        free = shutil.disk_usage(data).free
        found = f"{free // MIB:,} MiB free in {data}"
        if free >= LOW_BYTES:
            yield Result("ok", "disk", found)
        else:
            remedy = "Free some space: a full disk takes no readings. HALLWATCH_RETENTION_DAYS bounds the journal."
            yield Result("fail" if free < FULL_BYTES else "warn", "disk", found, remedy)


def check_secrets(data: Path) -> Iterator[Result]:
    for name, read in (("token", admin_token), (SECRET_FILE, Keyring)):
        file = data / name
        try:
            if not file.is_file():
                continue
            read(data)
        except (InputError, OSError) as error:
            yield Result("fail", "secrets", str(error), "Bring it back from a backup, or run this as the mesh's user.")
            continue
        is_lent = os.geteuid() not in (0, file.stat().st_uid)  # As a Kubernetes Secret is: root's, read by our group.
        if file.stat().st_mode & (0o007 if is_lent else 0o077):
            yield Result("fail", "secrets", f"{file} is open to other users", f"Run `chmod 600 {file}`.")
        else:
            yield Result("ok", "secrets", f"{file} is sound and private")


LOGINS_TRIED = 10
"""Sites whose logins are tried. All come from one secret, so a few show as much as all."""
START = "Start it with `hallwatch up` or `docker compose up -d`; if it is running, read its log."


def check_broker(settings: Settings) -> tuple[Result, Address | None, MeshHealth | None]:
    """Also the address, if it answers, and the reports that it holds."""
    try:
        address = operator_address(settings)
    except (ValidationError, OSError):
        return Result("fail", "broker", f"{note(settings.data)} can't be read", "Restart the mesh."), None, None
    except InputError as error:
        if settings.broker:
            return Result("fail", "broker", str(error), "Correct HALLWATCH_BROKER or --broker."), None, None
        return Result("fail", "broker", f"no mesh is running from {settings.data}", START), None, None
    if address is None:
        found = "the mesh is on its in-process bus, so no device can reach it and its services can't be checked"
        return Result("fail", "broker", found, "Install Mosquitto and restart, or give --broker."), None, None
    try:
        reports = retained(address, *REPORTS)
    except (InputError, OSError) as error:
        remedy = "Check that it is running, and the address and login in HALLWATCH_BROKER."
        return Result("fail", "broker", str(error), remedy if settings.broker else START), None, None
    health = MeshHealth(SYSTEM_CLOCK, connected=True, one_look=True)
    for topic, payload in reports.items():
        with suppress(ValidationError):
            health.hear(Message(topic, payload, retained=True))
    return Result("ok", "broker", f"{address} takes our login"), address, health


def check_logins(settings: Settings, address: Address, sites: Sequence[Site]) -> Iterator[Result]:
    """That the private broker lets devices and viewers in with what `hallwatch site login` prints."""
    tried = [site for site in sites if site.live][:LOGINS_TRIED]
    if settings.broker or not tried:
        return
    remedy = "Restart the broker. If the key was lost, give each device the login from `hallwatch site login`."
    try:
        (settings.data / SECRET_FILE).stat()
        keyring = Keyring(settings.data)
    except (InputError, OSError):
        found = f"{settings.data / SECRET_FILE} can't be read"
        yield Result("fail", "logins", found, f"Under Compose, run this in the console. Otherwise: {remedy}")
        return
    refused = []
    for site in tried:
        for login in (keyring.device(site.id, site.run), keyring.viewer(site.id, site.run)):
            try:
                MqttBus(replace(address, username=login.username, password=login.password)).connect().close()
            except InputError:
                refused.append(login.username)
    if refused:
        yield Result("fail", "logins", f"the broker refuses {some(refused)}", remedy)
    else:
        yield Result("ok", "logins", f"devices and viewers are let in at {some(site.id for site in tried)}")


def check_services(health: MeshHealth) -> Iterator[Result]:
    """Agents are left to each site's checks, since they may be packed or have a process each."""
    for service in (*(name for name in WORKERS if name != "agents"), "gateway"):
        remedy = f"Read its log and start it again: `docker compose up -d {service}`, or restart `hallwatch up`."
        workers = health.workers(service) or 1
        for name in (Share(number + 1, workers).name(service) for number in range(workers)):
            report, silent = health.services.get(name), health.silence(topics.health(name))
            if report is None:
                yield Result("fail", name, "it has never reported", remedy)
            elif not health.is_up(name):
                yield Result("fail", name, f"silent for {duration(silent)}", remedy)
            elif report.stuck:
                yield Result("fail", name, f"stuck on {some(report.stuck)}", remedy)
            elif failures := report.counts.get("failures"):
                yield Result("warn", name, f"running, with {failures} failures so far", "Its log says why.")
            else:
                yield Result("ok", name, f"reported {silent:.0f} s ago")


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


def check_site(site: Site, health: MeshHealth | None, undelivered: bool) -> Iterator[Result]:
    """Without `health` the broker is out of reach, and only what the store shows is checked."""
    results = [_contacts(site, undelivered)] if site.live else []
    if site.salvaged:
        found = "it is damaged, so the file that it was last given stands in, without the changes made since"
        results.append(Result("fail", "floorplan", found, "Restore a backup, or give it again: `site add --update`."))
    if site.model is None:
        remedy = "Wait a minute for the miner; if it lasts, read the miner's log."
        results.append(Result("fail", "model", "there is none yet, so the site is not watched", remedy))
    elif health and (fault := health.fault(site.id, site.run, site.model)):
        remedy = "Read that service's log; with several workers, check that every --share is running."
        results.append(Result("fail", "watch", FAULTS[fault], remedy))
    elif health:
        status = health.status[site.id]
        results += (_model(site, status), _agents(status), _tables(status))
        results += (*_sensors(site, status, health.situation[site.id]), *_refusals(status))
    return (result._replace(site=site.id) for result in results)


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
    if site.live and site.trained and (age := status.time - site.trained) > STALE_MODEL_SECONDS:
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


def _sensors(site: Site, status: SiteStatus, situation: Situation) -> list[Result]:
    if not site.live:
        return []
    remedy = "Walk past them. If nothing is heard, check their batteries, names and topics."
    results = []
    if faulty := situation.faulty:
        results.append(Result("fail", "sensors", some(f"{name} is {why}" for name, why in faulty.items()), remedy))
    others = site.floorplan.sensors.keys() - faulty.keys()
    if unheard := others - status.heard.keys():
        results.append(Result("warn", "sensors", f"never heard: {some(unheard)}", remedy))
    if quiet := [name for name in others - unheard if status.time - status.heard[name] > QUIET_SECONDS]:
        results.append(Result("warn", "sensors", f"silent for over {duration(QUIET_SECONDS)}: {some(quiet)}", remedy))
    return results or [Result("ok", "sensors", f"all {len(others)} have been heard lately")]


def _refusals(status: SiteStatus) -> list[Result]:
    return [
        Result("warn", "refusals", f"{cause}: {count:,} since ingest started", REFUSALS.get(cause, "Read its log."))
        for cause, count in sorted(status.refused.items())
        if cause != "duplicate"
    ] or [Result("ok", "refusals", "none")]
