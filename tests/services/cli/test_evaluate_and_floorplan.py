import json

import pytest

from hallwatch.floorplan.file import load_floorplan
from hallwatch.logs.writing import write_events
from tests.hallwatch.evaluation.homes import FLAT, flat_log


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "flat.csv"
    with path.open("w", newline="") as file:
        write_events(flat_log(slow=True), file, FLAT.zone)
    return path


def test_evaluate_prints_json_and_writes_a_report(hallwatch, log, tmp_path):
    done = hallwatch("evaluate", log, "--quick", "--json", "--report", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    assert f"{json.loads(done.stdout)['score']['mean_caught']:.0%}</b>" in (tmp_path / "report.html").read_text("utf-8")


def test_evaluate_names_a_log_that_is_too_short(hallwatch, tmp_path):
    (tmp_path / "short.csv").write_text("timestamp,sensor,state\n2024-01-01T10:00:00,hall,ON\n")
    done = hallwatch("evaluate", tmp_path / "short.csv")
    assert (done.returncode, done.stdout) == (2, "")
    assert "short.csv: the log is too short" in done.stderr


def test_a_report_never_replaces_the_log(hallwatch, log):
    before = log.read_bytes()
    assert hallwatch("evaluate", log, "--report", log).returncode == 2
    assert log.read_bytes() == before


def test_floorplan_writes_a_whole_draft_and_never_replaces_edits_unasked(hallwatch, log, tmp_path):
    draft = tmp_path / "floorplan.yaml"
    assert hallwatch("floorplan", log, "-o", draft, "--timezone", "Europe/London").returncode == 0
    plan = load_floorplan(draft)
    assert (plan.timezone, plan.outer_doors) == ("Europe/London", ("front_door",))
    assert all(sensor.role and sensor.duration_rule and sensor.neighbours for sensor in plan.sensors.values())
    draft.write_text("sensors: [mine]\n")
    assert hallwatch("floorplan", log, "-o", draft).returncode == 2
    assert draft.read_text() == "sensors: [mine]\n"
    assert hallwatch("floorplan", log, "-o", draft, "--force").returncode == 0
    assert load_floorplan(draft).sensors.keys() == plan.sensors.keys()
