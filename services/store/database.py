"""Opening the database, bringing its format up to date, and transactions."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from importlib import import_module
from math import inf
from pathlib import Path

from sqlalchemy import Connection, Engine, Insert, Table, create_engine, event, make_url, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DBAPIError, DisconnectionError, OperationalError
from sqlalchemy.pool import ConnectionPoolEntry

from hallwatch.errors import InputError
from services.runtime.clock import SYSTEM_CLOCK, Clock, Timer

BUSY_SECONDS = 8
"""How long a writer waits for its turn at SQLite. A transaction takes milliseconds, unless its process is frozen."""
PING_SECONDS = 0.25
"""Less than a restart of PostgreSQL takes."""
PIECE_ROWS = 500
"""Of a long log, as many as one transaction adds or deletes. It then takes a few milliseconds."""
PAUSE_SECONDS = 0.0005
"""Between pieces, so that a writer that waits for SQLite gets its turn."""
CONTESTED_SHARE = 0.25
"""Of the time, the most that pieces take in the second after we have had to wait for another writer."""
MIGRATION_LOCK = 0x48414C4C
"""PostgreSQL's advisory lock that lets services start, and so migrate, in any order."""


class SupersededError(Exception):
    """Another worker writes for these sites now, so what this one holds in memory is out of date."""


class Store:
    """A database, named by a SQLAlchemy URL or by the path of a SQLite file. Threads may share it."""

    def __init__(self, where: str | Path, clock: Clock = SYSTEM_CLOCK) -> None:
        self.clock = clock
        try:
            url = make_url(where) if "://" in str(where) else make_url("sqlite://").set(database=str(where))  # type: ignore[arg-type]
            self._sqlite = url.get_backend_name() == "sqlite"
            self.engine = create_engine(url, pool_use_lifo=True, max_overflow=40)
        except (ArgumentError, ValueError):
            raise InputError("a database's URL looks like postgresql://user:password@host/name") from None
        except ModuleNotFoundError:
            raise InputError("PostgreSQL needs its driver: pip install 'hallwatch[postgres]'") from None
        self.url = url.render_as_string(hide_password=False)
        self.engine.update_execution_options(clock=clock)
        self.made_anew = False
        """Whether it was this object's `migrate` that made the tables."""
        self._contested = Timer(clock, 1.0)
        self._overdue: threading.Thread | None = None
        self._reader = self.engine if self._sqlite else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        if self._sqlite:
            event.listen(self.engine, "connect", _prepare_sqlite)
        else:
            event.listen(self.engine, "checkout", self._ping_if_idle)

    def _ping_if_idle(self, connection: DBAPIConnection, record: ConnectionPoolEntry, _proxy: object) -> None:
        """The server may have restarted meanwhile. To ask before every use would double the cost of a query."""
        used, record.info["used"] = record.info.get("used", inf), self.clock.elapsed()
        try:
            if record.info["used"] - used > PING_SECONDS:
                self.engine.dialect.do_ping(connection)
        except self.engine.dialect.loaded_dbapi.Error as error:
            raise DisconnectionError from error

    def migrate(self) -> "Store":
        """Create the tables, or upgrade those of an earlier release."""
        from services.store import revisions

        if self._sqlite and self.engine.url.database:
            file = Path(self.engine.url.database)
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not file.exists():  # A journal shows when a home is empty, so it is for its owner's eyes only.
                os.close(os.open(file, os.O_CREAT, 0o600))
        try:
            with self.reading() as connection:  # So that a store which can't be written can still be opened.
                if revisions.current(connection) == revisions.known()[-1]:
                    return self
            with self.writing() as connection:
                if not self._sqlite:
                    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
                if (found := revisions.current(connection)) not in (None, *revisions.known()):
                    raise InputError(f"{self.engine.url} was written by a later release of Hallwatch")
                self.made_anew = found is None
                revisions.upgrade(connection)
        except DBAPIError as error:
            raise InputError(f"cannot open the database {self.engine.url}: {error.orig}") from None
        return self

    def opener(self) -> Callable[[], "Store"]:
        """What another process calls to open this store, with the same right to write."""
        return partial(Store, self.url)

    def reading(self) -> AbstractContextManager[Connection]:
        """Each statement is a transaction of its own."""
        return _connected(self._reader)

    @contextmanager
    def writing(self, *, derived: bool = False) -> Iterator[Connection]:
        """One transaction, committed on leaving. SQLite's takes the write lock first, so that it can't deadlock.

        What is `derived` from the journal doesn't wait for the disk: it survives a crash, and is worked out again
        after a power cut.
        """
        with self._turn_to_write(), _connected(self.engine) as connection, connection.begin():
            if self._sqlite:
                driver = connection.connection.cursor()
                driver.execute(f"PRAGMA synchronous={'NORMAL' if derived else 'FULL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif derived:
                connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield connection

    def in_pieces(self, work: Iterator[None]) -> None:
        """Do work that yields between its transactions. Ingest would wait, with all its sites, for one long one."""
        began = self.clock.elapsed()
        for _ in work:
            took = self.clock.elapsed() - began
            self.clock.sleep(PAUSE_SECONDS if self._contested.due else took / CONTESTED_SHARE - took)
            began = self.clock.elapsed()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """SQLite makes a waiting writer sleep ever longer between tries, so a busy ingest would starve the monitor.

        A lock on the database's folder wakes the waiter as soon as it is free.
        """
        if not self._sqlite:
            yield
            return
        folder = os.open(Path(self.engine.url.database or "").parent, os.O_RDONLY)
        try:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._contested.start()
                self._wait_for_lock(folder)
            yield
        finally:
            os.close(folder)

    def _wait_for_lock(self, folder: int) -> None:
        """`flock` has no time limit, so a thread waits in our place. No more are started while one is overdue."""

        def wait(duplicate: int) -> None:
            fcntl.flock(duplicate, fcntl.LOCK_EX)
            os.close(duplicate)  # The lock stays for as long as `folder` is open.

        if waiter := self._overdue:
            waiter.join(BUSY_SECONDS)
        if not (waiter and waiter.is_alive()):
            waiter = threading.Thread(target=wait, args=(os.dup(folder),), name="turn to write", daemon=True)
            waiter.start()
            waiter.join(BUSY_SECONDS)
        if waiter.is_alive():
            self._overdue = waiter
            cause = sqlite3.OperationalError(f"another process has been writing for {BUSY_SECONDS} s; is it frozen?")
            raise OperationalError(None, None, cause)

    def close(self) -> None:
        self.engine.dispose()


@contextmanager
def _connected(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        try:
            yield connection
        except ValueError:  # A damaged row leaves its query half read, and SQLite would never write on this again.
            connection.invalidate()
            raise


def now(connection: Connection) -> float:
    """The time to put on a row: the wall's, by the store's clock."""
    return float(connection.get_execution_options()["clock"].wall())


def insert_new(connection: Connection, table: Table) -> Insert:
    """An INSERT that passes over rows which are already there."""
    return _prepared(connection.dialect.name, table, replace=False)


def upsert(connection: Connection, table: Table) -> Insert:
    """An INSERT that replaces the row with the same primary key."""
    return _prepared(connection.dialect.name, table, replace=True)


@cache
def _prepared(dialect: str, table: Table, *, replace: bool) -> Insert:
    """Building one of these takes longer than running it. PostgreSQL's dialect takes 2 MiB, and has the same calls."""
    statement: sqlite.Insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    if not replace:
        return statement.on_conflict_do_nothing()
    newer = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=newer)


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    pragmas = f"busy_timeout={BUSY_SECONDS * 1000}", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"
    for pragma in (*pragmas, "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
