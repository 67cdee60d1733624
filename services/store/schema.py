"""The tables of the mesh. Every row belongs to a site and goes when the site goes. A change here needs a migration."""

from sqlalchemy import BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, MetaData, Table, Text, false

metadata = MetaData()

Serial = BigInteger().with_variant(Integer(), "sqlite")


def site_column(*, primary_key: bool = True) -> Column[str]:
    return Column("site", Text, ForeignKey("sites.id", ondelete="CASCADE"), primary_key=primary_key, nullable=False)


sites = Table(
    "sites",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run", Text, nullable=False),
    Column("live", Boolean, nullable=False),
    Column("notify", Boolean, nullable=False),
    Column("floorplan", Text, nullable=False),
    Column("alerts_per_week", Double, nullable=False),
    Column("model", Text),
    Column("given_model", Text),
    Column("trained", Double),
    Column("revision", Integer, nullable=False),
)

applied = Table(
    "applied",
    metadata,
    site_column(),
    Column("floorplan", Text, nullable=False),
    Column("alerts_per_week", Double, nullable=False),
    Column("history", Text),
)

models = Table(
    "models",
    metadata,
    site_column(),
    Column("version", Text, primary_key=True),
    Column("created", Double, nullable=False),
    Column("body", Text, nullable=False),
)

journal = Table(
    "journal",
    metadata,
    site_column(),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False),
    Column("sensor", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("activity", Text, nullable=False),
    Column("agent_order", Text),
    Column("control", Text),
    Column("receipt", Text),
    Index("journal_by_time", "site", "time"),
    sqlite_with_rowid=False,
)

history = Table(
    "history",
    metadata,
    site_column(),
    Column("time", Double, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("sensor", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("activity", Text, nullable=False),
    sqlite_with_rowid=False,
)

commands = Table(
    "commands",
    metadata,
    Column("number", Serial, primary_key=True),
    site_column(primary_key=False),
    Column("control", Text, nullable=False),
    sqlite_autoincrement=True,
)

checkpoints = Table(
    "checkpoints",
    metadata,
    site_column(),
    Column("owner", Text, primary_key=True),
    Column("seq", BigInteger, nullable=False),
    Column("version", Text, nullable=False),
    Column("body", Text, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    site_column(),
    Column("id", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("category", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("body", Text, nullable=False),
    Index("alerts_by_time", "site", "time"),
    Index("alerts_by_status", "status"),
)

alert_changes = Table(
    "alert_changes",
    metadata,
    Column("number", Serial, primary_key=True),
    site_column(primary_key=False),
    Column("id", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("body", Text, nullable=False),
    Column("published", Boolean, nullable=False, server_default=false()),
    Column("notified", Boolean, nullable=False, server_default=false()),
    Index("alert_changes_once", "site", "id", "revision", unique=True),
    Index("alert_changes_to_publish", "published"),
    Index("alert_changes_to_notify", "notified"),
    sqlite_autoincrement=True,
)

verdicts = Table(
    "verdicts",
    metadata,
    site_column(),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    Column("time", Double, nullable=False),
    Column("abnormal", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

activities = Table(
    "activities",
    metadata,
    site_column(),
    Column("time", Double, primary_key=True),
    Column("activity", Text, nullable=False),
    sqlite_with_rowid=False,
)

summaries = Table(
    "summaries",
    metadata,
    site_column(),
    Column("day", Text, primary_key=True),
    Column("body", Text, nullable=False),
    Column("notified", Boolean, nullable=False, server_default=false()),
)
