"""How one command finds the mesh that another has started: a note in the data folder."""

import os
from pathlib import Path

from pydantic import BaseModel

from hallwatch.errors import InputError
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.cli.settings import Settings


class Running(BaseModel):
    """Written at start-up. It holds a login, so only its owner can read it."""

    broker: Address | None
    """With the operator's login. None for the in-process bus, which no other process can reach."""
    page: str

    def save(self, data: Path) -> None:
        draft = data / "running.part"
        with open(draft, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(self.model_dump_json())
        draft.replace(note(data))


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
