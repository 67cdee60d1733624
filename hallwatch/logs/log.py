"""What reading gives: a `Batch` for each file, before its states are understood, and a `Log` for them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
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


@dataclass
class Batch:
    """The readings of one file or sheet, as parallel columns, oldest first as far as the file has an order.

    `lines` says where each reading stood, and `garbled` why each unreadable line is. Sensors in `polled` report their
    state whether or not it has changed. `seeds` are the (time, sensor) of readings that only say how things stood when
    the file began. `homes` are the homes that the file says it is about. `notes` are for the user.
    """

    name: str
    lines: Sequence[int] = ()
    times: Sequence[float] = ()
    sensors: Sequence[str] = ()
    states: Sequence[str] = ()
    labels: Sequence[str] = ()
    garbled: dict[int, str] = field(default_factory=dict)
    polled: set[str] = field(default_factory=set)
    seeds: set[tuple[float, str]] = field(default_factory=set)
    homes: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def fill(self, readings: Sequence[tuple[int, float, str, str, str]]) -> None:
        """Replaces the columns, from rows of line, time, sensor, state and label."""
        columns = zip(*readings, strict=True) if readings else [()] * 5
        self.lines, self.times, self.sensors, self.states, self.labels = columns

    def keep(self, wanted: Sequence[bool]) -> None:
        """Drops the readings that are not wanted."""
        self.lines = list(compress(self.lines, wanted))
        self.times = list(compress(self.times, wanted))
        self.sensors = list(compress(self.sensors, wanted))
        self.states = list(compress(self.states, wanted))
        self.labels = list(compress(self.labels, wanted))


def quoted(cell: str) -> str:
    """A cell as a message may show it: short, and with no control characters."""
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")
