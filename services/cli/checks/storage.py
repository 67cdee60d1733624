"""The database, the disk and the secrets."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from broker.logins import SECRET_FILE, Keyring
from hallwatch.errors import InputError
from services.cli.checks.result import Result
from services.cli.settings import Settings
from services.gateway.token import admin_token
from services.store import revisions
from services.store.database import Store

MIB = 2**20
FULL_BYTES = 50 * MIB
"""Less than one training and SQLite's log may need."""
LOW_BYTES = 500 * MIB
"""About a year of a large home's journal."""


def check_store(settings: Settings, store: Store) -> Result:
    url = store.engine.url
    where = url.database if store.engine.dialect.name == "sqlite" else url
    if store.engine.dialect.name == "sqlite" and not Path(str(where)).is_file():
        return Result("fail", "store", f"there is no database at {where}", "Start `hallwatch up`, or give --data.")
    try:
        with store.reading() as connection:
            revision = revisions.current(connection)
    except DBAPIError as error:
        return unreadable(settings, error)
    known = revisions.known()
    if revision == known[-1]:
        return Result("ok", "store", f"{where}, revision {revision}")
    if revision is None or revision in known:
        found = f"{where} is at revision {revision or 'none'}, and this release uses {known[-1]}"
        return Result("fail", "store", found, "Start the mesh with this release, which upgrades it.")
    return Result("fail", "store", f"{where} is from a later release (revision {revision})", "Upgrade Hallwatch.")


def unreadable(settings: Settings, error: DBAPIError) -> Result:
    remedy = (
        "Check HALLWATCH_DATABASE, and that the server is running."
        if settings.database
        else "Check the file's permissions. If it is damaged, use `hallwatch restore FILE --force`."
    )
    return Result("fail", "store", f"cannot read the database: {str(error.orig).splitlines()[0]}", remedy)


def check_disk(data: Path) -> Iterator[Result]:
    if data.is_dir():
        free = shutil.disk_usage(data).free
        found = f"{free // MIB:,} MiB free in {data}"
        if free >= LOW_BYTES:
            yield Result("ok", "disk", found)
        else:
            remedy = "Free some space: a full disk takes no readings. HALLWATCH_RETENTION_DAYS bounds the journal."
            yield Result("fail" if free < FULL_BYTES else "warn", "disk", found, remedy)


def check_secrets(data: Path) -> Iterator[Result]:
    for name, read in (("token", admin_token), (SECRET_FILE, Keyring)):
        file = data / name
        try:
            if not file.is_file():
                continue
            read(data)
        except (InputError, OSError) as error:
            yield Result("fail", "secrets", str(error), "Bring it back from a backup, or run this as the mesh's user.")
            continue
        if file.stat().st_mode & 0o077:
            yield Result("fail", "secrets", f"{file} is open to other users", f"Run `chmod 600 {file}`.")
        else:
            yield Result("ok", "secrets", f"{file} is sound and private")
