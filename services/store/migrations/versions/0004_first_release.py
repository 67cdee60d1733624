"""The tables of the first release."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Integer, PrimaryKeyConstraint, Text, false

revision = "0004"
down_revision = None

SERIAL = BigInteger().with_variant(Integer(), "sqlite")
TYPES = {
    Double(): "alerts_per_week created due expires time trained",
    Boolean(): "abnormal live notified notify published",
    Integer(): "attempts position revision",
    BigInteger(): "seq",
    SERIAL: "number",
}
"""A column of any other name is text."""
TABLES = {
    "sites": ("id", "run live notify floorplan alerts_per_week model? given_model? trained? revision"),
    "models": ("site version", "created body"),
    "journal": ("site seq", "time sensor state activity agent_order? control? receipt?"),
    "history": ("site time position", "sensor state activity"),
    "commands": ("number", "site control"),
    "checkpoints": ("site owner", "seq version body"),
    "alerts": ("site id", "time category kind severity status revision body"),
    "alert_changes": ("number", "site id revision body published notified"),
    "verdicts": ("site seq", "time abnormal body"),
    "activities": ("site time", "activity"),
    "summaries": ("site day", "body notified"),
    "accounts": ("name", "role password_hash? token_digest broker_hash"),
    "grants": ("account site", ""),
    "sessions": ("digest", "account? expires"),
    "audit": ("number", "time account action site_id? detail"),
    "outbox": ("number", "site subject purpose target body key created due attempts state note"),
    "watchdogs": ("service", "time outages"),
    "given_sensors": ("site", "names"),
}
"""Each one's key, and its other columns. Those marked `?` may be null."""
INDEXES = {
    "journal_by_time": "journal site time",
    "alerts_by_time": "alerts site time",
    "alerts_by_status": "alerts status",
    "alert_changes_once": "alert_changes site id revision",
    "alert_changes_to_notify": "alert_changes notified",
    "alert_changes_to_publish": "alert_changes published",
    "summaries_to_notify": "summaries notified",
    "accounts_by_token": "accounts token_digest",
    "audit_by_site": "audit site_id number",
    "outbox_by_state": "outbox state due",
    "outbox_by_subject": "outbox site subject",
}


def upgrade() -> None:
    for table, (key, others) in TABLES.items():
        columns = (_column(table, name) for name in f"{key} {others}".split())
        options: dict[str, Any] = {"sqlite_with_rowid": table not in ("journal", "history", "activities")}
        op.create_table(
            table, *columns, PrimaryKeyConstraint(*key.split()), sqlite_autoincrement=key == "number", **options
        )
    for name, where in INDEXES.items():
        table, *indexed = where.split()
        op.create_index(name, table, indexed, unique=name in ("alert_changes_once", "accounts_by_token"))


def _column(table: str, marked: str) -> Column[Any]:
    name = marked.removesuffix("?")
    kind: Any = next((kind for kind, names in TYPES.items() if name in names.split()), Text())
    owner = {"site": "sites.id", "account": None if table == "audit" else "accounts.name"}.get(name)
    references = [ForeignKey(owner, ondelete="CASCADE")] if owner else []
    default = false() if name in ("published", "notified") else None
    return Column(name, kind, *references, nullable=marked != name, server_default=default)
