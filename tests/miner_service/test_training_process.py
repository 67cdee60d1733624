import os
from contextlib import closing

import psutil

from hallwatch.simulation.examples import example_floorplan
from miner_service.training_process import TrainingProcess
from services.store import sites
from tests.mesh import until

PLAN = example_floorplan("flat")


def add(store, *names):
    with store.writing() as connection:
        for name in names:
            sites.add(connection, name, PLAN)


def trained(store):
    with store.reading() as connection:
        return {name for name in sites.live_ids(connection) if sites.get(connection, name).model}


def test_one_process_trains_every_site_that_is_due_and_then_ends(workbench):
    names, miner, processes = {f"flat{number}" for number in range(5)}, workbench.services["miner"], set()
    add(workbench.store, *names)

    def done():
        processes.update([miner._trainer._process.pid] if miner._trainer else [])
        return processes and not miner._trainer

    workbench.until(done)
    assert trained(workbench.store) == names
    assert (len(processes), miner.counts["trainings"]) == (1, 5)
    assert not psutil.pid_exists(processes.pop())


def test_the_other_sites_are_trained_after_the_process_is_killed(workbench):
    miner = workbench.services["miner"]
    add(workbench.store, "a", "b", "c", "d")
    trainer = workbench.until(lambda: miner._trainer and len(miner._trainer.sites) == 2 and miner._trainer)
    lost = set(trainer.sites)
    trainer._process.kill()
    workbench.until(lambda: trained(workbench.store) >= set("abcd") - lost)
    assert miner.counts["failures"] == 1


def test_routine_training_runs_on_idle_time_but_its_writing_does_not(workbench):
    with closing(TrainingProcess(workbench.store.url, 400)) as trainer:
        trainer.give("no-such-site", urgent=False)
        assert until(trainer.finished) == ["no-such-site"]
        process = psutil.Process(trainer._process.pid)
        policies = {thread.id: os.sched_getscheduler(thread.id) for thread in process.threads()}
    assert policies.pop(process.pid) == os.SCHED_OTHER
    assert os.SCHED_IDLE in policies.values()
