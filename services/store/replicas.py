"""Which replicas of a service are alive. Each counts up in a row of its own, so no two clocks are compared.

This only says who should ask for which lease. Replicas that disagree for a moment are still kept apart by the leases.
"""

import secrets
from contextlib import suppress

from sqlalchemy import BigInteger, Column, Table, Text, delete, select
from sqlalchemy.exc import SQLAlchemyError

from services.store.database import Store, upsert
from services.store.leases import TAKEOVER_SECONDS
from services.store.schema import metadata

replicas = Table(
    "replicas",
    metadata,
    Column("service", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("beat", BigInteger, nullable=False),
)


class Presence:
    """One replica's row, and its view of the others'."""

    def __init__(self, store: Store, service: str) -> None:
        self.name = secrets.token_hex(8)
        self._store, self._service, self._beat = store, service, 0
        self._seen: dict[tuple[str, int], float] = {}
        """For each replica and its count, when we first saw that."""

    def beat(self) -> list[str]:
        """Show that we are alive, and return all who are.

        Each statement is its own transaction, so a replica that is frozen here holds no lock.
        """
        self._beat += 1
        with self._store.reading() as connection:
            row = {"service": self._service, "name": self.name, "beat": self._beat}
            connection.execute(upsert(connection, replicas), row)
            ours = replicas.c.service == self._service
            rows = connection.execute(select(replicas.c.name, replicas.c.beat).where(ours)).all()
            now = self._store.clock.elapsed()
            self._seen = {(name, beat): self._seen.get((name, beat), now) for name, beat in rows}
            if silent := [name for (name, _), since in self._seen.items() if now - since >= TAKEOVER_SECONDS]:
                connection.execute(delete(replicas).where(ours, replicas.c.name.in_(silent)))
        return [name for name, _ in rows if name not in silent]

    def leave(self) -> None:
        with suppress(SQLAlchemyError), self._store.writing(derived=True) as connection:
            connection.execute(delete(replicas).where(replicas.c.name == self.name))
