"""The login with which each home's own broker dials ours."""

from sqlalchemy import Column, Connection, Table, Text, select

from services.store import credentials
from services.store.database import upsert
from services.store.schema import metadata, site_column

links = Table("links", metadata, site_column(), Column("token", Text, nullable=False))


def username(site: str) -> str:
    return f"link@{site}"


def password(connection: Connection, site: str, *, renew: bool) -> str:
    """It is made when first asked for."""
    token: str | None = connection.scalar(select(links.c.token).where(links.c.site == site))
    if renew or not token:
        token = credentials.new_token()
        connection.execute(upsert(connection, links), {"site": site, "token": token})
    return token


def passwords(connection: Connection) -> dict[str, str]:
    """By site. A backup that was restored without its secrets has blanks, which open nothing."""
    return dict(connection.execute(select(links).where(links.c.token != "").order_by(links.c.site)).all())
