"""The sensors of each site's floorplan file."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "given_sensors",
        sa.Column("site", sa.Text(), sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("names", sa.Text(), nullable=False),
    )
