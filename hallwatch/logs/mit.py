"""The MIT format (Munguia Tapia, Intille and Larson 2004): five lines for each labelled episode.

    Toileting,4/1/2003,17:30:36,17:46:41      activity, month/day/year, start, end
    100,68                                    sensors
    Toilet Flush,Sink faucet - hot            what they are on
    17:39:37,17:39:46                         when each turned on
    18:10:57,17:39:52                         and off

A `sensors.csv` beside it gives each sensor's room. Episodes overlap, and then list the same activation twice.
"""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from unicodedata import normalize

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, Event
from hallwatch.files import decode
from hallwatch.logs.log import Batch, quoted
from hallwatch.logs.opening import MIT_FILE, read_bytes, split_lines
from hallwatch.logs.times import UNREADABLE, Clock
from hallwatch.units import DAY
from hallwatch.zones import find_zone

BLOCK_LINES = 5

_HEADING = re.compile(r'"?[^\d\W][^,;\t]*([,;\t]) *"?\d+/\d+/\d+"?(\1 *"?\d+:\d+:\d+"?){2}\1*\s*')
_IDS = re.compile(r'[\d\s",;]+')


@dataclass(frozen=True)
class Episode:
    """One labelled activity. `events` are its sensors' ON and OFF, by time; an OFF may come long after `end`."""

    activity: str
    start: float
    end: float
    events: tuple[Event, ...]


def is_mit(lines: list[str]) -> bool:
    head = [line for line in lines[:50] if line.strip()]
    return any(_HEADING.fullmatch(line) and _IDS.fullmatch(ids) for line, ids in itertools.pairwise(head))


def read_episodes(path: Path | str, *, timezone: str | None = None) -> list[Episode]:
    """The episodes of a subject's folder or data file, by start. Garbled ones are left out; `read_log` lists them."""
    file = Path(path, MIT_FILE) if Path(path).is_dir() else Path(path)
    lines = _lines(file)
    if not is_mit(lines):
        raise InputError(f"{file}: not in the MIT format, which has five lines for each activity")
    episodes = _episodes(lines, _places(file), Clock(find_zone(timezone), "mdy"), {})
    return sorted((episode for _, episode in episodes), key=lambda episode: episode.start)


def read_mit(lines: list[str], name: str, path: Path | None, zone: tzinfo) -> Batch:
    """Each activation once. Of the episodes that list it, the one that began last gives the label."""
    places = _places(path) if path else {}
    batch = Batch(name, homes={path.resolve().parent.name} if path and places else set())
    episodes = sorted(_episodes(lines, places, Clock(zone, "mdy"), batch.garbled), key=lambda found: found[1].start)
    readings = {event[:3]: (line, *event) for line, episode in episodes for event in episode.events}
    batch.fill(list(readings.values()))
    return batch


def _lines(path: Path) -> list[str]:
    return split_lines(decode(read_bytes(path), str(path)), str(path))


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line.rstrip(separator + " ")], delimiter=separator))]
    except csv.Error:
        return []


def _places(path: Path) -> dict[str, str]:
    """Each sensor's room and object, by its number."""
    listing = path.with_name("sensors.csv")
    if not listing.is_file():
        return {}
    rows = (_cells(line, ";" if ";" in line else ",") for line in _lines(listing))
    return {row[0]: " ".join(row[1:3]) for row in rows if row}


def _episodes(
    lines: list[str], places: dict[str, str], clock: Clock, garbled: dict[int, str]
) -> Iterator[tuple[int, Episode]]:
    """Each episode with its first line. The lines of a block that cannot be read go into `garbled`."""
    separator = next(found[1] for line in lines if (found := _HEADING.fullmatch(line)))
    blocks: list[list[int]] = []
    for index, line in enumerate(lines):
        if line.strip(separator + " "):
            if not blocks or len(blocks[-1]) == BLOCK_LINES or _HEADING.fullmatch(line):
                blocks.append([])
            blocks[-1].append(index)
    for block in blocks:
        try:
            yield block[0] + 1, _episode([_cells(lines[index], separator) for index in block], places, clock)
        except ValueError as error:
            garbled.update({index + 1: str(error) for index in block})


def _episode(block: list[list[str]], places: dict[str, str], clock: Clock) -> Episode:
    if len(block) != BLOCK_LINES or len(block[0]) != 4 or len({len(row) for row in block[1:]}) != 1:
        raise ValueError("not a heading and four lines of equal length")
    (activity, day, began, ended), ids, objects, ons, offs = block

    def moment(text: str, earliest: float) -> float:
        """Only the start is dated, so a time before `earliest` is on the next day."""
        (time,) = clock.read([f"{day} {text}"])
        if time == UNREADABLE:
            raise ValueError(f"{quoted(f'{day} {text}')} is not a time")
        return time + DAY if time < earliest else time

    start = moment(began, UNREADABLE)
    events = []
    for number, thing, on, off in zip(ids, objects, ons, offs, strict=True):
        sensor = re.sub(r"\W+", "-", normalize("NFC", f"{places.get(number, thing)} {number}").lower()).strip("-")
        time = moment(on, start - DAY / 2)
        events += [Event(time, sensor, ON, activity), Event(moment(off, time), sensor, OFF, activity)]
    return Episode(activity, start, moment(ended, start), tuple(sorted(events, key=lambda event: event.time)))
