"""What commands print and write: alerts, notices and private files."""

import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from operator import attrgetter
from pathlib import Path
from typing import IO

from hallwatch.errors import InputError
from hallwatch.events import Event
from hallwatch.files import replacing
from hallwatch.messages.alert import Alert

NAMES_SHOWN = 5
PIPE = Path("-")


def notice(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def show_alert(alert: Alert, zone: tzinfo, *, as_json: bool, with_site: bool = False) -> None:
    """One line: the alert as JSON, or for people, in the site's own time."""
    if as_json:
        print(alert.model_dump_json(), flush=True)
        return
    site = f"{alert.site}  " if with_site else ""
    change = "updated" if alert.status == "open" else alert.status
    status = f" ({change})" if alert.revision else ""
    time = f"{(alert.updated or alert.time).astimezone(zone):%a %Y-%m-%d %H:%M}"
    print(f"{time}  {site}{alert.severity:<8}  {alert.kind:<16}  {alert.reason}{status}", flush=True)


def check_sensors(events: Iterable[Event], known: Collection[str]) -> None:
    """Say which readings will be passed over, and refuse a log of which that is all of them."""
    counts = Counter(map(attrgetter("sensor"), events))
    unknown = sorted(name for name in counts if name not in known)
    if not unknown:
        return
    names = ", ".join(map(repr, unknown[:NAMES_SHOWN])) + (", ..." if len(unknown) > NAMES_SHOWN else "")
    if len(unknown) == len(counts):
        raise InputError(f"none of the log's sensors ({names}) is in the floorplan; is it another home's log?")
    notice(f"notice: passed over {sum(counts[name] for name in unknown)} readings of unknown sensors: {names}")


def check_output(path: Path, *inputs: Path | None, replace: bool = True) -> None:
    """Before the work is done, refuse a file that can't be written, or must not be."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"{path}: a file can't be written there")
    if path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path}: that is an input; choose another name")
    if not replace and path.exists() and path.stat().st_size:
        raise InputError(f"{path} exists already; choose another name, or give --force to replace it")


@contextmanager
def private_file(path: Path, *, replace: bool) -> Iterator[IO[bytes]]:
    """It has mode 600, and appears only once it is whole. `-` is standard output."""
    if path == PIPE:
        if sys.stdout.isatty():
            raise InputError("that would print binary data; redirect it to a file")
        yield sys.stdout.buffer
        return
    check_output(path, replace=replace)
    with replacing(path) as file:
        yield file
