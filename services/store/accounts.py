"""Who may see which sites, and who is signed in. Each change goes into the audit log, under the name given as `by`."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import Column, Connection, Double, ForeignKey, Index, Table, Text, delete, select, update

from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.store import audit, credentials, groups
from services.store.database import Store, insert_new, upsert
from services.store.schema import metadata, site_column, sites

Role = Literal["admin", "carer", "viewer", "device"]
"""An admin has every site. At its own sites a carer sees and acts, a viewer sees, and a device posts readings."""

NAME_PATTERN = r"^[a-z0-9][a-z0-9._-]{0,47}$"

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text),
    Column("token_digest", Text, nullable=False),
    Column("broker_hash", Text, nullable=False),
    Index("accounts_by_token", "token_digest", unique=True),
)

grants = Table(
    "grants",
    metadata,
    Column("account", Text, ForeignKey("accounts.name", ondelete="CASCADE"), primary_key=True),
    site_column(),
)

owner = Table("owner", metadata, Column("name", Text, primary_key=True), Column("token", Text, nullable=False))

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("account", Text, ForeignKey("accounts.name", ondelete="CASCADE")),
    Column("expires", Double, nullable=False),
)


class Account(NamedTuple):
    name: str
    role: Role
    sites: frozenset[str] = frozenset()


OWNER = Account("owner", "admin")
"""Whoever holds the token in the data folder. It has no row, and no account may take its name."""


class BrokerLogin(NamedTuple):
    name: str
    password_hash: str
    sites: tuple[str, ...]
    """The sites whose alerts it may read."""


def add(
    connection: Connection,
    name: str,
    role: Role,
    allowed: Collection[str],
    password_hash: str | None = None,
    *,
    by: str = OWNER.name,
) -> str:
    """Make an account, and return its token: the only time that it can be seen."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{name!r}: an account's name is up to 48 of a-z, 0-9, dot, dash and underscore")
    if name == OWNER.name or find(connection, name):
        raise InputError(f"there is already an account called {name!r}")
    if role == "device" and password_hash:
        raise InputError("a device has no password, only its token")
    token = credentials.new_token()
    connection.execute(accounts.insert().values(name=name, role=role, password_hash=password_hash, **_hashes(token)))
    audit.record(connection, by, "add account", detail=f"{name}, {role}")
    if allowed:
        set_sites(connection, name, allowed, by=by)
    return token


def find(connection: Connection, name: str) -> Account | None:
    role = connection.scalar(select(accounts.c.role).where(accounts.c.name == name))
    if role is None:
        return None
    reach = select(grants).where(grants.c.account == name).union(groups.REACH.where(groups.staff.c.account == name))
    return Account(name, role, frozenset(site for _, site in connection.execute(reach)))


def get(connection: Connection, name: str) -> Account:
    if found := find(connection, name):
        return found
    raise InputError(f"there is no account called {name!r}")


def everyone(connection: Connection, *, through_groups: bool = False) -> list[Account]:
    granted = defaultdict(set)
    for name, site in connection.execute(select(grants).union(groups.REACH) if through_groups else select(grants)):
        granted[name].add(site)
    rows = connection.execute(select(accounts.c.name, accounts.c.role).order_by(accounts.c.name))
    return [Account(name, role, frozenset(granted[name])) for name, role in rows]


def remove(connection: Connection, name: str, *, by: str = OWNER.name) -> None:
    get(connection, name)
    connection.execute(delete(accounts).where(accounts.c.name == name))
    audit.record(connection, by, "remove account", detail=name)


def set_sites(connection: Connection, name: str, allowed: Collection[str], *, by: str = OWNER.name) -> None:
    if get(connection, name).role == "admin" and allowed:
        raise InputError("an admin has every site; to limit an account to some, make it a carer")
    if unknown := set(allowed) - set(connection.scalars(select(sites.c.id))):
        raise InputError(f"there is no site called {min(unknown)!r}")
    connection.execute(delete(grants).where(grants.c.account == name))
    if allowed:
        connection.execute(grants.insert(), [{"account": name, "site": site} for site in set(allowed)])
    audit.record(connection, by, "set sites", detail=f"{name}: {', '.join(sorted(set(allowed))) or 'none'}")


def set_password(connection: Connection, name: str, password_hash: str, *, by: str = OWNER.name) -> None:
    """This also signs the account out everywhere."""
    if get(connection, name).role == "device":
        raise InputError("a device has no password, only its token")
    connection.execute(update(accounts).where(accounts.c.name == name).values(password_hash=password_hash))
    connection.execute(delete(sessions).where(sessions.c.account == name))
    audit.record(connection, by, "set password", detail=name)


def password_hash(connection: Connection, name: str) -> str | None:
    found: str | None = connection.scalar(select(accounts.c.password_hash).where(accounts.c.name == name))
    return found


def renew_token(connection: Connection, name: str, *, by: str = OWNER.name) -> str:
    """This also signs the account out everywhere, since the old token could be used to sign in."""
    get(connection, name)
    token = credentials.new_token()
    connection.execute(update(accounts).where(accounts.c.name == name).values(_hashes(token)))
    connection.execute(delete(sessions).where(sessions.c.account == name))
    audit.record(connection, by, "renew token", detail=name)
    return token


def with_token(connection: Connection, token: str) -> Account | None:
    name = connection.scalar(select(accounts.c.name).where(accounts.c.token_digest == credentials.token_digest(token)))
    return find(connection, name) if name else None


def shared_token(store: Store, data: Path) -> str:
    """The owner's token, the same in every gateway's data folder: the database's, unless ours has been replaced.

    Beside the token is a note of the one last agreed on, which tells a file that was deleted from one never made.
    """
    mine, agreed = credentials.admin_token(data), data / "token.agreed"
    replaced = agreed.exists() and agreed.read_text(encoding="utf-8") != credentials.token_digest(mine)
    with store.writing() as connection:
        connection.execute(delete(owner).where(owner.c.token == ""))  # A backup was restored without its secrets.
        connection.execute((upsert if replaced else insert_new)(connection, owner), {"name": OWNER.name, "token": mine})
        token: str = connection.execute(select(owner.c.token)).scalar_one()
    if token != mine:
        write_privately(data / "token", f"{token}\n")
    write_privately(agreed, credentials.token_digest(token))
    return token


def broker_logins(connection: Connection) -> list[BrokerLogin]:
    """The accounts that may read alerts over MQTT, with their token as the password. A device may not."""
    hashes = dict(connection.execute(select(accounts.c.name, accounts.c.broker_hash)).all())
    if not hashes:
        return []
    every_site = frozenset(connection.scalars(select(sites.c.id)))
    return [
        BrokerLogin(name, hashes[name], tuple(sorted(every_site if role == "admin" else granted)))
        for name, role, granted in everyone(connection, through_groups=True)
        if role != "device" and name in hashes
    ]


def open_session(connection: Connection, digest: str, account: Account, *, now: float, expires: float) -> None:
    connection.execute(delete(sessions).where(sessions.c.expires < now))
    name = None if account == OWNER else account.name
    connection.execute(sessions.insert().values(digest=digest, account=name, expires=expires))


def in_session(connection: Connection, digest: str, now: float) -> Account | None:
    query = select(sessions.c.account).where(sessions.c.digest == digest, sessions.c.expires > now)
    if (row := connection.execute(query).first()) is None:
        return None
    return find(connection, row.account) if row.account else OWNER


def close_session(connection: Connection, digest: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.digest == digest))


def _hashes(token: str) -> dict[str, str]:
    return {"token_digest": credentials.token_digest(token), "broker_hash": credentials.broker_hash(token)}
