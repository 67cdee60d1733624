"""Links from homes, groups of sites, who is handling an alert, and staff's identities."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def _key(name: str, refers_to: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text(), sa.ForeignKey(refers_to, ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table("links", _key("site", "sites.id"), sa.Column("token", sa.Text(), nullable=False))
    op.create_table(
        "site_groups",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("contacts", sa.Text(), nullable=False),
        sa.Column("page", sa.Text()),
    )
    op.create_table("group_sites", _key("site", "sites.id"), _key("group_name", "site_groups.name"))
    op.create_table("group_accounts", _key("account", "accounts.name"), _key("group_name", "site_groups.name"))
    op.create_table(
        "handling",
        _key("site", "sites.id"),
        sa.Column("alert", sa.Text(), primary_key=True),
        sa.Column("account", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.ForeignKeyConstraint(["site", "alert"], ["alerts.site", "alerts.id"], ondelete="CASCADE"),
    )
    op.create_table(
        "identities",
        _key("account", "accounts.name"),
        sa.Column("claim", sa.Text(), nullable=False, unique=True),
        sa.Column("subject", sa.Text()),
    )
