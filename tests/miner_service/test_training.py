import time

from hallwatch.messages.controls import Mode, ModelChange
from hallwatch.simulation.examples import example_floorplan
from hallwatch.training import train
from miner_service.training import train_site
from services.bus import topics
from services.sites.changes import enrol
from services.store import checkpoints, journal, sites
from services.store.erasure import prune
from tests.mesh import Listener


def in_force(bench, site="home"):
    with bench.store.reading() as connection:
        return [
            control.version for _, control in journal.controls(connection, site) if isinstance(control, ModelChange)
        ]


def wanted(store):
    with store.reading() as connection:
        return sites.model(connection, "home", sites.get(connection, "home").model)


def retained_versions(bench):
    listener = Listener(bench.bus(), topics.table("home", topics.ANY, topics.ANY))
    listener.bus.close()
    return {message.topic.rsplit("/", 1)[1] for message in listener.messages}


def test_a_site_with_no_model_gets_one_from_its_history(workbench, home):
    history = home.past[:3000]
    enrol(workbench.store, example_floorplan("flat"), history=history)
    assert workbench.until(lambda: in_force(workbench)) == [wanted(workbench.store).version]
    assert wanted(workbench.store).events == len(history)


def test_agents_take_a_new_version_together_and_the_old_tables_are_withdrawn(workbench, home):
    first = train([], example_floorplan("flat"))
    enrol(workbench.store, None, first)
    workbench.until(lambda: in_force(workbench) and retained_versions(workbench) == {first.version})
    agents = workbench.services.pop("agents")

    enrol(workbench.store, None, home.model)
    workbench.until(lambda: home.model.version in retained_versions(workbench))
    workbench.turn()
    assert in_force(workbench) == [first.version]

    workbench.services["agents"] = agents
    workbench.until(lambda: retained_versions(workbench) == {home.model.version})
    assert in_force(workbench) == [first.version, home.model.version]
    assert workbench.failures() == 0


def test_a_removed_site_leaves_nothing_retained(workbench, home):
    enrol(workbench.store, None, home.model)
    workbench.until(lambda: retained_versions(workbench))
    with workbench.store.writing() as connection:
        sites.remove(connection, "home")
    workbench.until(lambda: not Listener(workbench.bus(), "hallwatch/home/#").messages)
    assert workbench.failures() == 0


def test_a_days_journal_does_not_replace_a_model_of_two_weeks(workbench, home):
    workbench.replay(enrol(workbench.store, None, home.model, live=False), home.future[:1000])
    train_site(workbench.store, "home")
    assert wanted(workbench.store).events == home.model.events


def test_a_gap_in_the_history_does_not_put_off_later_training(workbench, home):
    earlier = [event._replace(time=event.time - 28 * 86_400) for event in home.past[:2000]]
    for recent in (1000, 3000):
        enrol(workbench.store, example_floorplan("flat"), history=earlier + home.future[:recent])
        train_site(workbench.store, "home")
        assert wanted(workbench.store).events == len(earlier) + recent


def test_giving_the_same_model_at_a_restart_undoes_no_training(workbench, home):
    given = train([], example_floorplan("flat"))
    enrol(workbench.store, None, given)
    with workbench.store.writing() as connection:
        sites.install_model(connection, "home", home.model)
    assert enrol(workbench.store, None, given).model == home.model.version


def test_nothing_is_learned_while_there_are_guests(workbench, home):
    events = home.future[:2000]
    site = enrol(workbench.store, None, train([], example_floorplan("flat")), live=False)
    workbench.replay(site, events)
    start, end = events[500].time, events[1500].time
    with workbench.store.writing() as connection:
        step = journal.steps(connection, "home", limit=1)[0]
        guests = step._replace(seq=10**6, time=start, control=Mode(mode="guests", until=end))
        journal.append(connection, journal.rows("home", [guests], {}))
    train_site(workbench.store, "home")
    assert wanted(workbench.store).events == sum(not start <= event.time < end for event in events)


def test_retention_never_cuts_past_the_monitors_snapshot(workbench, home):
    workbench.replay(enrol(workbench.store, None, home.model, live=False), home.future)
    prune(workbench.store, "home", now=time.time(), days=0)
    with workbench.store.writing() as connection:
        assert journal.events(connection, "home") == home.future
        sites.change(connection, "home", live=True)
    prune(workbench.store, "home", now=time.time(), days=0)
    with workbench.store.reading() as connection:
        left, snapshot = journal.steps(connection, "home"), checkpoints.load(connection, "home", "monitor")
    assert 1 < left[0].seq < snapshot.seq
    assert [step.seq for step in left] == list(range(left[0].seq, left[-1].seq + 1))
    assert len(left) < len(home.future)
