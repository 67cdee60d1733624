"""Where ingest and the monitor had got to on each site, so that a replacement picks up from there."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from services.store.database import upsert
from services.store.schema import checkpoints

Owner = Literal["ingest", "monitor"]


class Checkpoint(NamedTuple):
    site: str
    owner: Owner
    seq: int
    version: str
    """The model in force at `seq`."""
    body: str


def save(connection: Connection, points: Sequence[Checkpoint]) -> None:
    if points:
        connection.execute(upsert(connection, checkpoints), [point._asdict() for point in points])


def load(connection: Connection, site: str, owner: Owner) -> Checkpoint | None:
    query = select(checkpoints).where(checkpoints.c.site == site, checkpoints.c.owner == owner)
    row = connection.execute(query).first()
    return Checkpoint(*row) if row else None


def versions_in_use(connection: Connection, site: str) -> set[str]:
    return set(connection.scalars(select(checkpoints.c.version).where(checkpoints.c.site == site))) - {""}
