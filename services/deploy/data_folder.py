"""The data folder: who has claimed it, the note by which a command finds a running mesh, and its store."""

import fcntl
import logging
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from broker.logins import SECRET_FILE, Keyring
from broker.private import PrivateBroker
from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.topics import REPLAY_SUFFIX
from services.deploy import wiring
from services.deploy.settings import Settings
from services.sites import backups, broker_cleanup
from services.store import audit, sites
from services.store.archive import Backup
from services.store.database import Store
from services.store.sites import Site

log = logging.getLogger(__name__)

FOUND_EMPTY = "found the database empty"
FOUND_EMPTY_REMEDY = "Its sites and all that was learned are gone, unless you run `hallwatch restore FILE --force`."
SESSIONS_FILE = "broker/sessions.db"
"""What the private broker had retained and queued when it stopped."""


@contextmanager
def claim(data: Path, advice: str = "") -> Iterator[None]:
    """For a mesh, or for work that no mesh may run beside. The folder is made if it is not there."""
    if data.is_file():
        raise InputError(f"{data}: the data folder is a file")
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"a mesh is already running from {data}{advice}") from None
        yield


class Running(BaseModel):
    """Written at start-up. It holds a login, so only its owner can read it."""

    broker: Address | None
    """With the operator's login. None for the in-process bus, which no other process can reach."""
    page: str

    def save(self, data: Path) -> None:
        write_privately(note(data), self.model_dump_json())


def note(data: Path) -> Path:
    return data / "running.json"


def find_running(settings: Settings) -> Running:
    if not note(settings.data).is_file():
        raise InputError(f"no mesh is running from {settings.data}; start one with `hallwatch up`, or give --data")
    return Running.model_validate_json(note(settings.data).read_bytes())


def operator_address(settings: Settings) -> Address | None:
    return settings.outside_broker or find_running(settings).broker


def operator_bus(settings: Settings) -> MqttBus:
    """A connection to the running mesh's broker, or a message that says why there is none."""
    if (address := operator_address(settings)) is None:
        raise InputError("the mesh runs on its in-process bus, which other commands cannot reach; install Mosquitto")
    return MqttBus(address).connect()


def open_store(settings: Settings, *, migrate: bool = True) -> Store:
    """The store of a mesh that has run before. A mistyped --data must not leave an empty database behind."""
    if not (settings.database or Path(settings.store_location).is_file()):
        raise InputError(f"there is no Hallwatch data in {settings.data}; start `hallwatch up`, or give --data")
    return start_store(settings) if migrate else Store(settings.store_location)


def start_store(settings: Settings) -> Store:
    """The store, made or migrated. To start afresh in a folder that has been used is to have lost something."""
    used = (settings.data / "token").exists()
    store = Store(settings.store_location)
    if store.migrate().made_anew and used:
        log.warning("the database is empty, though %s has been used. %s", settings.data, FOUND_EMPTY_REMEDY)
        with store.writing() as connection:
            audit.record(connection, "hallwatch", FOUND_EMPTY)
    return store


def choose_site(store: Store, name: str | None) -> Site:
    """The site of that name or, with none, the only one that is not another's replay site."""
    with store.reading() as connection:
        names = [name] if name else [site for site in sites.revisions(connection) if not site.endswith(REPLAY_SUFFIX)]
        if len(names) != 1:
            raise InputError(
                f"there are {len(names)} sites; " + ("choose one with --site" if names else "add one first")
            )
        return sites.get(connection, names[0])


def announce(settings: Settings, *changed: str) -> None:
    """Tell a running mesh that these sites changed. It would find out within seconds anyway."""
    with suppress(InputError), closing(operator_bus(settings)) as bus:
        for site in changed:
            bus.publish(topics.refresh(site), "", qos=1)


def restore(settings: Settings, backup: Backup, *, force: bool) -> int:
    """What the broker held belongs to the database that is replaced, so it goes too."""
    if settings.backup_passphrase and not backup.unseal(settings.backup_passphrase):
        raise InputError(f"{backups.PASSPHRASE_SETTING} is not this backup's passphrase; nothing was restored")
    with suppress(InputError):  # A damaged token is one of the things to restore.
        backup.unseal(backups.owners_token(settings.data) or "")
    with claim(settings.data, f"; {backups.STOP_IT}"), closing(Store(settings.store_location)) as store:
        rows = backups.restore(store, settings.data, backup, force=force)
        for stale in (note(settings.data), settings.data / SESSIONS_FILE):
            stale.unlink(missing_ok=True)
    return rows


def clear_broker(settings: Settings, store: Store, removed: Collection[str]) -> list[str]:
    """Clear the broker of removed sites, whether or not the mesh is running. Returns the topics that are left."""
    try:
        with closing(operator_bus(settings)) as bus:
            ours = (settings.data / SECRET_FILE).is_file() and not settings.broker
    except InputError:
        if settings.broker:
            raise
        return _clear_stopped(settings, store, removed) if (settings.data / SESSIONS_FILE).is_file() else []
    announce(settings, *removed)
    return broker_cleanup.sweep_running(store, bus.address, Keyring(settings.data) if ours else None, removed)


def _clear_stopped(settings: Settings, store: Store, removed: Collection[str]) -> list[str]:
    """The private broker keeps what it held on disk, so it is started for a moment, where only we can find it."""
    with claim(settings.data, ", but its broker does not answer"), PrivateBroker(settings.data, store) as broker:
        broker_cleanup.leave_session(wiring.connect("ingest", broker.service("ingest"), settings), removed)
        return broker_cleanup.sweep_private(store, broker, removed)
