"""What a released version stored opens whole. The samples, of a simulated flat, are never changed: only added to."""

import gzip
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import hallwatch
from hallwatch.messages.controls import Feedback
from services.store import alerts, commands, journal, sites
from tests.workbench import Workbench

SAMPLES = Path(__file__).parent
KINDS = ["overstay", "wandering", "door_left_open", "abnormal_route", "no_movement"]


def unpacked(name):
    return gzip.decompress((SAMPLES / name).read_bytes())


def test_floorplan_1():
    plan = hallwatch.load_floorplan(SAMPLES / "floorplan-1.yaml")
    assert (plan.rooms["bathroom"].max_stay_minutes, plan.sensors["bathroom"].formerly) == (45, ("toilet",))
    assert (len(plan.sources), len(plan.notify.contacts), len(plan.responses)) == (1, 2, 1)


@pytest.mark.parametrize(("version", "learned"), [(1, (2821, 15)), (2, (14738, 16))])
def test_a_model(version, learned, tmp_path):
    (tmp_path / "model").write_bytes(unpacked(f"model-{version}.json.gz"))
    model = hallwatch.load_model(tmp_path / "model")
    assert (model.events, model.trajectory.kept) == learned
    assert model.activity.names
    assert model.routines.routines
    noon = 1_750_000_000
    walk = [hallwatch.Event(noon + 5 * n, sensor, "ON") for n, sensor in enumerate(["lounge", "hall", "kitchen"])]
    assert "no_movement" in {alert.kind for alert in hallwatch.detect(walk, model, until=noon + 4 * 3600)}


@pytest.mark.parametrize("sample", ["database-0004.sql.gz", "database-0011.sql.gz", "backup-1.gz", "backup-2.gz"])
def test_a_mesh_carries_on_from_what_was_stored(sample, tmp_path, hallwatch):
    if sample.startswith("backup"):
        sealed = os.environ | {"HALLWATCH_BACKUP_PASSPHRASE": "a sample's passphrase"}
        restored = hallwatch("restore", SAMPLES / sample, "--data", tmp_path, env=sealed)
        assert (restored.returncode, "left out" in restored.stderr) == (0, False)
    else:
        with closing(sqlite3.connect(tmp_path / "hallwatch.db")) as database:
            database.executescript(unpacked(sample).decode())

    with closing(Workbench(tmp_path)) as bench:
        stored = bench.alerts()
        with bench.store.writing() as connection:
            assert sites.get(connection, "home").floorplan.name == "Sample flat"
            assert len(journal.events(connection, "home")) == 1736
            commands.submit(connection, "home", Feedback(alert=stored[-1].id, action="confirm"))
            revision = alerts.find(connection, "home", stored[-1].id).revision

        def answered():
            with bench.store.reading() as connection:
                return alerts.find(connection, "home", stored[-1].id).revision > revision

        bench.until(answered, "the restored monitor to take feedback")
        assert [alert.kind for alert in bench.alerts()] == KINDS
        assert bench.failures() == 0
