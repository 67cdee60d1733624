"""Passwords and tokens. The store keeps only their hashes; the owner's token is a file in the data folder."""

import hashlib
import hmac
import secrets
import tempfile
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path

from hallwatch.errors import InputError

MIN_PASSWORD, MAX_PASSWORD = 10, 200
MIN_TOKEN = 20
SCRYPT_COST = 2**14, 8, 5
"""N, r and p. 16 MiB a guess suits a Raspberry Pi, and five passes make up for the modest memory."""
BROKER_ITERATIONS = 101
"""What `mosquitto_passwd` uses. Ours are at least 128 random bits, which more rounds would not make harder to guess."""


def new_token() -> str:
    """In hex, so that it is safe in a URL and is never taken for a command's option."""
    return secrets.token_hex(32)


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def broker_hash(token: str, salt: bytes | None = None) -> str:
    """Mosquitto's `$7$` form: PBKDF2 with SHA-512, and 12 bytes of salt."""
    salt = salt or secrets.token_bytes(12)
    key = hashlib.pbkdf2_hmac("sha512", token.encode(), salt, BROKER_ITERATIONS)
    return f"$7${BROKER_ITERATIONS}${b64encode(salt).decode()}${b64encode(key).decode()}"


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= MAX_PASSWORD:
        raise InputError(f"a password has {MIN_PASSWORD} to {MAX_PASSWORD} characters")
    return _scrypt(password, secrets.token_bytes(16), *SCRYPT_COST)


def password_matches(password: str, stored: str | None) -> bool:
    """It takes as long with no stored hash, so that the time doesn't tell which accounts exist."""
    if stored is None:
        _scrypt(password, bytes(16), *SCRYPT_COST)
        return False
    _, n, r, p, salt, _ = stored.split("$")
    return hmac.compare_digest(_scrypt(password, b64decode(salt), int(n), int(r), int(p)), stored)


def _scrypt(password: str, salt: bytes, n: int, r: int, p: int) -> str:
    key = hashlib.scrypt(password.encode(), salt=salt, n=n, r=r, p=p, dklen=32)
    return f"scrypt${n}${r}${p}${b64encode(salt).decode()}${b64encode(key).decode()}"


def admin_token(data: Path) -> str:
    """The token in the data folder, generated at first start. Processes that start together agree on it."""
    file = data / "token"
    if not file.exists():
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=data) as draft, suppress(FileExistsError):
            print(new_token(), file=draft, flush=True)
            file.hardlink_to(draft.name)
    token = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    if len(token) < MIN_TOKEN or not (token.isascii() and token.isprintable()):
        raise InputError(f"{file}: a token is {MIN_TOKEN} or more ASCII characters; delete the file to get a new one")
    return token
