"""Replicas divide a service's shares, with nothing between them but the database."""

import threading
from collections import Counter
from contextlib import ExitStack, closing

import pytest

from hallwatch.errors import InputError
from services.deploy import wiring
from services.deploy.replica import HUNG_SECONDS, Replica, divide
from services.deploy.settings import Settings
from services.runtime.share import Share
from tests.databases import postgres_server
from tests.mesh import until
from tests.services.notifier.rig import Receiver, Rig

SHARES = 6
HOMES = [f"home-{number}" for number in range(20)]


class Pod:
    """A replica of real notifiers. Their threads only wait, and the test turns them, so it can also freeze them."""

    def __init__(self, rig):
        self.replica = Replica("notifier", rig.store, SHARES, self._build)
        self._rig = rig

    def _build(self, share):
        worker = wiring.worker("notifier", self._rig.broker.connect, self._rig.store, Settings(), share)

        def run(stop):
            stop.wait()
            worker.close()

        worker.run = run
        return worker

    def turn(self):
        self.replica.turn()
        for worker, thread, stop in self.replica.running.values():
            thread.join() if stop.is_set() else worker.turn(0)

    @property
    def held(self):
        return [share for share, running in self.replica.running.items() if running.worker.service]


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.postgres)])
def rig(request, tmp_path):
    with ExitStack() as stack:
        where = tmp_path / "db" if request.param == "sqlite" else stack.enter_context(postgres_server())
        rig = stack.enter_context(closing(Rig(where)))
        rig.phone = stack.enter_context(closing(Receiver()))
        for home in HOMES:
            rig.add(home, notify=[{"webhook": rig.phone.url("/")}])
        rig.start = lambda: (stack.callback((pod := Pod(rig)).replica.close), pod)[1]
        yield rig


def turn(rig, *pods):
    rig.clock.advance(1)
    for pod in pods:
        pod.turn()


def settle(rig, *pods, within):
    for _ in range(within):
        turn(rig, *pods)
    assert sorted(share for pod in pods for share in pod.held) == [Share(n + 1, SHARES) for n in range(SHARES)]
    assert {len(pod.held) for pod in pods} == {SHARES // len(pods)}


def test_shares_follow_the_number_of_replicas_and_each_alert_is_sent_once_throughout(rig):
    sent = []

    def alert_everywhere(*pods):
        name = f"a{len(sent)}"
        sent.extend((rig.open(site=home, id=name).site, name) for home in HOMES)

        def delivered():
            for pod in pods:
                pod.turn()
            rig.clock.advance(0.05)
            return all([row.state for row in rig.rows(name, home)] == ["sent"] for home in HOMES)

        until(delivered)

    first, second, third = rig.start(), rig.start(), rig.start()
    settle(rig, first, second, within=5)
    alert_everywhere(first, second)
    settle(rig, first, second, third, within=5)
    alert_everywhere(first, second, third)
    third.replica.close()
    settle(rig, first, second, within=3)

    rig.clock.step(-3600)
    settle(rig, first, within=12)  # The second is frozen, or dead.
    alert_everywhere(first, second)
    settle(rig, first, second, within=6)
    alert_everywhere(first, second)
    assert sorted((body["alert"]["site"], body["alert"]["id"]) for body in rig.phone.got("/")) == sorted(sent)


def test_a_worker_that_hangs_ends_its_replica_so_that_its_share_can_move(rig):
    replica = rig.start().replica
    replica.turn()
    rig.clock.advance(HUNG_SECONDS + 1)
    with pytest.raises(RuntimeError, match="stopped working"):
        replica.run(threading.Event())


@pytest.mark.parametrize("shares", [1, 2, 6, 7, 32])
@pytest.mark.parametrize("replicas", [1, 2, 3, 4, 9])
def test_shares_are_divided_evenly_in_whatever_order_the_replicas_are_listed(shares, replicas):
    names = [f"pod-{number}" for number in range(replicas)]
    holders = divide(shares, names)
    loads = Counter(holders.values())
    assert len(holders) == shares
    assert {loads[name] for name in names} <= {shares // replicas, -(-shares // replicas)}
    assert divide(shares, names[::-1]) == holders


def test_only_the_word_any_leaves_the_share_to_the_leases():
    assert (Share.parse("any/6"), Share.parse("2/3")) == (Share(0, 6), Share(2, 3))
    for text in ("0/6", "any/0", "any", "7/6"):
        with pytest.raises(InputError):
            Share.parse(text)
