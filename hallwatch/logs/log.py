"""What reading a log gives."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from hallwatch.events import Event

DateOrder = Literal["dmy", "mdy"]

LINES_SHOWN = 10


class Skipped(NamedTuple):
    """The garbled lines of one file, numbered from 1."""

    file: str
    lines: tuple[int, ...]

    def __str__(self) -> str:
        shown = ", ".join(map(str, self.lines[:LINES_SHOWN])) + (", ..." if len(self.lines) > LINES_SHOWN else "")
        noun = "line" if len(self.lines) == 1 else "lines"
        return f"{self.file}: skipped {len(self.lines)} unreadable {noun}: {noun} {shown}"


@dataclass(frozen=True)
class Log:
    """One home's history.

    `events` are sorted by time; those of one instant keep the file's order. `contacts` are the sensors whose states
    were spelt open and closed. `notes` say what else was left out, such as a folder within the folder.
    """

    events: list[Event]
    contacts: frozenset[str] = frozenset()
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()

    def notices(self) -> list[str]:
        """What the user should hear about, one line each."""
        return [*map(str, self.skipped), *self.notes]
