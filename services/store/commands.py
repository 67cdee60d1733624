"""Controls and readings on their way into the journal. Each moves in one transaction: none is lost or doubled."""

from collections.abc import Collection

from pydantic import BaseModel, TypeAdapter
from sqlalchemy import Connection, delete, select

from hallwatch.messages.controls import Control
from services.bus.payloads import Reading
from services.store.schema import commands


class PostedReading(BaseModel):
    """One that came by HTTP. The broker could lose it after the device had been told that it was safe."""

    sensor: str
    reading: Reading
    arrived: float


Command = Control | PostedReading
_COMMAND: TypeAdapter[Command] = TypeAdapter(Command)
_WAITING = select(commands).order_by(commands.c.number)


def submit(connection: Connection, site: str, control: Command) -> None:
    """Queue a control. Publish on the site's `refresh` topic after committing, and ingest takes it at once."""
    connection.execute(commands.insert().values(site=site, control=control.model_dump_json()))


def waiting(connection: Connection) -> list[tuple[int, str, Command]]:
    rows = connection.execute(_WAITING)
    return [(number, site, _COMMAND.validate_json(control)) for number, site, control in rows]


def done(connection: Connection, numbers: Collection[int]) -> None:
    if numbers:
        connection.execute(delete(commands).where(commands.c.number.in_(numbers)))
