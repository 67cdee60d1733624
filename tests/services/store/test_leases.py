"""One writer for each site, on both databases, whatever the wall clock does."""

import fcntl
import os
import threading
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError, OperationalError

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.aadp import Step
from services.runtime.share import EVERY_SITE, Share
from services.store import database, journal, leases, sites
from services.store.database import Store, SupersededError
from services.store.leases import TAKEOVER_SECONDS, Lease
from tests.clock import FakeClock
from tests.databases import postgres_server
from tests.mesh import until


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def store(request, tmp_path):
    with ExitStack() as stack:
        where = tmp_path / "db" if request.param == "sqlite" else stack.enter_context(postgres_server())
        store = stack.enter_context(closing(Store(where, FakeClock()).migrate()))
        with store.writing() as connection:
            sites.add(connection, "home", Floorplan(sensors=["hall"]))
        yield store


def tend(store, seconds, *tended):
    for _ in range(int(seconds) + 1):
        for lease in tended:
            lease.tend()
        store.clock.advance(1)
    return [lease.held for lease in tended]


def append(store, *states):
    with store.writing() as connection:
        steps = [Step(seq, 1.5, "hall", state) for seq, state in enumerate(states, 1)]
        journal.append(connection, journal.rows("home", steps, {}))


@pytest.mark.parametrize("step", [0, -3600, 2 * 365 * 86_400])
def test_a_standby_waits_while_the_holder_answers_and_takes_over_when_it_stops(store, step):
    first, second, third = (Lease(store, "ingest", EVERY_SITE) for _ in range(3))
    assert tend(store, 2, first, second, third) == [True, False, False]
    store.clock.step(step)
    assert tend(store, 30, first, second, third) == [True, False, False]
    with pytest.raises(SupersededError):
        append(second.store, "ON")
    assert tend(store, TAKEOVER_SECONDS + 1, second, third).count(True) == 1
    with pytest.raises(SupersededError):
        append(first.store, "ON")
    assert not first.held
    append((second if second.held else third).store, "ON")


def test_a_lease_that_was_released_is_taken_at_once_and_its_training_process_is_shut_out(store):
    first, second = Lease(store, "miner", EVERY_SITE), Lease(store, "miner", EVERY_SITE)
    tend(store, 0, first)
    with closing(first.store.opener()()) as childs:
        append(childs, "ON")
        first.release()
        assert tend(store, 0, second) == [True]
        with pytest.raises(SupersededError):
            append(childs, "ON")


def test_shares_that_have_sites_in_common_are_never_held_together(store):
    halves = [Lease(store, "ingest", Share(number, 2)) for number in (1, 2)]
    whole, other = Lease(store, "ingest", EVERY_SITE), Lease(store, "monitor", EVERY_SITE)
    assert tend(store, 10, *halves, whole, other) == [True, True, False, True]
    assert tend(store, 10, halves[0], whole) == [True, False]
    assert tend(store, 10, whole) == [True]
    assert tend(store, 0, *halves) == [False, False]


def test_of_workers_that_start_at_one_moment_only_one_gets_the_lease(store):
    rivals = [Lease(store, "ingest", Share(1, 1 + number % 3)) for number in range(9)]
    threads = [threading.Thread(target=lease.tend) for lease in rivals]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert sum(lease.held for lease in rivals) == 1


def test_an_entry_may_be_appended_again_but_another_in_its_place_is_an_error(store):
    append(store, "ON")
    append(store, "ON", "OFF")
    with pytest.raises(SupersededError, match="entry 2"):
        append(store, "ON", "ON", "OFF")
    with store.reading() as connection:
        assert [event.state for event in journal.events(connection, "home")] == ["ON", "OFF"]


@pytest.mark.postgres
def test_a_holder_that_is_frozen_inside_a_transaction_does_not_keep_the_standby_out(monkeypatch):
    monkeypatch.setattr(leases, "FROZEN_SECONDS", 1)
    with postgres_server() as url, closing(Store(url, FakeClock()).migrate()) as store:
        first, second = Lease(store, "ingest", EVERY_SITE), Lease(store, "ingest", EVERY_SITE)
        tend(store, 0, first)
        with pytest.raises(DBAPIError), first.store.writing() as connection:
            connection.execute(text("INSERT INTO watchdogs VALUES ('late', 0, '')"))
            taken = tend(store, TAKEOVER_SECONDS, second)
        with store.reading() as connection:
            assert (taken, connection.scalar(text("SELECT count(*) FROM watchdogs"))) == ([True], 0)


def test_a_writer_frozen_with_sqlites_lock_makes_the_others_fail_and_not_hang(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with closing(Store(tmp_path / "db").migrate()) as store:
        frozen = os.open(tmp_path, os.O_RDONLY)
        fcntl.flock(frozen, fcntl.LOCK_EX)
        for _ in range(3):
            with pytest.raises(OperationalError, match="frozen"), store.writing():
                pass
        assert [thread.name for thread in threading.enumerate()].count("turn to write") == 1
        store.migrate()  # A notifier can still start, to say so.
        os.close(frozen)
        until(lambda: all(thread.name != "turn to write" for thread in threading.enumerate()))
        with store.writing() as connection:
            sites.add(connection, "home", Floorplan(sensors=["hall"]))
