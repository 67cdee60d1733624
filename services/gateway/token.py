"""The owner's token: the one secret that a new deployment has."""

import tempfile
from contextlib import suppress
from pathlib import Path

from hallwatch.errors import InputError
from services.store.credentials import new_token

MIN_LENGTH = 20


def admin_token(data: Path) -> str:
    """The token in the data folder, generated at first start. Processes that start together agree on it."""
    file = data / "token"
    if not file.exists():
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=data) as draft, suppress(FileExistsError):
            print(new_token(), file=draft, flush=True)
            file.hardlink_to(draft.name)
    token = file.read_text(encoding="utf-8-sig", errors="replace").strip()
    if len(token) < MIN_LENGTH or not (token.isascii() and token.isprintable()):
        raise InputError(f"{file}: a token is {MIN_LENGTH} or more ASCII characters; delete the file to get a new one")
    return token
