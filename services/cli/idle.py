"""For work on a data folder that no mesh may be running from."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SESSIONS_FILE = "broker/sessions.db"
"""What the private broker had retained and queued when it stopped."""


@contextmanager
def claim(data: Path) -> Iterator[bool]:
    """Yields whether the folder was free. If so, `hallwatch up` can't start from it meanwhile."""
    with (data / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        yield free
