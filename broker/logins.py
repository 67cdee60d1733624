"""Who may log in. Every password comes from one master secret, so none is stored, and one tells nothing of another."""

import hashlib
import hmac
import json
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from broker import rules
from broker.rules import Rights
from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.bus.topics import REPLAY_SUFFIX, topic_id
from services.store import links, sites
from services.store.accounts import BrokerLogin, broker_logins
from services.store.credentials import broker_hash

SECRET_FILE = "keys/broker"
"""Apart from Mosquitto's own folder, so that wiping that locks no device out."""
SECRET_BYTES = 32
GIVEN_FILE = "keys/given.json"
"""Passwords by name, to use in place of derived ones. The Helm chart writes it, since it cannot work out an HMAC."""


class Login(NamedTuple):
    """Our names all hold an `@`, which no person's account does."""

    username: str
    password: str

    def hashed(self) -> str:
        """For the password file. The same login always gives the same text."""
        return broker_hash(self.password, salt=hashlib.sha256(self.username.encode()).digest()[:12])


class Keyring:
    """The logins that follow from a data folder's master secret, which is made if it is not there."""

    def __init__(self, data: Path) -> None:
        file = data / SECRET_FILE
        if not file.exists():
            for folder in (data, file.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_privately(file, secrets.token_hex(SECRET_BYTES))
        self._secret = file.read_bytes().strip()
        given = data / GIVEN_FILE
        self._given: dict[str, str] = json.loads(given.read_bytes()) if given.exists() else {}
        if len(self._secret) < 2 * SECRET_BYTES:
            raise InputError(f"{file} is damaged; delete it, and every broker login is made anew")

    def service(self, name: str) -> Login:
        return self._login(f"{name}@_mesh")

    def agent(self, site: str, sensor: str) -> Login:
        return self._login(f"agent.{topic_id(sensor)}@{site}")

    def device(self, site: str, run: str) -> Login:
        """`run` goes into the password, so that a removed site's logins don't open a new one of the same name."""
        return self._login(f"device@{site}", run)

    def viewer(self, site: str, run: str) -> Login:
        return self._login(f"viewer@{site}", run)

    def _login(self, username: str, run: str = "") -> Login:
        derived = hmac.digest(self._secret, f"{username} {run}".encode(), "sha256")[:16].hex()
        return Login(username, self._given.get(username, derived))


class Roll(NamedTuple):
    """All that the two files depend on. It is cheap to read and to compare, where the files are not."""

    runs: dict[str, str]
    """Each site's run. A replay site beside a live one is left out: the live one's logins cover it."""
    agents: frozenset[tuple[str, str]]
    people: list[BrokerLogin]
    linked: dict[str, str]
    """The password of each home that dials us."""

    @classmethod
    def read(cls, connection: Connection, agents: frozenset[tuple[str, str]]) -> "Roll":
        known = sites.revisions(connection)
        runs = {
            site: run
            for site, (run, _) in known.items()
            if not (site.endswith(REPLAY_SUFFIX) and site.removesuffix(REPLAY_SUFFIX) in known)
        }
        return cls(runs, agents, broker_logins(connection), links.passwords(connection))

    def site(self, name: str) -> tuple[str, str]:
        """The site whose logins cover this one, and its run."""
        for site in (name, name.removesuffix(REPLAY_SUFFIX)):
            if site in self.runs:
                return site, self.runs[site]
        raise InputError(f"there is no site called {name!r}")

    def files(self, keyring: Keyring) -> tuple[str, str]:
        """The text of the password file and of the access file."""
        users = [(login.username, login.hashed(), rights) for login, rights in self._ours(keyring)]
        users += ((person.name, person.password_hash, rules.viewer(person.sites)) for person in self.people)
        passwords = "".join(f"{name}:{hashed}\n" for name, hashed, _ in users)
        return passwords, "".join(_section(name, rights) for name, _, rights in users)

    def _ours(self, keyring: Keyring) -> Iterator[tuple[Login, Rights]]:
        for name in rules.SERVICES:
            yield keyring.service(name), rules.service(name)
        for site, sensor in sorted(self.agents):
            yield keyring.agent(site, sensor), rules.agent(site, sensor)
        for site, run in self.runs.items():
            yield keyring.device(site, run), rules.device(site)
            yield keyring.viewer(site, run), rules.viewer([site])
        for site, password in self.linked.items():
            yield Login(links.username(site), password), rules.link(site)


def _section(username: str, rights: Rights) -> str:
    lines = [f"topic {verb} {topic}\n" for verb, granted in rights._asdict().items() for topic in granted]
    return f"user {username}\n{''.join(lines)}\n"
