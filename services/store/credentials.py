"""How passwords and tokens are kept: never as they are, only as hashes."""

import hashlib
import hmac
import secrets
from base64 import b64decode, b64encode

from hallwatch.errors import InputError

MIN_PASSWORD, MAX_PASSWORD = 10, 200
SCRYPT_COST = 2**14, 8, 5
"""N, r and p. 16 MiB a guess suits a Raspberry Pi, and five passes make up for the modest memory."""
BROKER_ITERATIONS = 101
"""What `mosquitto_passwd` uses. A token has 256 random bits, so more rounds would add nothing."""


def new_token() -> str:
    """In hex, so that it is safe in a URL and is never taken for a command's option."""
    return secrets.token_hex(32)


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def broker_hash(token: str) -> str:
    """The form of Mosquitto's password file: PBKDF2 with SHA-512."""
    salt = secrets.token_bytes(12)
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
