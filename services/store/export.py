"""Everything about one site, as a zip of open formats."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import IO, Any, TextIO

from sqlalchemy import Connection, Select, Table, select

from hallwatch.events import Event
from hallwatch.floorplan.amending import without_secrets
from hallwatch.floorplan.file import dump_floorplan
from hallwatch.logs.writing import write_events
from services.runtime.clock import SYSTEM_CLOCK
from services.store import revisions, schema, sites
from services.store.accounts import OWNER
from services.store.archive import BATCH_ROWS, snapshot
from services.store.audit import audit, record
from services.store.database import Store
from services.store.sites import Site

FORMAT = 1
INTERNAL = frozenset({"models", "journal", "history", "checkpoints", "commands", "applied"})
"""Tables that are written in a form of their own, or that hold only the mesh's working state."""
SECRET_COLUMNS = {"links": {"token"}, "outbox": {"key", "body"}}
"""What acknowledges an alert without a login, what a response was to send, and the password of a home's link."""
DOCUMENTS = frozenset({"alerts", "alert_changes", "verdicts", "summaries", "questions"})
"""Each row of these holds the document that was published, which says all that the other columns do."""


def export_site(store: Store, name: str, stream: IO[bytes], *, secrets: bool, by: str = OWNER.name) -> None:
    """As of one moment, in bounded memory. Readings keep the names that they arrived under."""
    with store.writing() as connection:
        record(connection, by, "export", sites.get(connection, name).id, "with secrets" if secrets else "")
    with store.reading() as connection, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        snapshot(connection)
        site = sites.get(connection, name)
        now = datetime.fromtimestamp(SYSTEM_CLOCK.wall(), UTC)
        about = {"format": FORMAT, "site": site.id, "live": site.live, "alerts_per_week": site.alerts_per_week}
        plan = site.own if secrets else without_secrets(site.own)
        archive.writestr("site.json", json.dumps({**about, "exported": now.isoformat()}))
        archive.writestr("floorplan.yaml", dump_floorplan(plan))
        if site.model:
            archive.writestr("model.json", sites.model(connection, name, site.model).model_dump_json())
        for file, table in (("events.csv", schema.journal), ("history.csv", schema.history)):
            with _member(archive, file, now) as text:
                _write_readings(connection, site, table, text)
        for file, query in _queries(site.id):
            with _member(archive, f"{file}.jsonl", now) as text:
                rows = connection.execute(query.execution_options(yield_per=BATCH_ROWS)).mappings()
                text.writelines(f"{row['body'] if file in DOCUMENTS else _record(dict(row))}\n" for row in rows)


@contextmanager
def _member(archive: zipfile.ZipFile, name: str, made: datetime) -> Iterator[TextIO]:
    member = zipfile.ZipInfo(name, made.timetuple()[:6])
    member.compress_type = archive.compression
    with io.TextIOWrapper(archive.open(member, "w", force_zip64=True), encoding="utf-8", newline="") as text:
        yield text


def _write_readings(connection: Connection, site: Site, table: Table, text: TextIO) -> None:
    readings = select(*table.c[Event._fields]).where(table.c.site == site.id, table.c.sensor != "")
    labelled = connection.execute(readings.where(table.c.activity != "").limit(1)).first() is not None
    write_events([], text, labelled=labelled)
    query = readings.order_by(*table.primary_key).execution_options(yield_per=BATCH_ROWS)
    for rows in connection.execute(query).partitions():
        part = io.StringIO(newline="")
        write_events(map(Event._make, rows), part, site.floorplan.zone, labelled=labelled)
        text.write(part.getvalue().partition("\n")[2])


def _queries(site: str) -> Iterator[tuple[str, Select[Any]]]:
    """Whatever else has a site's rows, whichever module added the table."""
    journal = schema.journal
    controls = select(*journal.c["seq", "time", "control"]).where(journal.c.control.is_not(None))
    yield "controls", controls.where(journal.c.site == site).order_by(journal.c.seq)
    yield "audit", select(audit).where(audit.c.site_id == site).order_by(audit.c.number)
    for name, table in sorted(revisions.every_table().tables.items()):
        if "site" in table.c and name not in INTERNAL:
            columns = [column for column in table.c if column.name not in SECRET_COLUMNS.get(name, ())]
            order = [table.c.time] if "time" in table.c else []
            yield name, select(*columns).where(table.c.site == site).order_by(*order, *table.primary_key)


def _record(row: dict[str, Any]) -> str:
    if "time" in row:
        row["time"] = datetime.fromtimestamp(row["time"], UTC).isoformat()
    if "control" in row:
        row["control"] = json.loads(row["control"])
    return json.dumps(row)
