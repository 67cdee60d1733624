"""Everyone who may log in, as Mosquitto's password file and access file."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from broker import rules
from broker.logins import Keyring, Login
from broker.rules import Rights
from hallwatch.errors import InputError
from services.bus.topics import REPLAY_SUFFIX
from services.store import sites
from services.store.accounts import BrokerLogin, broker_logins


class Roll(NamedTuple):
    """All that the two files depend on. It is cheap to read and to compare, where the files are not."""

    runs: dict[str, str]
    """Each site's run. A replay site beside a live one is left out: the live one's logins cover it."""
    agents: frozenset[tuple[str, str]]
    people: list[BrokerLogin]

    @classmethod
    def read(cls, connection: Connection, agents: frozenset[tuple[str, str]]) -> "Roll":
        known = sites.revisions(connection)
        runs = {
            site: run
            for site, (run, _) in known.items()
            if not (site.endswith(REPLAY_SUFFIX) and site.removesuffix(REPLAY_SUFFIX) in known)
        }
        return cls(runs, agents, broker_logins(connection))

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


def _section(username: str, rights: Rights) -> str:
    lines = [f"topic {verb} {topic}\n" for verb, granted in rights._asdict().items() for topic in granted]
    return f"user {username}\n{''.join(lines)}\n"
