"""Notes on alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "notes",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("site", sa.Text(), sa.ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
        sa.Column("alert", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site", "alert"], ["alerts.site", "alerts.id"], ondelete="CASCADE"),
        sqlite_autoincrement=True,
    )
    op.create_index("notes_by_alert", "notes", ["site", "alert"])
