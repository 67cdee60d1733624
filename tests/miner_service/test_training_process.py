import os

import psutil

from hallwatch.simulation.examples import example_floorplan
from miner_service.training import train_and_prune
from services.store import sites

PLAN = example_floorplan("flat")


def add(store, *names):
    with store.writing() as connection:
        for name in names:
            sites.add(connection, name, PLAN)


def trained(store):
    with store.reading() as connection:
        return {name for name in sites.live_ids(connection) if sites.get(connection, name).model}


def trainers():
    return [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]


def test_one_process_trains_every_site_that_is_due_and_then_ends(workbench):
    names, miner, processes = {f"flat{number}" for number in range(5)}, workbench.services["miner"], set()
    add(workbench.store, *names)

    def done():
        processes.update(child.pid for child in trainers())
        return processes and not miner._trainer

    workbench.until(done)
    assert trained(workbench.store) == names
    assert (len(processes), miner.counts["trainings"]) == (1, 5)
    assert not psutil.pid_exists(processes.pop())


def test_the_other_sites_are_trained_after_the_process_is_killed(workbench):
    miner = workbench.services["miner"]
    add(workbench.store, "a", "b", "c", "d")
    lost = workbench.until(lambda: [site for site, job in miner._training.items() if job.running()])
    trainers()[0].kill()
    workbench.until(lambda: trained(workbench.store) >= set("abcd") - set(lost))
    assert miner.counts["failures"] == 1


def test_a_module_in_the_working_folder_is_not_imported_by_the_process(workbench, tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    add(workbench.store, "a")
    workbench.until(lambda: trained(workbench.store))


def test_routine_training_runs_on_idle_time_but_its_writing_does_not(workbench, monkeypatch):
    policies = {}
    monkeypatch.setattr("miner_service.training._learn", lambda *_: policies.update(learning=os.sched_getscheduler(0)))
    train_and_prune(workbench.store.opener(), "no-such-site", 0, urgent=False)
    assert (policies["learning"], os.sched_getscheduler(0)) == (os.SCHED_IDLE, os.SCHED_OTHER)
