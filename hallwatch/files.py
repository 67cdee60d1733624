"""Reading a file as text, and writing one so that a power cut leaves the old or the new, never half of either."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hallwatch.errors import InputError


@contextmanager
def replacing(path: Path, *, private: bool = True) -> Iterator[IO[bytes]]:
    """What is written takes the place of `path` on leaving. Only its owner can read a `private` file."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def write_privately(path: Path, text: str) -> None:
    """A private file that already has the text is left alone, so that a restart works on a full disk."""
    if not (path.exists() and path.read_bytes() == text.encode() and not path.stat().st_mode & 0o077):
        with replacing(path) as file:
            file.write(text.encode())


def decode(data: bytes, name: str) -> str:
    """The text of the file called `name`, without its byte order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file with the encoding UTF-8") from None
