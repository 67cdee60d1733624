"""The sensors of the floorplan file that a site was last given, which tell a stale file from an edited one."""

import json
from collections.abc import Iterable

from sqlalchemy import Column, Connection, Table, Text, select

from services.store.database import upsert
from services.store.schema import metadata, site_column
from services.store.sites import Site

given_sensors = Table("given_sensors", metadata, site_column(), Column("names", Text, nullable=False))


def load(connection: Connection, site: Site) -> list[str]:
    names = connection.scalar(select(given_sensors.c.names).where(given_sensors.c.site == site.id))
    return json.loads(names) if names else list(site.floorplan.sensors)


def save(connection: Connection, site: str, names: Iterable[str]) -> None:
    connection.execute(upsert(connection, given_sensors), {"site": site, "names": json.dumps(list(names))})
