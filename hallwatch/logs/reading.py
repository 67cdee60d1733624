"""Reads logs."""

import bz2
import gzip
import lzma
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from hallwatch.events import OFF, ON, Event
from hallwatch.logs.log import DateOrder, Log, Skipped

__all__ = ["Log", "read_log"]


def read_log(
    paths: Path | str | Sequence[Path | str],
    *,
    timezone: str | None = None,
    columns: str | None = None,
    date_order: DateOrder | None = None,
) -> Log:
    zone = ZoneInfo(timezone or "UTC")
    given = [Path(paths)] if isinstance(paths, Path | str) else [Path(p) for p in paths]
    files = [
        f for p in given for f in (sorted(p.iterdir()) if p.is_dir() else [p]) if f.suffix != ".png" and not f.is_dir()
    ]
    events, contacts, skipped = [], set(), []
    for file in files:
        opener = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}.get(file.suffix, open)
        with opener(file, "rt", encoding="utf-8-sig") as stream:
            lines = stream.read().splitlines()
        head, bad, spans = lines[0], [], []
        for number, line in enumerate(lines, 1):
            row = line.split("," if "," in head else None)
            try:
                if head.startswith("id,"):
                    row = [row[2], row[1], ON]
                elif "," not in head or head.startswith("date,time"):
                    row[:2] = [f"{row[0]} {row[1]}"]
                moment = datetime.fromisoformat(row[0])
                state = row[2].upper()
            except (ValueError, IndexError):
                bad += [number] * (number > 1)
                continue
            if state in ("OPEN", "CLOSE", "CLOSED"):
                contacts.add(row[1])
                state = ON if state == "OPEN" else OFF
            if row[4:] == ["begin"]:
                spans.append(row[3])
            label = row[3] if len(row) > 3 else spans[-1] if spans else ""
            if row[4:] == ["end"] and row[3] in spans:
                spans.remove(row[3])
            events.append(Event(moment.replace(tzinfo=moment.tzinfo or zone).timestamp(), row[1], state, label))
        if bad:
            skipped.append(Skipped(str(file), tuple(bad)))
    return Log(sorted(events, key=lambda event: event.time), frozenset(contacts), tuple(skipped))
