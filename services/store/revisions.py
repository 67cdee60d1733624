"""A database's format as it is, which need not be this release's: its revision, and its tables."""

import importlib
import pkgutil

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, Table

import services.store
from services.store.schema import metadata

VERSION_TABLE = "alembic_version"
FORMER_TABLES = ("given_sensors",)
"""Those that only an earlier release's database or backup has."""


def every_table() -> MetaData:
    """This release's tables, whichever module defines them."""
    for module in pkgutil.iter_modules(services.store.__path__):
        importlib.import_module(f"services.store.{module.name}")
    return metadata


def found_tables(connection: Connection) -> list[Table]:
    """Those of our tables that the database has, with the columns that it has, each after those it refers to."""
    ours, found = every_table().tables, MetaData()
    found.reflect(connection, only=lambda name, _: name in ours or name in FORMER_TABLES)
    return found.sorted_tables


def known() -> list[str]:
    """Every revision that this release can read, oldest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()][::-1]


def current(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Inside the connection's transaction."""
    config = _config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "services.store:migrations")
    return config
