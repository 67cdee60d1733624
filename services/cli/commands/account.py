"""`hallwatch account`: who may see which sites."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from sqlalchemy import Connection

from hallwatch.errors import InputError
from services.cli.options import DataFolder, group
from services.deploy.data_folder import open_store
from services.deploy.settings import Settings
from services.store import accounts, audit, credentials, groups, identities
from services.store.accounts import Role

command = group("Manage who may see which sites. Changes take effect in a running mesh.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="Up to 48 of a-z, 0-9, dot, dash and underscore.")]


@command.command()
def add(
    name: Name,
    site: Annotated[list[str] | None, typer.Option(help="A site that it may reach. Repeat for more.")] = None,
    in_group: Annotated[list[str] | None, typer.Option("--group", help="A group of sites. Repeat for more.")] = None,
    identity: Annotated[str | None, typer.Option(help="Their email address or id at the identity provider.")] = None,
    role: Annotated[Role, typer.Option(help="A carer acts, a viewer only looks, a device posts readings.")] = "carer",
    password: Annotated[bool, typer.Option("--password", help="Ask for a password, or read it from stdin.")] = False,
    data: DataFolder = None,
) -> None:
    """Make an account, and print its token."""
    if not (site or in_group) and role != "admin":
        raise InputError(f"give --site or --group: a {role} reaches only the sites that it is given")
    hashed = _ask_password() if password else None
    with _writing(data) as connection:
        token = accounts.add(connection, name, role, site or (), hashed)
        for label in in_group or ():
            if not (found := groups.find(connection, label)):
                raise InputError(f"there is no group called {label!r}; `hallwatch apply` makes them")
            groups.save(connection, label, groups.Group(accounts=(*found.accounts, name)), by=accounts.OWNER.name)
        if identity:
            identities.tie(connection, name, identity)
    _show(name, token)


@command.command("list")
def list_accounts(data: DataFolder = None) -> None:
    """Print each account's name, role and sites."""
    with _writing(data) as connection:
        everyone = accounts.everyone(connection, through_groups=True)
    for name, role, sites in everyone:
        print(name, role, "*" if role == "admin" else ",".join(sorted(sites)), sep="\t")


@command.command("sites")
def set_sites(
    name: Name, site: Annotated[list[str], typer.Argument(metavar="SITE...")], data: DataFolder = None
) -> None:
    """Replace the sites that an account may reach."""
    with _writing(data) as connection:
        accounts.set_sites(connection, name, site)


@command.command("password")
def set_password(name: Name, data: DataFolder = None) -> None:
    """Set an account's password, and sign it out everywhere."""
    hashed = _ask_password()
    with _writing(data) as connection:
        accounts.set_password(connection, name, hashed)


@command.command("token")
def renew_token(name: Name, data: DataFolder = None) -> None:
    """Replace an account's token, print the new one, and sign it out everywhere."""
    with _writing(data) as connection:
        token = accounts.renew_token(connection, name)
    _show(name, token)


@command.command()
def remove(name: Name, data: DataFolder = None) -> None:
    """Delete an account. What it did stays in the audit log."""
    with _writing(data) as connection:
        accounts.remove(connection, name)


@command.command("audit")
def show_audit(
    site: Annotated[str | None, typer.Option(help="Only this site.")] = None,
    account: Annotated[str | None, typer.Option(help="Only this account.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9)] = 100,
    data: DataFolder = None,
) -> None:
    """Print who saw to what, newest first."""
    with _writing(data) as connection:
        entries = audit.entries(connection, site=site, account=account, before=None, limit=limit)
    for entry in entries:
        time = datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="seconds")
        print(time, entry.account, entry.action, entry.site or "", entry.detail, sep="\t")


@contextmanager
def _writing(data: Path | None) -> Iterator[Connection]:
    with closing(open_store(Settings.load(data=data))) as store, store.writing() as connection:
        yield connection


def _ask_password() -> str:
    """Never from an option, where other users of the machine could read it."""
    if sys.stdin.isatty():
        return credentials.hash_password(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return credentials.hash_password(sys.stdin.readline().rstrip("\r\n"))


def _show(name: str, token: str) -> None:
    print(f"The token of {name}, which is not shown again:", file=sys.stderr)
    print(token)
