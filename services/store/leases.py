"""One writer: a worker holds its share of a service by a lease, and each of its writes checks the lease's epoch.

A standby keeps asking the holder to answer, and takes the lease, under a new epoch, when a question has stood for
`TAKEOVER_SECONDS` of its own elapsed time. So no two clocks are compared, and a holder that is alone only reads.
A takeover that comes too soon costs a restart and no data: from then on the earlier holder's writes are refused.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from sqlalchemy import BigInteger, Boolean, Column, Connection, Integer, Table, Text, bindparam, func, select, update
from sqlalchemy.exc import SQLAlchemyError

from services.runtime.clock import Timer
from services.runtime.share import Share
from services.store.database import Store, SupersededError, upsert
from services.store.schema import metadata

LOOK_SECONDS = 1.0
TAKEOVER_SECONDS = 4.0
"""A holder answers within a look and a turn of its loop. This is also what a restart after a kill waits."""
FROZEN_SECONDS = 7
"""PostgreSQL ends a worker's transaction that is idle this long, since its lock would keep a standby out.

The standby's wait comes on top, and together they must leave time to be watching again within 20 s.
"""
TAKING_LOCK = 0x4C454153
"""PostgreSQL's advisory lock on taking a lease, whose row may not be there yet to be locked."""

leases = Table(
    "leases",
    metadata,
    Column("service", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("workers", Integer, primary_key=True, autoincrement=False),
    Column("epoch", BigInteger, nullable=False),
    Column("held", Boolean, nullable=False),
    Column("asked", BigInteger, nullable=False),
    Column("answered", BigInteger, nullable=False),
)

_OURS = leases.c.service == bindparam("of"), leases.c.epoch == bindparam("at"), leases.c.held
_IS_ASKED = select(leases.c.asked > leases.c.answered).where(*_OURS)
_LIMIT_IDLING = func.set_config(
    "idle_in_transaction_session_timeout", bindparam("idle", callable_=lambda: f"{FROZEN_SECONDS}s"), True
)
_FENCES = {"sqlite": _IS_ASKED, "postgresql": _IS_ASKED.add_columns(_LIMIT_IDLING).with_for_update(read=True)}


class Claim(NamedTuple):
    """A service, and an epoch that none of its leases has had before."""

    of: str
    at: int


class LeasedStore(Store):
    """The store as one worker has it. It can write only while its claim stands, and once that is lost do nothing."""

    def __init__(self, store: Store, claim: Claim) -> None:
        self.clock, self.url, self.engine = store.clock, store.url, store.engine
        self._store, self.claim, self.lost, self._contested = store, claim, False, store._contested

    def opener(self) -> Callable[[], Store]:
        return partial(_reopen, self.url, self.claim)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if self.lost:
            raise SupersededError(f"another {self.claim.of} has taken over")
        with self._store.reading() as connection:
            yield connection

    @contextmanager
    def writing(self, *, derived: bool = False) -> Iterator[Connection]:
        claim = self.claim
        try:
            with self._store.writing(derived=derived) as connection:
                if connection.scalar(_FENCES[connection.dialect.name], claim._asdict()) is None:
                    raise SupersededError(f"this {claim.of} does not hold the lease")
                yield connection
        except SupersededError:
            self.lost |= bool(claim.at)
            raise


def _reopen(url: str, claim: Claim) -> Store:
    return LeasedStore(Store(url), claim)


class Lease:
    """One worker's term on one share: waiting, holding, and then released or lost. The next term is a new `Lease`."""

    def __init__(self, store: Store, service: str, share: Share) -> None:
        self.store = LeasedStore(store, Claim(service, 0))
        self._store, self._service, self._share = store, service, share
        self._looking = Timer(store.clock, LOOK_SECONDS)
        self._questions: dict[tuple[int, int], float] = {}
        """For each holder's epoch and last answer, since when we have been waiting for the next."""
        self._heard = store.clock.elapsed()

    @property
    def held(self) -> bool:
        return bool(self.store.claim.at) and not self.store.lost

    @property
    def is_in_doubt(self) -> bool:
        """It could not be taken, and yet no holder has answered: the store is failing."""
        return not self.store.claim.at and self._store.clock.elapsed() - self._heard > 2 * TAKEOVER_SECONDS

    def tend(self) -> None:
        """Call it at every turn: it asks for the lease, or answers for it. It may raise what the store does."""
        if self._looking.restart_if_due():
            (self._answer if self.store.claim.at else self._ask)()

    def release(self) -> None:
        """So that the next worker need not wait."""
        if self.held:
            with suppress(SQLAlchemyError), self._store.writing(derived=True) as connection:
                connection.execute(update(leases).where(*_OURS).values(held=False), self.store.claim._asdict())

    def _answer(self) -> None:
        claim = self.store.claim._asdict()
        with self._store.reading() as connection:
            asked = connection.scalar(_IS_ASKED, claim)
        self.store.lost |= asked is None
        if asked:
            with self.store.writing(derived=True) as connection:
                connection.execute(update(leases).where(*_OURS).values(answered=leases.c.asked), claim)

    def _ask(self) -> None:
        """A share of another number of workers has some of our sites, so its holder must have gone too."""
        number, workers = self._share
        ours = leases.c.service == self._service
        rivals = ours, leases.c.held, (leases.c.number == number) | (leases.c.workers != workers)
        with self._store.writing() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(select(_LIMIT_IDLING, func.pg_advisory_xact_lock(TAKING_LOCK)))
            holders = connection.execute(select(*leases.c["epoch", "answered"]).where(*rivals).with_for_update())
            now = self._store.clock.elapsed()
            questions = {(epoch, last): self._questions.get((epoch, last), now) for epoch, last in holders}
            epoch = 0
            if all(now - since >= TAKEOVER_SECONDS for since in questions.values()):
                epoch = 1 + (connection.scalar(select(func.max(leases.c.epoch)).where(ours)) or 0)
                connection.execute(update(leases).where(*rivals).values(held=False))
                row = {"service": self._service, "number": number, "workers": workers, "epoch": epoch}
                connection.execute(upsert(connection, leases), {**row, "held": True, "asked": 0, "answered": 0})
            else:
                connection.execute(update(leases).where(*rivals).values(asked=leases.c.answered + 1))
        if self._questions and questions.keys() - self._questions.keys():
            self._heard = now
        self._questions, self.store.claim = questions, Claim(self._service, epoch)
