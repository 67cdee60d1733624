"""What one site costs the others."""

from contextlib import ExitStack, closing
from itertools import pairwise

import pytest
from sqlalchemy import event, func, select, text

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Step
from services.runtime.share import Share
from services.store import erasure, journal, schema, sites
from services.store.database import Store
from services.store.directory import POLL_SECONDS, Directory
from tests.clock import FakeClock
from tests.databases import postgres_server

PLAN = Floorplan(sensors=["hall"])
LONG = 5 * erasure.PIECE_ROWS
LOG = [Event(float(second), "hall", "ON") for second in range(LONG)]
STEPS = [Step(seq, float(seq), "hall", "ON") for seq in range(1, LONG)]


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def store(request, tmp_path):
    with ExitStack() as stack:
        where = tmp_path / "db" if request.param == "sqlite" else stack.enter_context(postgres_server())
        yield stack.enter_context(closing(Store(where, FakeClock()).migrate()))


def test_an_idle_worker_reads_no_list_of_sites_and_still_sees_every_change(store, monkeypatch):
    directory = Directory(store, Share(1, 2).owns, lambda site, _: site, lambda *_: None)
    names = [f"home-{number}" for number in range(20)]
    ours = next(filter(Share(1, 2).owns, names))

    def after(change):
        with store.writing() as connection:
            change(connection)
        for _ in range(2):
            store.clock.advance(POLL_SECONDS)
            directory.refresh()
        return directory.held.get(ours)

    first = after(lambda connection: [sites.add(connection, name, PLAN, live=False) for name in names])
    with monkeypatch.context() as patch:
        patch.delattr(sites, "revisions")
        assert after(lambda _: None) is first
    assert after(lambda connection: sites.add(connection, ours, PLAN)).run != first.run
    assert after(lambda connection: sites.change(connection, ours, model="new")).model == "new"
    assert after(lambda connection: sites.remove(connection, ours)) is None


def test_a_long_log_is_erased_a_piece_at_a_time_and_another_sites_is_kept(store):
    with store.writing() as connection:
        for name in ("gone", "kept"):
            sites.add(connection, name, PLAN)
            journal.set_history(connection, name, LOG)
            journal.append(connection, journal.rows(name, STEPS, {}))

    def rows(connection):
        return sum(connection.scalar(select(func.count()).select_from(it)) for it in (schema.history, schema.journal))

    left = [2 * (len(LOG) + len(STEPS))]
    event.listen(store.engine, "commit", lambda connection: left.append(rows(connection)))
    erasure.erase(store, ["gone"])
    assert left[-1] == len(LOG) + len(STEPS)
    assert max(before - now for before, now in pairwise(left)) <= 2 * erasure.PIECE_ROWS


@pytest.mark.postgres
def test_on_postgresql_ingest_commits_while_long_logs_are_being_added():
    with postgres_server() as url, closing(Store(url).migrate()) as store:
        with store.writing() as connection:
            old = sites.add(connection, "old", PLAN)
        with store.writing() as adding:
            sites.add(adding, "new", PLAN)
            for name in ("new", "old"):
                journal.set_history(adding, name, LOG)
                sites.change(adding, name, trained=None)
            with store.writing() as ingest:
                ingest.execute(text("SET LOCAL lock_timeout = '1ms'"))
                assert sites.still_there(ingest, [("old", old.run)]) == {"old"}
                journal.append(ingest, journal.rows("old", STEPS[:1], {}))
