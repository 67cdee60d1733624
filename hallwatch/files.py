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
    """By the byte order mark if there is one; else UTF-8 or, failing that, the Windows-1252 of Excel's plain CSV.

    UTF-8 with a bad byte is refused, since as Windows-1252 each of its accented names would be another sensor's.
    """
    if data.isascii():  # Most files are, and need not wait for the import.
        return data.decode()
    from bs4 import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    if not str(read.original_encoding).startswith("utf"):
        text = data.decode(errors="replace")
        if read.original_encoding != "windows-1252" or not text.replace("\ufffd", "").isascii():
            line = text.count("\n", 0, text.find("\ufffd")) + 1
            raise InputError(f"{name}, line {line}: a byte that is not UTF-8; mend that line, or save it all as UTF-8")
    return read.unicode_markup or ""
