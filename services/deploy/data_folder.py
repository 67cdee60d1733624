"""The data folder: who has claimed it, the note by which a command finds a running mesh, and its store."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.bus.topics import REPLAY_SUFFIX
from services.deploy.settings import Settings
from services.store import sites
from services.store.database import Store
from services.store.sites import Site

SESSIONS_FILE = "broker/sessions.db"
"""What the private broker had retained and queued when it stopped."""


@contextmanager
def claim(data: Path) -> Iterator[bool]:
    """Yields whether the folder was free. If so, `hallwatch up` can't start from it meanwhile."""
    with (data / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free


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


def operator_bus(settings: Settings) -> MqttBus:
    """A connection to the running mesh's broker, or a message that says why there is none."""
    address = Address.parse(settings.broker, settings.broker_ca) if settings.broker else find_running(settings).broker
    if address is None:
        raise InputError("the mesh runs on its in-process bus, which other commands cannot reach; install Mosquitto")
    return MqttBus(address).connect()


def open_store(settings: Settings) -> Store:
    """The store of a mesh that has run before. A mistyped --data must not leave an empty database behind."""
    if not (settings.database or Path(settings.store_location).is_file()):
        raise InputError(f"there is no Hallwatch data in {settings.data}; start `hallwatch up`, or give --data")
    return Store(settings.store_location).migrate()


def choose_site(store: Store, name: str | None) -> Site:
    """The site of that name or, with none, the only one that is not another's replay site."""
    with store.reading() as connection:
        names = [name] if name else [site for site in sites.revisions(connection) if not site.endswith(REPLAY_SUFFIX)]
        if len(names) != 1:
            raise InputError(
                f"there are {len(names)} sites; " + ("choose one with --site" if names else "add one first")
            )
        return sites.get(connection, names[0])
