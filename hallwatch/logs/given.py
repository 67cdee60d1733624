"""Events as a program hands them to the library: a `Log`, a list of its own making, or a pandas or Polars frame."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from operator import itemgetter

from hallwatch.events import OFF, ON, Event, require_time_order
from hallwatch.logs.log import Log
from hallwatch.logs.states import is_contact_word, understand

Readings = Log | Iterable[Event]


def given_log(given: Readings, timezone: str | None = None, contacts: Collection[str] = ()) -> Log:
    """In time order, with each spelling of on and off as `ON` and `OFF`. `timezone` is for a frame's plain times."""
    if hasattr(given, "columns"):
        from hallwatch.logs.reading import read_log

        given = read_log(given, timezone=timezone)
    if isinstance(given, Log):
        return Log(given.events, given.contacts.union(contacts))
    events = list(given)
    require_time_order(events)
    if set(map(itemgetter(2), events)) <= {ON, OFF}:
        return Log(events, frozenset(contacts))
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (sensor, state), count in Counter(map(itemgetter(1, 2), events)).items():
        spellings[sensor][str(state)] += count
    meanings = {sensor: understand(counts, sensor) for sensor, counts in spellings.items()}

    def respelt(event: Event) -> Event:
        meant = meanings[event.sensor][text := str(event.state)]
        return event if meant == event.state else event._replace(state=meant if meant in (ON, OFF) else text)

    spelt_open = (sensor for sensor, counts in spellings.items() if any(map(is_contact_word, counts)))
    return Log(list(map(respelt, events)), frozenset((*contacts, *spelt_open)))
