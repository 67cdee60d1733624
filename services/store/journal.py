"""The journal: every entry of a site, in order. Beside it, the history that a site was given to learn from."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from math import inf

from pydantic import TypeAdapter
from sqlalchemy import Connection, Insert, Table, func, select

from hallwatch.events import Event, Span
from hallwatch.messages.aadp import Order, Step
from hallwatch.messages.controls import Control
from services.store.database import SupersededError, insert_new
from services.store.schema import history, journal

ORDER = TypeAdapter(Order)
CONTROL: TypeAdapter[Control] = TypeAdapter(Control)


def rows(site: str, steps: Iterable[Step], receipts: Mapping[int, str]) -> list[dict[str, object]]:
    """Steps as `append` takes them. A receipt, by `seq`, is what a repeat of that reading would be known by."""
    return [
        {
            "site": site,
            "seq": seq,
            "time": time,
            "sensor": sensor,
            "state": state,
            "activity": activity,
            "agent_order": ORDER.dump_json(order).decode() if order else None,
            "control": control.model_dump_json() if control else None,
            "receipt": receipts.get(seq),
        }
        for seq, time, sensor, state, activity, order, control in steps
    ]


def append(connection: Connection, entries: Sequence[dict[str, object]]) -> None:
    """Safe to repeat, for a commit whose outcome was never heard. Another entry in the place of one is an error."""
    if entries and connection.execute(_counted(insert_new(connection, journal)), entries).rowcount != len(entries):
        for entry in entries:
            query = select(journal).where(journal.c.site == entry["site"], journal.c.seq == entry["seq"])
            if connection.execute(query).mappings().one() != entry:
                raise SupersededError(f"site {entry['site']} already has another entry {entry['seq']}")


@cache
def _counted(statement: Insert) -> Insert:
    return statement.execution_options(preserve_rowcount=True)


def steps(
    connection: Connection, site: str, *, after: int = 0, until: int | None = None, limit: int | None = None
) -> list[Step]:
    columns = journal.c["seq", "time", "sensor", "state", "activity", "agent_order", "control"]
    query = select(*columns).where(journal.c.site == site, journal.c.seq > after).order_by(journal.c.seq).limit(limit)
    if until is not None:
        query = query.where(journal.c.seq <= until)
    return [
        Step(
            seq,
            time,
            sensor,
            state,
            activity,
            ORDER.validate_json(order) if order else None,
            CONTROL.validate_json(control) if control else None,
        )
        for seq, time, sensor, state, activity, order, control in connection.execute(query)
    ]


def events(connection: Connection, site: str, start: float = -inf, end: float = inf) -> list[Event]:
    """The readings from `start` up to, but not including, `end`."""
    return _events(connection, journal, "seq", site, start, end)


def controls(connection: Connection, site: str, start: float = -inf, end: float = inf) -> list[tuple[float, Control]]:
    query = (
        select(journal.c.time, journal.c.control)
        .where(journal.c.site == site, journal.c.time >= start, journal.c.time < end, journal.c.control.is_not(None))
        .order_by(journal.c.seq)
    )
    return [(time, CONTROL.validate_json(control)) for time, control in connection.execute(query)]


def head(connection: Connection, site: str) -> int:
    return connection.scalar(select(func.max(journal.c.seq)).where(journal.c.site == site)) or 0


def receipts(connection: Connection, site: str, *, after: int) -> list[str]:
    query = select(journal.c.receipt).where(journal.c.site == site, journal.c.seq > after).order_by(journal.c.seq)
    return [receipt for receipt in connection.scalars(query) if receipt]


def add_history(connection: Connection, site: str, log: Sequence[Event], first: int = 0) -> None:
    """Part of a log from before the site was watched, from its event number `first` on. It raises no alerts."""
    if entries := [{"site": site, "position": at, **event._asdict()} for at, event in enumerate(log, first)]:
        connection.execute(history.insert(), entries)


def past_events(connection: Connection, site: str, start: float = -inf, end: float = inf) -> list[Event]:
    """The readings of the site's history."""
    return _events(connection, history, "position", site, start, end)


def _events(connection: Connection, table: Table, order: str, site: str, start: float, end: float) -> list[Event]:
    query = (
        select(*table.c[Event._fields])
        .where(table.c.site == site, table.c.time >= start, table.c.time < end, table.c.sensor != "")
        .order_by(table.c.time, table.c[order])
    )
    return list(map(Event._make, connection.execute(query)))


def latest_events(connection: Connection, site: str, count: int, *, until: int) -> list[Event]:
    """The last readings up to entry `until`, oldest first."""
    query = select(*journal.c[Event._fields]).where(journal.c.site == site, journal.c.seq <= until)
    timely = journal.c.sensor != "", journal.c.control.is_(None)
    newest = connection.execute(query.where(*timely).order_by(journal.c.seq.desc()).limit(count))
    return list(map(Event._make, newest))[::-1]


def latest_time(connection: Connection, site: str) -> float | None:
    """When the journal's last reading was. Others may have later dates, from a clock that was ahead."""
    return next((event.time for event in latest_events(connection, site, 1, until=head(connection, site))), None)


def extent(connection: Connection, site: str) -> Span | None:
    """When the first and the last reading were, of the journal and the history together."""
    times = [
        time
        for table in (journal, history)
        for order in (table.c.time, table.c.time.desc())
        for time in connection.scalars(
            select(table.c.time).where(table.c.site == site, table.c.sensor != "").order_by(order).limit(1)
        )
    ]
    return (min(times), max(times)) if times else None


def next_time(connection: Connection, site: str, start: float) -> float | None:
    """When the first reading from `start` on was."""
    query = select(journal.c.time).where(journal.c.site == site, journal.c.sensor != "", journal.c.time >= start)
    following: float | None = connection.scalar(query.order_by(journal.c.time).limit(1))
    return following
