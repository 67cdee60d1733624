"""The replicas of each service that divide its shares among themselves."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "replicas",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("service", "name")),
        sa.Column("beat", sa.BigInteger(), nullable=False),
    )
