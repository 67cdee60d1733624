"""A file that a command writes for its user's eyes only."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from hallwatch.errors import InputError

PIPE = Path("-")


@contextmanager
def private_file(path: Path, *, replace: bool) -> Iterator[IO[bytes]]:
    """It has mode 600, and appears only once it is whole. `-` is standard output."""
    if path == PIPE:
        if sys.stdout.isatty():
            raise InputError("that would print binary data; redirect it to a file")
        yield sys.stdout.buffer
        return
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"{path}: a file can't be written there")
    if path.exists() and not replace:
        raise InputError(f"{path} exists; choose another name, or give --force")
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
