"""Each step of each check-in, with whether the notifier has taken it."""

from collections.abc import Iterable

from sqlalchemy import Boolean, Column, Connection, Double, Index, Table, Text, false, select, update

from hallwatch.messages.question import Question
from services.store.database import insert_new
from services.store.schema import Serial, metadata, site_column

questions = Table(
    "questions",
    metadata,
    Column("number", Serial, primary_key=True),
    site_column(primary_key=False),
    Column("id", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("body", Text, nullable=False),
    Column("notified", Boolean, nullable=False, server_default=false()),
    Index("questions_once", "site", "id", "step", unique=True),
    Index("questions_to_notify", "notified"),
    sqlite_autoincrement=True,
)

_NEW = select(*questions.c["number", "body"]).where(questions.c.notified == false()).order_by(questions.c.number)


def record(connection: Connection, steps: Iterable[Question]) -> list[Question]:
    """Store steps and return those that are new. A restarted monitor arrives at some of them a second time."""
    fresh = []
    for step in steps:
        row = {"site": step.site, "id": step.id, "step": step.step, "time": step.time.timestamp()}
        if connection.scalar(
            insert_new(connection, questions).returning(questions.c.number), {**row, "body": step.model_dump_json()}
        ):
            fresh.append(step)
    return fresh


def not_notified(connection: Connection) -> list[tuple[int, Question]]:
    return [(number, Question.model_validate_json(body)) for number, body in connection.execute(_NEW)]


def mark_notified(connection: Connection, numbers: Iterable[int]) -> None:
    for number in numbers:
        connection.execute(update(questions).where(questions.c.number == number).values(notified=True))


def latest(connection: Connection, site: str, count: int) -> list[Question]:
    """Newest first."""
    query = select(questions.c.body).where(questions.c.site == site).order_by(questions.c.number.desc()).limit(count)
    return [Question.model_validate_json(body) for body in connection.scalars(query)]
