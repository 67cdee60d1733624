"""A sensor's agent: it takes the route so far over AADP, runs DAADA on its own table, and hands the route on.

Its answers depend only on the table, the order and the hand-over, so any message may come twice or out of turn.
"""

from functools import cached_property
from typing import TypeVar

from hallwatch.messages.aadp import Handover, Order, Stay, Verdict, build
from hallwatch.trajectory.model import Table, fuzzify
from hallwatch.trajectory.search import RowIndex
from hallwatch.trajectory.similarity import off_pace

MAX_WAITING = 4_096
"""Orders, and hand-overs, that wait for their other half. More than a replay has in flight; the oldest go first."""

_START = Handover(0, "", (), False)
_Held = TypeVar("_Held")


class _Judge:
    """DAADA on one table."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rule, self._trained, self._pace = table.rule, table.trained, table.pace
        self._threshold = table.settings.variation_threshold

    @cached_property
    def _passing(self) -> RowIndex:
        table = self.table
        rows = (row for row in table.rows if table.settings.literal or len(row.route) < row.length)
        return RowIndex(rows, table.settings)

    @cached_property
    def _ending(self) -> RowIndex:
        """A finished activity has nothing ahead of it, so only whole patterns can match it."""
        table = self.table
        if table.settings.literal:
            return self._passing
        return RowIndex((row for row in table.rows if len(row.route) == row.length), table.settings, finished=True)

    def answer(self, order: Order, handover: Handover) -> list[Verdict | Handover]:
        seq, _, sensor, arrived, time, to, _, _, started, closes, _, overdue = order
        _, _, so_far, decided, blind = handover
        route = (*so_far, build(Stay, (sensor, time - arrived, fuzzify(time - arrived, self.rule))))
        if blind:
            return _unjudged(order, handover._replace(route=route))
        if self._trained:
            ends = closes or (not to and self.table.functional and len(route) > 1)
            score, nearest = (self._ending if ends else self._passing).match(route)
        else:
            score, nearest = 0.0, ()
        decided = decided or overdue
        abnormal = decided or not to or score > self._threshold or off_pace(route, nearest, self._pace, closes)
        decides = not decided and (abnormal or closes)
        fields = seq, time, sensor, started, len(route), score, abnormal, decides, not to, route, nearest, False
        if closes or not to:
            return [build(Verdict, fields)]
        return [build(Verdict, fields), build(Handover, (seq, to, route, abnormal, False))]


class Agent:
    """The state machine of one sensor, with a table for each model version in use."""

    def __init__(self, sensor: str) -> None:
        self.sensor = sensor
        self._judges: dict[str, _Judge] = {}
        self._handovers: dict[int, Handover] = {}
        self._orders: dict[int, dict[int, Order]] = {}
        """By the hand-over that they wait for, then by `seq`: a stay has at most a tick and a move."""

    @property
    def versions(self) -> list[str]:
        """The versions held, oldest first."""
        return list(self._judges)

    def install(self, version: str, table: Table) -> None:
        self._judges[version] = _Judge(table)

    def forget(self, version: str) -> None:
        self._judges.pop(version, None)

    def stop_waiting(self) -> None:
        self._handovers, self._orders = {}, {}

    def fork(self) -> "Agent":
        """Another with the same tables, that waits for the same messages."""
        other = Agent(self.sensor)
        other._judges, other._handovers = dict(self._judges), dict(self._handovers)
        other._orders = {previous: dict(orders) for previous, orders in self._orders.items()}
        return other

    def handle(self, message: Order | Handover) -> list[Verdict | Handover]:
        """Whatever can be answered now. An order for a version that isn't held is dropped."""
        if isinstance(message, Handover):
            return self._receive(message)
        judge = self._judges.get(message.version)
        if judge is None:
            return []
        previous = message.previous
        handover = self._handovers.get(previous) if previous else _START
        if handover is None:
            answers = []
            self._wait(message)
        else:
            answers = judge.answer(message, handover)
            if message.to and not message.overdue:  # An overdue stay's tick may yet come, out of turn.
                self._handovers.pop(previous, None)
        if message.closes:  # The next trajectory starts with this stay alone, so it need not wait.
            seconds = message.time - message.arrived
            stay = build(Stay, (message.sensor, seconds, fuzzify(seconds, judge.rule)))
            answers.append(build(Handover, (message.seq, message.to, (stay,), False, False)))
        return answers

    def _wait(self, order: Order) -> None:
        waiting = self._orders.setdefault(order.previous, {})
        waiting[order.seq] = order
        _trim(waiting, 2)
        _trim(self._orders, MAX_WAITING)

    def _receive(self, handover: Handover) -> list[Verdict | Handover]:
        self._handovers[handover.seq] = handover
        if len(self._handovers) > MAX_WAITING:
            _trim(self._handovers, MAX_WAITING)
        waiting = self._orders.pop(handover.seq, None)
        if waiting is None:
            return []
        answers = []
        for order in sorted(waiting.values()):
            if order.version in self._judges:
                answers += self._judges[order.version].answer(order, handover)
            if order.to and not order.overdue:
                self._handovers.pop(handover.seq, None)
        return answers


def stand_in(order: Order) -> list[Verdict | Handover]:
    """The blind answers that ingest sends for a dead agent.

    It can't see the hand-over, so an activity already found abnormal is decided a second time, blind, when it closes.
    """
    answers = _unjudged(order, _START)
    return [*answers, Handover(order.seq, order.to, (), False, True)] if order.closes else answers


def _unjudged(order: Order, so_far: Handover) -> list[Verdict | Handover]:
    route, decides = so_far.route, order.closes and not so_far.decided
    verdict = Verdict(
        order.seq, order.time, order.sensor, order.started, len(route) or 1, 0.0, False, decides, False, route, (), True
    )
    if order.closes or not order.to:
        return [verdict]
    return [verdict, Handover(order.seq, order.to, route, so_far.decided, True)]


def _trim(held: dict[int, _Held], limit: int) -> None:
    if len(held) > limit:
        del held[next(iter(held))]
