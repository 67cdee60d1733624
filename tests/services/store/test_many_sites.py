"""What one site costs the others."""

from contextlib import ExitStack, closing
from itertools import pairwise
from unittest.mock import Mock

import pytest
from sqlalchemy import event, func, select, text

from hallwatch.events import Event
from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Step
from hallwatch.units import DAY
from services.runtime.share import Share
from services.sites.changes import enrol
from services.store import checkpoints, erasure, journal, schema, sites
from services.store.database import PIECE_ROWS, Store
from services.store.directory import POLL_SECONDS, POLLED_PER_SECOND, Directory
from tests.clock import FakeClock
from tests.databases import postgres_server

PLAN = Floorplan(sensors=["hall"])
LONG = 5 * PIECE_ROWS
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


def test_a_long_list_of_sites_is_compared_a_page_in_each_round(store, monkeypatch):
    monkeypatch.setattr("services.store.directory.PAGE", 3)
    names = [f"home-{number}" for number in range(9)]
    with store.writing() as connection:
        for name in names:
            sites.add(connection, name, PLAN)
    directory = Directory(store, Share().owns, lambda site, _: site, lambda *_: None)
    directory.refresh()
    assert sorted(directory.held) == names
    with store.writing() as connection:
        sites.remove(connection, "home-1")
        for name in names:
            sites.change(connection, name, model="new")
    store.clock.advance(POLL_SECONDS)
    changed = []
    for _ in range(3):
        directory.refresh()
        changed.append(sum(site.model == "new" for site in directory.held.values()))
    assert (changed, len(directory.held)) == ([3, 6, 8], 8)


def test_a_site_that_could_not_be_opened_for_a_moment_is_tried_again(store):
    with store.writing() as connection:
        sites.add(connection, "home", PLAN)
    directory = Directory(store, Share().owns, Mock(side_effect=[OSError, "open"]), lambda *_: None)
    with pytest.raises(OSError):
        directory.refresh()
    store.clock.advance(POLL_SECONDS)
    directory.refresh()
    assert directory.held == {"home": "open"}


def test_a_worker_polls_no_more_rows_a_second_however_many_sites_the_others_hold(store, monkeypatch):
    for count in (10_000, 100_000):
        monkeypatch.setattr(sites, "digest", digest := Mock(return_value=(count, "")))
        directory = Directory(store, Share(1, 2).owns, lambda site, _: site, lambda *_: None)
        for _ in range(300):
            directory.refresh()
            store.clock.advance(1)
        assert 0 < digest.call_count * count <= 300 * POLLED_PER_SECOND


def rows(connection):
    return sum(connection.scalar(select(func.count()).select_from(it)) for it in (schema.history, schema.journal))


def rows_after_each_commit(store):
    with store.reading() as connection:
        counts = [rows(connection)]
    event.listen(store.engine, "commit", lambda connection: counts.append(rows(connection)))
    return counts


def largest_step(counts):
    return max(abs(before - now) for before, now in pairwise(counts))


def test_a_long_history_is_added_and_replaced_a_piece_at_a_time(store):
    counts = rows_after_each_commit(store)
    for log in (LOG, LOG[7:], LOG[:1]):
        assert enrol(store, PLAN, history=log).trained is None
        with store.reading() as connection:
            assert journal.past_events(connection, "home") == log
    assert largest_step(counts) <= PIECE_ROWS


def test_a_history_that_was_cut_short_has_its_newest_part_and_is_mended_by_giving_it_again(store, monkeypatch):
    enrol(store, PLAN, history=LOG)
    add = journal.add_history

    def add_once(*arguments):
        monkeypatch.setattr(journal, "add_history", None)
        add(*arguments)

    monkeypatch.setattr(journal, "add_history", add_once)
    with pytest.raises(TypeError):
        enrol(store, PLAN, history=LOG[PIECE_ROWS:])
    with store.reading() as connection:
        assert journal.past_events(connection, "home") == LOG[-PIECE_ROWS:]
    monkeypatch.undo()
    enrol(store, PLAN, history=LOG)
    with store.reading() as connection:
        assert journal.past_events(connection, "home") == LOG


def test_a_replay_site_is_not_due_for_training_until_a_restart_has_given_it_all_its_history(store, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(journal, "add_history", Mock(side_effect=OSError))
        enrol(store, PLAN, history=LOG, live=False, run="first")
    with store.reading() as connection:
        assert sites.get(connection, "home").trained is not None
    assert enrol(store, PLAN, history=LOG, live=False, run="first").trained is None
    with store.reading() as connection:
        assert journal.past_events(connection, "home") == LOG


def test_a_replay_site_is_emptied_a_piece_at_a_time_for_the_next_replay(store):
    first = enrol(store, PLAN, live=False)
    with store.writing() as connection:
        journal.append(connection, journal.rows("home", STEPS, {}))
    counts = rows_after_each_commit(store)
    enrol(store, PLAN, live=False, run=first.run)
    assert counts[-1] == len(STEPS)
    enrol(store, PLAN, live=False)
    assert counts[-1] == 0
    assert largest_step(counts) <= PIECE_ROWS


def test_what_has_outlived_its_retention_goes_a_piece_at_a_time(store):
    enrol(store, PLAN, history=LOG)
    with store.writing() as connection:
        journal.append(connection, journal.rows("home", STEPS, {}))
        checkpoints.save(connection, [checkpoints.Checkpoint("home", "monitor", 2 * LONG, "", "")])
    counts = rows_after_each_commit(store)
    erasure.prune(store, "home", now=LONG - 10 + DAY, days=1)
    assert counts[-1] == 20
    assert largest_step(counts) <= PIECE_ROWS


def test_a_long_log_is_erased_a_piece_at_a_time_and_another_sites_is_kept(store):
    with store.writing() as connection:
        for name in ("gone", "kept"):
            sites.add(connection, name, PLAN)
            journal.add_history(connection, name, LOG)
            journal.append(connection, journal.rows(name, STEPS, {}))

    left = rows_after_each_commit(store)
    erasure.erase(store, ["gone"])
    assert left[-1] == len(LOG) + len(STEPS)
    assert largest_step(left) <= 2 * PIECE_ROWS


@pytest.mark.postgres
def test_on_postgresql_ingest_commits_while_long_logs_are_being_added():
    with postgres_server() as url, closing(Store(url).migrate()) as store:
        with store.writing() as connection:
            old = sites.add(connection, "old", PLAN)
        with store.writing() as adding:
            sites.add(adding, "new", PLAN)
            for name in ("new", "old"):
                journal.add_history(adding, name, LOG)
                sites.change(adding, name, trained=None)
            with store.writing() as ingest:
                ingest.execute(text("SET LOCAL lock_timeout = '1ms'"))
                assert sites.still_there(ingest, [("old", old.run)]) == {"old"}
                journal.append(ingest, journal.rows("old", STEPS[:1], {}))


@pytest.mark.postgres
def test_a_connection_that_the_server_ended_while_it_was_idle_is_replaced_unnoticed():
    with postgres_server() as url, closing(Store(url, FakeClock())) as store, closing(Store(url)) as admin:
        with store.reading() as connection:
            backend = connection.scalar(select(func.pg_backend_pid()))
        with admin.reading() as connection:
            assert connection.scalar(select(func.pg_terminate_backend(backend, 5000)))
        store.clock.advance(1)
        with store.reading() as connection:
            assert connection.scalar(select(func.pg_backend_pid())) != backend
