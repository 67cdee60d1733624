"""Controls on their way into the journal. Ingest moves each across in one transaction, so none is lost or doubled."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from hallwatch.messages.controls import Control
from services.store.journal import CONTROL
from services.store.schema import commands

_WAITING = select(commands).order_by(commands.c.number)


def submit(connection: Connection, site: str, control: Control) -> None:
    """Queue a control. Publish on the site's `refresh` topic after committing, and ingest takes it at once."""
    connection.execute(commands.insert().values(site=site, control=control.model_dump_json()))


def waiting(connection: Connection) -> list[tuple[int, str, Control]]:
    rows = connection.execute(_WAITING)
    return [(number, site, CONTROL.validate_json(control)) for number, site, control in rows]


def done(connection: Connection, numbers: Collection[int]) -> None:
    if numbers:
        connection.execute(delete(commands).where(commands.c.number.in_(numbers)))
