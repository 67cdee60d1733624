"""A backup: gzip of JSON lines, the same whichever database it comes from.

The first line is a `Header`. Each table follows as an object with its name and columns, then an array for each row.
The last line counts the rows. gzip's checksum covers it all. Secrets are sealed under a passphrase.
"""

import base64
import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from secrets import token_hex
from typing import IO, Any, Literal

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, Table, func, select, text
from sqlalchemy.exc import SQLAlchemyError

from hallwatch.errors import InputError
from hallwatch.floorplan.amending import SECRET_SECTIONS
from hallwatch.model import MAX_MODEL_BYTES
from services.store import revisions
from services.store.credentials import SCRYPT_COST
from services.store.database import Store

SEALED_COLUMNS = ("floorplan", "token", "contacts")
"""In whichever table. A floorplan holds contacts' URLs and brokers' passwords."""


class Seal:
    def __init__(self, passphrase: str, salt: str) -> None:
        from cryptography.fernet import Fernet  # Or every service would hold it, for nothing.

        n, r, p = SCRYPT_COST
        key = hashlib.scrypt(passphrase.encode(), salt=salt.encode(), n=n, r=r, p=p, dklen=32)
        self._fernet = Fernet(base64.urlsafe_b64encode(key))

    def close(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken:
            raise ValueError("not sealed with this passphrase") from None

    def close_cell(self, text: str) -> dict[str, str]:
        """The whole of it sealed, and beside that what can be restored without the passphrase."""
        public = ""
        with suppress(ValueError, AttributeError):  # Only a sound floorplan has a part that is no secret.
            public = json.dumps({key: it for key, it in json.loads(text).items() if key not in SECRET_SECTIONS})
        return {"public": public, "sealed": self.close(text)}


FORMAT = 2
"""Format 1 had no seal."""
BATCH_ROWS = 2000
BATCH_BYTES = 4 * 2**20
"""Rows are inserted once there are this many, or they take this much."""
BULKY_TABLES = {"models": 4}
"""How many rows are fetched at once from the tables whose rows run to megabytes."""
MAX_LINE_BYTES = 2 * MAX_MODEL_BYTES
MAX_HEADER_BYTES = 2**16
COMPRESSION = 3
"""Of 9. Higher levels take several times as long to save a tenth."""


class Header(BaseModel):
    hallwatch: Literal["backup"]
    format: int
    revision: str = ""
    created: float = 0.0
    secrets: dict[str, str] = {}
    """The text of each secret file, by its path in the data folder. Each is sealed."""
    salt: str = ""
    check: str = ""
    """Nothing, sealed: it opens only under the right passphrase."""


def snapshot(connection: Connection) -> None:
    """From here on, the connection sees the database as of one moment. No writer waits for it."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.execution_options(isolation_level="REPEATABLE READ")


def write(store: Store, stream: IO[bytes], secrets: Mapping[str, str], passphrase: str) -> int:
    """Returns the number of rows. The database is left at its revision."""
    total, seal = 0, Seal(passphrase, salt := token_hex(16))
    with store.reading() as connection, gzip.GzipFile("", "wb", COMPRESSION, stream) as file:
        snapshot(connection)
        revision = revisions.current(connection)
        if revision not in revisions.known():
            cause = "was written by a later release of Hallwatch" if revision else "holds no Hallwatch data"
            raise InputError(f"{store.engine.url} {cause}")
        header = Header(
            hallwatch="backup",
            format=FORMAT,
            revision=revision,
            created=store.clock.wall(),
            salt=salt,
            check=seal.close(""),
            secrets={name: seal.close(text) for name, text in secrets.items()},
        )
        file.write(_line(header.model_dump()))
        for table in revisions.found_tables(connection):
            file.write(_line({"table": table.name, "columns": table.columns.keys()}))
            sealed = [column.name in SEALED_COLUMNS for column in table.columns]
            query = select(table).execution_options(yield_per=BULKY_TABLES.get(table.name, BATCH_ROWS))
            for rows in connection.execute(query).partitions():
                cells = (_sealed(row, sealed, seal) for row in rows) if any(sealed) else map(tuple, rows)
                file.write(b"".join(map(_line, cells)))
                total += len(rows)
        file.write(_line({"rows": total}))
    return total


def _sealed(row: Sequence[Any], sealed: Sequence[bool], seal: Seal) -> tuple[Any, ...]:
    return tuple(seal.close_cell(cell) if secret else cell for cell, secret in zip(row, sealed, strict=True))


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


class Backup:
    """A backup that is being read, once through. `name` is what messages call it."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._name = name
        self._seal: Seal | None = None
        self._file = gzip.GzipFile(fileobj=stream, mode="rb")
        try:
            self.header = Header.model_validate_json(self._file.readline(MAX_HEADER_BYTES))
        except (ValidationError, gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError(f"{name}: not a file that `hallwatch backup` wrote, or damaged") from None
        if not 1 <= self.header.format <= FORMAT or self.header.revision not in revisions.known():
            raise InputError(f"{name}: made by a later release of Hallwatch; upgrade this one to restore it")

    @property
    def is_sealed(self) -> bool:
        """If it is loaded so, it is without its secrets."""
        return self.header.format > 1 and self._seal is None

    def unseal(self, passphrase: str) -> bool:
        """Returns whether its secrets can now be read."""
        with suppress(ValueError):
            if self.is_sealed:
                (seal := Seal(passphrase, self.header.salt)).open(self.header.check)
                self._seal = seal
        return not self.is_sealed

    def secret(self, name: str) -> str | None:
        text = None if self.is_sealed else self.header.secrets.get(name)
        try:
            return self._seal.open(text) if text and self._seal else text
        except ValueError:
            raise InputError(f"{self._name}: damaged; nothing was restored") from None

    def load(self, connection: Connection) -> int:
        """Put its rows in place of whatever is there, and migrate them. Call it in one transaction."""
        for table in reversed(revisions.found_tables(connection)):
            table.drop(connection)
        connection.execute(text(f"DROP TABLE IF EXISTS {revisions.VERSION_TABLE}"))
        revisions.upgrade(connection, self.header.revision)
        tables = {table.name: table for table in revisions.found_tables(connection)}
        total = 0
        try:
            for name, rows in self._batches():
                connection.execute(tables[name].insert(), rows)
                total += len(rows)
        except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, LookupError, TypeError):
            raise InputError(f"{self._name}: damaged or cut short; nothing was restored") from None
        except SQLAlchemyError as error:
            cause = str(getattr(error, "orig", error)).splitlines()[0]
            raise InputError(f"{self._name}: damaged, or the database failed ({cause}); nothing was restored") from None
        for table in tables.values():
            _resume_numbering(connection, table)
        revisions.upgrade(connection)
        return total

    def _batches(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        table, size, total = "", 0, 0
        columns: list[str] = []
        rows: list[dict[str, Any]] = []
        while line := self._file.readline(MAX_LINE_BYTES):
            item = json.loads(line)
            if is_row := isinstance(item, list):
                rows.append(dict(zip(columns, item, strict=True)))
                for column in SEALED_COLUMNS:
                    if isinstance(cell := rows[-1].get(column), dict):
                        rows[-1][column] = self._seal.open(cell["sealed"]) if self._seal else cell["public"]
                size, total = size + len(line), total + 1
            if rows and (not is_row or len(rows) >= BATCH_ROWS or size >= BATCH_BYTES):
                yield table, rows
                rows, size = [], 0
            if is_row:
                continue
            if item == {"rows": total} and not self._file.read(1):  # Reading to the end checks the checksum.
                return
            table, columns = item["table"], item["columns"]
        raise EOFError


def _resume_numbering(connection: Connection, table: Table) -> None:
    """PostgreSQL's sequences don't notice numbers that they did not hand out."""
    if connection.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))
