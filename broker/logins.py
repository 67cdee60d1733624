"""Logins. Every password is derived from one master secret, so none is stored, and one tells nothing of another."""

import base64
import hashlib
import hmac
import secrets
from pathlib import Path
from typing import NamedTuple

from hallwatch.errors import InputError
from hallwatch.files import write_privately
from services.bus.topics import topic_id

SECRET_FILE = "keys/broker"
"""Apart from Mosquitto's own folder, so that wiping that locks no device out."""
SECRET_BYTES = 32
HASH_ROUNDS = 101
"""Mosquitto's own default. Our passwords are 128 random bits, which more rounds would not make harder to guess."""


class Login(NamedTuple):
    """Our names all hold an `@`, which no person's account does."""

    username: str
    password: str

    def hashed(self) -> str:
        """The password in Mosquitto's `$7$` form, PBKDF2 with SHA-512. The same login always gives the same text."""
        salt = hashlib.sha256(self.username.encode()).digest()[:12]
        digest = hashlib.pbkdf2_hmac("sha512", self.password.encode(), salt, HASH_ROUNDS)
        return f"$7${HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


class Keyring:
    """The logins that follow from a data folder's master secret, which is made if it is not there."""

    def __init__(self, data: Path) -> None:
        file = data / SECRET_FILE
        if not file.exists():
            for folder in (data, file.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_privately(file, secrets.token_hex(SECRET_BYTES))
        self._secret = file.read_bytes().strip()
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
        return Login(username, hmac.digest(self._secret, f"{username} {run}".encode(), "sha256")[:16].hex())
