"""From the batches of all files to one log: states understood, copies and mere repeats dropped, sorted by time."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, compress, pairwise, repeat
from operator import eq, getitem, itemgetter
from unicodedata import normalize

from hallwatch.errors import InputError
from hallwatch.events import OFF, ON, Event
from hallwatch.logs.log import Batch, Log, Skipped, quoted
from hallwatch.logs.states import GARBLED, UNAVAILABLE, is_contact_word, understand
from hallwatch.units import DAY

_MARK = re.compile(r'(.+?)[\s_=]+"?(begin|end)"?', re.I)


APART_SECONDS = 180 * DAY
STRAY_SHARE = 0.01
STRAY_READINGS = 2
"""A run of readings this far from the rest is a mistake if it is no larger than either of these."""
ENOUGH_READINGS = 20
"""With fewer in the main run, there is no telling which dates are right."""


def merge(batches: Sequence[Batch], notes: Iterable[str]) -> Log:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for batch in batches:
        for (sensor, text), count in Counter(zip(batch.sensors, batch.states, strict=True)).items():
            spellings[sensor][text] += count
    meanings = {sensor: understand(counts, sensor) for sensor, counts in spellings.items()}
    running: list[str] = []
    files = [_events(batch, meanings, running) for batch in sorted(batches, key=lambda b: min(b.times, default=0.0))]
    events = _without_copies(files)
    reported = {sensor: set(states.values()) for sensor, states in meanings.items()}
    return Log(
        _without_repeats(events, batches, reported),
        frozenset(sensor for sensor, counts in spellings.items() if any(map(is_contact_word, counts))),
        tuple(Skipped(batch.name, tuple(sorted(batch.garbled))) for batch in batches if batch.garbled),
        (*notes, *(note for batch in batches for note in batch.notes), *_lookalikes(spellings)),
    )


def _lookalikes(sensors: Iterable[str]) -> Iterator[str]:
    """They may be one sensor, typed twice. But topics tell them apart, so they are not merged on a guess."""
    first: dict[str, str] = {}
    for sensor in sorted(sensors):
        if (other := first.setdefault(normalize("NFKC", sensor).casefold().rstrip("."), sensor)) != sensor:
            yield f"{quoted(other)} and {quoted(sensor)} are read as two sensors; if they are one, spell them alike"


def _events(batch: Batch, meanings: dict[str, dict[str, str]], running: list[str]) -> list[Event]:
    texts = batch.states
    batch.labels = spread_labels(batch.labels, running)
    batch.states = list(map(getitem, map(meanings.__getitem__, batch.sensors), texts))
    if GARBLED in batch.states:
        for line, text, state in zip(batch.lines, texts, batch.states, strict=True):
            if state == GARBLED:
                batch.garbled[line] = f"{quoted(text)} is not a state"
        batch.keep([state != GARBLED for state in batch.states])
    if len(batch.garbled) > len(batch.lines):
        line = min(batch.garbled)
        raise InputError(
            f"{batch.name}, line {line}: {batch.garbled[line]}, and most of the file is unreadable "
            f"({len(batch.garbled):,} of {len(batch.garbled) + len(batch.lines):,} rows); "
            "if it is a log, --columns and --date-order say how to read it"
        )
    rows = zip(batch.times, batch.sensors, batch.states, batch.labels, strict=True)
    return list(map(tuple.__new__, repeat(Event), rows))  # Several times as fast as calling Event.


def _without_copies(files: Sequence[list[Event]]) -> list[Event]:
    """All events by time, with each that overlapping exports share only once.

    A sensor may really go on, off and on again within one tick of the log's clock. So readings of one sensor and
    instant are numbered by the changes between them, and only those with the same number are copies.
    """
    events = sorted(chain.from_iterable(files), key=itemgetter(0))
    times = list(map(itemgetter(0), events))
    shared = set(compress(times, map(eq, times, times[1:])))
    if not shared:
        return events
    kept: list[Event] = []
    seen: set[tuple[float, str, str, int]] = set()
    for file in files:
        runs: dict[str, tuple[float, str, int] | None] = {}
        for event in file:
            if event[0] not in shared:
                runs[event[1]] = None
                kept.append(event)
                continue
            time, sensor, state, _ = event
            run = runs.get(sensor)
            changes = run[2] + (run[1] != state) if run and run[0] == time else 0
            runs[sensor] = time, state, changes
            if (key := (time, sensor, state, changes // 2)) not in seen:
                seen.add(key)
                kept.append(event)
    return events if len(kept) == len(events) else sorted(kept, key=itemgetter(0))


def _without_repeats(events: list[Event], batches: Sequence[Batch], reported: dict[str, set[str]]) -> list[Event]:
    """Drops `unavailable`, and each state that is only said again by a source known to say states again.

    A log that never says OFF or `unavailable` is a list of activations, and keeps them all.
    """
    flaky = {sensor for sensor, states in reported.items() if UNAVAILABLE in states}
    polled = {sensor for sensor in flaky if OFF in reported[sensor]}
    if flaky or any(OFF in states for states in reported.values()):
        polled.update(*(batch.polled for batch in batches))
        polled.update(sensor for sensor in reported if sensor.startswith("binary_sensor."))
    if not polled and not flaky:
        return events
    seeds = {seed for batch in batches for seed in batch.seeds}
    last: dict[str, str] = {}
    kept = []
    for event in events:
        time, sensor, state, _ = event
        if state == UNAVAILABLE or (sensor in polled and last.get(sensor) == state):
            continue
        is_seed = sensor not in last and (time, sensor) in seeds and state in (ON, OFF)
        last[sensor] = state
        if not is_seed:
            kept.append(event)
    return kept


def spread_labels(labels: Sequence[str], running: list[str]) -> Sequence[str]:
    """The label in force at each event: that of the activity begun last, of those not yet ended.

    CASAS marks only the first and last event of an activity: `Sleep begin` ... `Sleep end`.
    A marked event has its own mark's label. `running` holds the activities still open, from one file to the next.
    """
    marks = {label: (found[1], found[2].lower()) for label in set(labels) if (found := _MARK.fullmatch(label))}
    if not running and all(edge == "end" for _, edge in marks.values()):
        return labels
    spread = []
    current = running[-1] if running else ""
    for label in labels:
        if label not in marks:
            spread.append(label or current)
            continue
        activity, edge = marks[label]
        if activity in running:
            running.remove(activity)
        if edge == "begin":
            running.append(activity)
        spread.append(activity)
        current = running[-1] if running else ""
    return spread


def drop_strays(events: list[Event]) -> tuple[list[Event], list[str]]:
    """Without readings dated far from the rest, as by a clock that was reset; and a notice for each such run."""
    if not events or events[-1].time - events[0].time < APART_SECONDS:
        return events, []
    breaks = [at for at, (one, other) in enumerate(pairwise(events), 1) if other.time - one.time >= APART_SECONDS]
    runs = [events[start:end] for start, end in pairwise([0, *breaks, len(events)])]
    if max(map(len, runs)) < ENOUGH_READINGS:
        return events, []
    few = max(STRAY_READINGS, STRAY_SHARE * max(map(len, runs)))
    notices = [
        f"skipped {len(run)} reading{'s' * (len(run) > 1)} dated far from the rest of the log, "
        f"from {run[0].sensor!r} at {datetime.fromtimestamp(run[0].time, UTC):%Y-%m-%d %H:%M:%S} UTC"
        for run in runs
        if len(run) <= few
    ]
    return [event for run in runs if len(run) > few for event in run], notices
