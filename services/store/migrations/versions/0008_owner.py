"""The owner's token, for gateways that share a database and no folder."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "owner", sa.Column("name", sa.Text(), primary_key=True), sa.Column("token", sa.Text(), nullable=False)
    )
