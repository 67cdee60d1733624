"""A database's format as it is, which need not be this release's: its revision, and its tables."""

import importlib
import pkgutil
from importlib.resources import files

from sqlalchemy import Connection, MetaData, Table, inspect, text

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
    """Every revision that this release can read, oldest first. A migration's file is named after its revision."""
    scripts = files("services.store").joinpath("migrations/versions").iterdir()
    return sorted(script.name.partition("_")[0] for script in scripts if script.name.endswith(".py"))


def current(connection: Connection) -> str | None:
    is_ours = inspect(connection).has_table(VERSION_TABLE)
    return connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) if is_ours else None


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Inside the connection's transaction. Only this needs Alembic, which would cost every service 10 MiB."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "services.store:migrations")
    command.upgrade(config, revision)
