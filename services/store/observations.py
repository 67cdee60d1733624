"""What the monitor records besides alerts: verdicts, activities and daily summaries."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import Connection, delete, func, select

from hallwatch.routines.summary import DailySummary
from services.store.database import insert_new
from services.store.schema import activities, summaries, verdicts


def add_verdicts(connection: Connection, rows: Sequence[tuple[str, int, float, bool, str]]) -> None:
    """Each is its site, `seq`, time, whether it is abnormal, and its `ActivityVerdict` as JSON."""
    if rows:
        statement = insert_new(connection, verdicts)
        connection.execute(statement, [dict(zip(verdicts.c.keys(), row, strict=True)) for row in rows])


def last_verdict(connection: Connection, site: str) -> int:
    return connection.scalar(select(func.max(verdicts.c.seq)).where(verdicts.c.site == site)) or 0


def add_activities(connection: Connection, rows: Sequence[tuple[str, float, str]]) -> None:
    """Each is its site, the time at which it began, and its name."""
    if rows:
        statement = insert_new(connection, activities)
        connection.execute(statement, [dict(zip(activities.c.keys(), row, strict=True)) for row in rows])


def last_activity(connection: Connection, site: str) -> tuple[float, str] | None:
    query = select(activities.c.time, activities.c.activity).where(activities.c.site == site)
    row = connection.execute(query.order_by(activities.c.time.desc()).limit(1)).first()
    return (row.time, row.activity) if row else None


def add_summary(connection: Connection, site: str, summary: DailySummary) -> None:
    row = {"site": site, "day": summary.day.isoformat(), "body": summary.model_dump_json()}
    connection.execute(insert_new(connection, summaries), row)


def last_summaries(connection: Connection, site: str, count: int) -> list[DailySummary]:
    """Oldest first."""
    query = select(summaries.c.body).where(summaries.c.site == site).order_by(summaries.c.day.desc()).limit(count)
    return [DailySummary.model_validate_json(body) for body in connection.scalars(query)][::-1]


def summaries_of(connection: Connection, site: str, first: date, last: date) -> list[DailySummary]:
    days = summaries.c.day.between(first.isoformat(), last.isoformat())
    query = select(summaries.c.body).where(summaries.c.site == site, days)
    return [DailySummary.model_validate_json(body) for body in connection.scalars(query)]


def forget_after(connection: Connection, site: str, time: float, day: date) -> None:
    """For a clock that has been set back to `time`: what it has yet to reach again, and summaries from `day` on."""
    connection.execute(delete(activities).where(activities.c.site == site, activities.c.time > time))
    connection.execute(delete(summaries).where(summaries.c.site == site, summaries.c.day >= day.isoformat()))
