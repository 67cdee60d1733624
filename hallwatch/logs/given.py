"""Events as a program hands them to `train` and `detect`: a list of its own making, or a pandas or Polars frame."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hallwatch.events import OFF, ON, Event, require_time_order
from hallwatch.logs.states import understand


def given_events(given: Iterable[Event], timezone: str | None = None) -> list[Event]:
    """In time order, with each spelling of on and off as `ON` and `OFF`. `timezone` is for a frame's plain times."""
    if hasattr(given, "columns"):
        return _read_frame(given, timezone)
    events = list(given)
    require_time_order(events)
    if set(map(itemgetter(2), events)) <= {ON, OFF}:
        return events
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (sensor, state), count in Counter(map(itemgetter(1, 2), events)).items():
        spellings[sensor][str(state)] += count
    meanings = {sensor: understand(counts, sensor) for sensor, counts in spellings.items()}

    def respelt(event: Event) -> Event:
        meant = meanings[event.sensor][text := str(event.state)]
        return event if meant == event.state else event._replace(state=meant if meant in (ON, OFF) else text)

    return list(map(respelt, events))


def _read_frame(frame: Any, timezone: str | None) -> list[Event]:
    """As the same table would be read from a file. A pandas index counts if it has a name or holds times."""
    from hallwatch.logs.reading import read_log

    with TemporaryDirectory() as folder:
        file = Path(folder, "frame.csv")
        if hasattr(frame, "write_csv"):
            frame.write_csv(file)
        else:
            frame.to_csv(file, index=any(frame.index.names) or frame.index.dtype.kind == "M")
        return read_log(file, timezone=timezone).events
