"""Alerts are a function of the journal and the model, whatever happens to the services and the wire."""

import pytest
from sqlalchemy import select

from hallwatch import engine
from hallwatch.messages.activity_verdict import present
from services.bus import topics
from services.sites.changes import enrol
from services.store import journal, observations, schema
from tests.mesh import Listener
from tests.workbench import CORE


def stored_verdicts(store, site="home"):
    query = select(schema.verdicts.c.body).where(schema.verdicts.c.site == site).order_by(schema.verdicts.c.seq)
    with store.reading() as connection:
        return list(connection.scalars(query))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_lost_and_repeated_messages_and_restarts_change_nothing(workbench, home, seed, monkeypatch):
    monkeypatch.setattr("services.runtime.replay.BATCH", 300)
    monkeypatch.setattr("services.runtime.replay.WINDOW", 900)
    site = enrol(workbench.store, None, home.model, live=False)
    workbench.random.seed(seed)
    workbench.loss = 0.01
    kills = sorted((workbench.random.randrange(len(home.future) - 900), name) for name in CORE * 2)

    def meanwhile(taken):
        if kills and taken >= kills[0][0]:
            workbench.restart(kills.pop(0)[1])

    workbench.replay(site, home.future, meanwhile)

    assert not kills
    assert workbench.alerts() == engine.detect(home.future, home.model) != []
    expected = [present(verdict, "home").model_dump_json() for verdict in engine.verdicts(home.future, home.model)]
    assert stored_verdicts(workbench.store) == expected
    with workbench.store.reading() as connection:
        assert journal.events(connection, "home") == home.future
    assert workbench.failures() == 0


def test_a_paced_replay_raises_an_alert_while_nothing_moves(workbench, home):
    evening = [event for event in home.future if event.time < home.future[0].time + 11 * 3600]
    end = evening[-1].time + 86_400
    expected = engine.detect(evening, home.model, until=end)
    site = enrol(workbench.store, None, home.model, live=False)
    clocks = []

    def meanwhile(_):
        if workbench.alerts():
            clocks.append(workbench.services["monitor"]._sites.held["home"].clock)

    workbench.replay(site, evening, meanwhile, speed=40_000, until=end)

    assert workbench.alerts() == expected
    assert expected[-1].time.timestamp() > evening[-1].time
    assert clocks[0] < end


def test_a_second_replay_starts_from_an_empty_site_and_leaves_the_live_one_alone(workbench, home):
    site = enrol(workbench.store, None, home.model)
    workbench.replay(site, home.future[:2000])
    workbench.replay(site, home.future)

    expected = [alert.model_copy(update={"site": "home-replay"}) for alert in engine.detect(home.future, home.model)]
    assert workbench.alerts("home-replay") == expected
    with workbench.store.reading() as connection:
        assert journal.events(connection, "home") == []


def test_dead_agents_are_reported_and_their_places_still_watched(workbench, home):
    site = enrol(workbench.store, None, home.model, live=False)

    def meanwhile(taken):
        if taken and "agents" in workbench.services:
            workbench.kill("agents")

    workbench.replay(site, home.future, meanwhile)

    raised = workbench.alerts()
    assert {alert.sensor for alert in raised if alert.kind == "agent_down"} == set(home.model.trajectory.tables)
    wanted = {"no_movement", "overstay"}
    expected = [alert.id for alert in engine.detect(home.future, home.model) if alert.kind in wanted]
    assert [alert.id for alert in raised if alert.kind in wanted] == expected != []
    assert all(alert.evidence["degraded"] for alert in raised if alert.kind == "no_movement")


def test_an_agent_that_lives_but_never_answers_holds_alerts_up_only_for_the_bounded_wait(workbench, home, monkeypatch):
    monkeypatch.setattr("node_agent.service.AgentGroup.deliver", lambda *_: None)
    enrol(workbench.store, None, home.model)
    listener = Listener(workbench.bus(), topics.status("home"))
    workbench.until(lambda: any(b'"ready":true' in message.payload for message in listener.poll()))

    for sensor in ("bathroom", "hall", "bedroom", "bed", "bedroom"):
        workbench.bus().publish(topics.readings("home", sensor), "ON")

    assert workbench.until(workbench.alerts)[0].model_dump(include={"kind", "sensor"}) == {
        "kind": "agent_down",
        "sensor": "bathroom",
    }


def test_an_alert_that_was_stored_but_never_sent_is_sent_by_the_next_monitor(workbench, home, monkeypatch):
    site = enrol(workbench.store, None, home.model, live=False)
    with monkeypatch.context() as broken:
        broken.setattr("services.monitor.service.MonitorService._send", lambda *_: None)
        workbench.replay(site, home.future)
    listener = Listener(workbench.bus(), topics.alerts("home", topics.ANY))

    workbench.restart("monitor")

    stored = {alert.model_dump_json().encode() for alert in workbench.alerts()}
    assert stored
    workbench.until(lambda: stored <= {message.payload for message in listener.poll()})


def test_years_of_nothing_in_a_replay_cost_a_few_summaries(workbench, home):
    gap = 3000 * 86_400
    events = [*home.future[:4000], *(event._replace(time=event.time + gap) for event in home.future[4000:])]
    workbench.replay(enrol(workbench.store, None, home.model, live=False), events)
    with workbench.store.reading() as connection:
        days = [summary.day for summary in observations.last_summaries(connection, "home", 100)]
    assert 4 <= len(days) <= 10
    assert (days[-1] - days[0]).days > 3000
