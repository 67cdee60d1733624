"""What each site was last given, whole, in place of the names of its file's sensors."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    applied = op.create_table(
        "applied",
        sa.Column("site", sa.Text(), sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("floorplan", sa.Text(), nullable=False),
        sa.Column("alerts_per_week", sa.Double(), nullable=False),
        sa.Column("history", sa.Text()),
    )
    query = "SELECT id, floorplan, alerts_per_week, names FROM sites LEFT JOIN given_sensors ON site = id"
    for site, text, ceiling, names in op.get_bind().execute(sa.text(query)).all():
        plan = json.loads(text)
        plan.pop("pets", None)  # Only this and the sensors could be changed other than by the file.
        if names and set(given := json.loads(names)) != plan["sensors"].keys():
            known = {old: it for name, it in plan["sensors"].items() for old in (*it.get("formerly", ()), name)}
            plan["sensors"] = {name: {**known.get(name, {}), "formerly": [], "neighbours": None} for name in given}
            plan["outer_doors"] = [name for name in plan.get("outer_doors", ()) if name in given] or None
        op.bulk_insert(applied, [{"site": site, "floorplan": json.dumps(plan), "alerts_per_week": ceiling}])
    op.drop_table("given_sensors")
