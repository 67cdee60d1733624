from collections import Counter
from functools import cache
from random import Random

import pytest

from hallwatch.messages.aadp import Handover, Order, Verdict
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from hallwatch.trajectory.agent import MAX_WAITING, Agent, stand_in
from hallwatch.trajectory.learning import learn_trajectories
from hallwatch.trajectory.walk import walk
from tests.hallwatch.trajectory.routes import DEFAULTS, route, tables_of

MOVE = Order(7, "v", "b", 100, 120, "c", 5, 5, 80, False, False, False)
TICK = MOVE._replace(seq=6, to="")
FROM_A = Handover(5, "b", route("a"), False)


@pytest.fixture
def agent():
    agent = Agent("b")
    agent.install("v", tables_of(["a b c", "a b"], "abc")["b"])
    return agent


@cache
def lived(name):
    plan = example_floorplan(name)
    plan, model = learn_trajectories(simulate(plan, days=4, seed=1), plan, DEFAULTS)
    return model, [pair for pair in walk(simulate(plan, days=2, seed=2, incidents=True), plan, model) if pair[1]]


@pytest.mark.parametrize("messages", [(FROM_A, MOVE), (MOVE, FROM_A)])
def test_an_order_and_its_handover_may_come_either_way_round(agent, messages):
    assert agent.handle(FROM_A._replace(seq=4, route=route("c"))) == []
    assert agent.handle(messages[0]) == []
    assert agent.handle(messages[1]) == [
        Verdict(7, 120, "b", 80, 2, 0, False, False, False, route("a b"), route("a b")),
        Handover(7, "c", route("a b"), False),
    ]


def test_a_tick_decides_the_activity_and_leaves_the_handover_for_the_move(agent):
    agent.handle(FROM_A)
    (tick,) = agent.handle(TICK)
    move, handover = agent.handle(MOVE._replace(overdue=True))
    assert (tick.overstay, tick.abnormal, tick.decides) == (True, True, True)
    assert (move.overstay, move.abnormal, move.decides, handover.decided) == (False, True, False, True)
    assert agent.handle(TICK) == [tick]


def test_a_closing_order_hands_over_without_waiting(agent):
    assert agent.handle(MOVE._replace(closes=True)) == [Handover(7, "c", route("b"), False)]
    (verdict,) = agent.handle(FROM_A)
    assert (verdict.seq, verdict.decides, verdict.abnormal) == (7, True, False)


def test_each_order_is_judged_by_its_own_version_or_dropped(agent):
    agent.install("w", tables_of(["c b a"], "abc")["b"])
    agent.handle(FROM_A)
    assert agent.handle(MOVE._replace(version="unknown")) == []
    assert agent.handle(MOVE._replace(version="w"))[0].abnormal
    agent.handle(MOVE)
    agent.forget("v")
    assert (agent.versions, agent.handle(FROM_A)) == (["w"], [])


def test_blindness_lasts_until_the_trajectory_closes(agent):
    stood, handover = stand_in(MOVE._replace(seq=5, sensor="a", to="b", previous=0))
    agent.handle(handover)
    passing, onward = agent.handle(MOVE)
    agent.handle(handover)
    closing, fresh = agent.handle(MOVE._replace(closes=True))
    assert [(v.blind, v.abnormal, v.decides) for v in (stood, passing, closing)] == [
        (True, False, False),
        (True, False, False),
        (True, False, True),
    ]
    assert (onward.blind, fresh.blind) == (True, False)


def test_a_stand_in_answers_a_tick_and_a_closing_order():
    assert [(answer.seq, answer.blind, answer.decides) for answer in stand_in(TICK)] == [(6, True, False)]
    verdict, handover = stand_in(MOVE._replace(closes=True))
    assert (verdict.decides, handover) == (True, Handover(7, "c", (), False, True))


def test_the_oldest_waiting_messages_are_evicted(agent):
    for seq in range(1, MAX_WAITING + 2):
        agent.handle(FROM_A._replace(seq=seq))
        agent.handle(MOVE._replace(seq=20_000 + seq, previous=10_000 + seq))
    assert [bool(agent.handle(FROM_A._replace(seq=seq))) for seq in (10_002, 10_001)] == [True, False]
    assert [bool(agent.handle(MOVE._replace(previous=seq))) for seq in (1, MAX_WAITING + 1)] == [False, True]


@pytest.mark.parametrize("name", ["flat", "office"])
@pytest.mark.parametrize("seed", range(3))
def test_shuffled_and_duplicated_delivery_gives_the_same_verdicts(name, seed):
    model, judged = lived(name)
    agents, random = {sensor: Agent(sensor) for sensor in model.tables}, Random(seed)
    for sensor, agent in agents.items():
        agent.install("", model.tables[sensor])
    wire, heard = [step.order for step, _ in judged for _ in range(random.randint(1, 2))], set()
    while wire:
        message = wire.pop(random.randrange(len(wire)))
        for answer in agents[message.sensor if isinstance(message, Order) else message.to].handle(message):
            if isinstance(answer, Verdict):
                heard.add(answer)
            elif answer not in heard:
                heard.add(answer)
                wire += [answer] * random.randint(1, 2)
    assert {answer for answer in heard if isinstance(answer, Verdict)} == {verdict for _, verdict in judged}
    assert any(verdict.overstay for _, verdict in judged)


def test_every_finished_activity_is_decided_exactly_once():
    _, judged = lived("flat")
    decided = Counter(verdict.started for _, verdict in judged if verdict.decides)
    assert set(decided.values()) == {1}
    assert {step.order.started for step, _ in judged if step.order.closes} <= decided.keys()
