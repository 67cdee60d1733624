import pytest

from hallwatch.logs.reading import read_log
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate


def test_the_output_reads_back_as_the_simulated_log_and_can_be_imitated(hallwatch, tmp_path):
    done = hallwatch("simulate", "--floorplan", "flat", "--days", 2, "--seed", 5, "--incidents")
    log = tmp_path / "flat.csv"
    log.write_text(done.stdout)
    assert read_log(log).events == simulate(example_floorplan("flat"), days=2, seed=5, incidents=True)
    assert [line.split()[3] for line in done.stderr.splitlines()] == ["overstay:", "wandering:"]
    like = hallwatch("simulate", "--like", log, "--days", 1)
    assert (like.returncode, like.stdout.splitlines()[0]) == (0, "timestamp,sensor,state,activity")
    assert ",kitchen,ON," in like.stdout


def test_a_floorplan_of_names_is_lived_in_from_the_start_given(hallwatch, tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text("sensors: [bedroom, hall, kitchen]\n")
    done = hallwatch("simulate", "--floorplan", plan, "--days", 1, "--start", "2026-07-01", "--timezone", "Asia/Tokyo")
    times = [line.split(",")[0] for line in done.stdout.splitlines()[1:]]
    assert {(time[:10], time[-6:]) for time in times} == {("2026-07-01", "+09:00")}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "say what to simulate"),
        (("--floorplan", "castle"), "castle"),
        (("--floorplan", "flat", "--days", "nan"), "--days"),
        (("--floorplan", "flat", "--start", "9999-12-30"), "--start"),
    ],
)
def test_a_mistake_gets_one_message(hallwatch, arguments, cause):
    done = hallwatch("simulate", *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert cause in done.stderr
