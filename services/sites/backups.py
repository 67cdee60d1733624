"""Backs up and restores a deployment: its database, and the secrets in its data folder."""

import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, select, text
from sqlalchemy.exc import DBAPIError

from broker.logins import SECRET_FILE
from hallwatch.errors import InputError
from hallwatch.files import replacing
from services.store import archive, revisions
from services.store.credentials import admin_token
from services.store.database import Store

SECRETS = ("token", SECRET_FILE)
"""With these, the owner's token and every login to the private broker work as before."""
STOP_IT = "stop the mesh before restoring"
PASSPHRASE_SETTING = "HALLWATCH_BACKUP_PASSPHRASE"


def owners_token(data: Path) -> str | None:
    return admin_token(data) if (data / "token").is_file() else None


def back_up(store: Store, data: Path, stream: IO[bytes], passphrase: str | None = None) -> int:
    """Returns the number of rows. Without a passphrase, the secrets are sealed under the owner's token."""
    if not (passphrase := passphrase or owners_token(data)):
        raise InputError(f"{data} has no token to seal the secrets with; check --data, or set {PASSPHRASE_SETTING}")
    secrets = {name: (data / name).read_text(encoding="utf-8") for name in SECRETS if (data / name).is_file()}
    try:
        return archive.write(store, stream, secrets, passphrase)
    except DBAPIError as error:
        raise InputError(f"cannot read the database {store.engine.url}: {error.orig}") from None


def restore(store: Store, data: Path, backup: archive.Backup, *, force: bool) -> int:
    """Returns the number of rows. Until the whole backup has been read and checked, nothing is changed."""
    with ExitStack() as stack:
        for name in SECRETS:  # Each is written now, and takes its place only if the database has.
            if secret := backup.secret(name):
                (data / name).parent.mkdir(mode=0o700, exist_ok=True)
                file = stack.enter_context(replacing(data / name))
                file.write(secret.encode())
                file.flush()
        try:
            return (_restore_file if store.engine.dialect.name == "sqlite" else _restore_server)(store, backup, force)
        except DBAPIError as error:
            raise InputError(f"cannot restore to {store.engine.url}: {error.orig}") from None


def _restore_server(store: Store, backup: archive.Backup, force: bool) -> int:
    others = text(
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename = current_user"
        " AND backend_type = 'client backend'"
    )
    with store.writing() as connection:
        if connection.scalar(others):
            raise InputError(f"something else is connected to {store.engine.url}; {STOP_IT}")
        if not force:
            _require_empty(connection)
        return backup.load(connection)


def _restore_file(store: Store, backup: archive.Backup, force: bool) -> int:
    """A new file takes the place of the old one, which may be too damaged to open."""
    file = Path(store.engine.url.database or "")
    if file.exists():
        _require_unused(file)
        if not force:
            try:
                with store.reading() as connection:
                    _require_empty(connection)
            except DBAPIError as error:
                raise InputError(f"{file} can't be read ({error.orig}); --force replaces it") from None
            store.close()
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".restoring-") as folder:
        draft = Path(folder) / file.name
        draft.touch(0o600)
        with closing(Store(draft)) as new, new.writing() as connection:
            rows = backup.load(connection)
        _require_unused(file)
        for suffix in ("-wal", "-shm"):
            Path(f"{file}{suffix}").unlink(missing_ok=True)
        draft.replace(file)
    return rows


def _require_unused(file: Path) -> None:
    """Containers take no lock on the data folder, but each keeps the database open."""
    if not file.exists():
        return
    with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as connection:
        try:
            connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise InputError(f"{file} is in use; {STOP_IT}") from None


def _require_empty(connection: Connection) -> None:
    held = [table for table in revisions.found_tables(connection) if table.name in ("sites", "accounts", "audit")]
    if any(connection.execute(select(table).limit(1)).first() for table in held):
        raise InputError(f"{connection.engine.url} is not empty; --force replaces all that it holds")
