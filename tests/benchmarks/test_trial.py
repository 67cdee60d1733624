import subprocess
import sys
from pathlib import Path

import pytest

from hallwatch.logs.writing import write_events
from tests.hallwatch.evaluation.homes import FLAT, flat_log


@pytest.mark.parametrize(("train_days", "test_days"), [(0, "9"), (4, "5")])
def test_the_trial_prints_a_row_a_home_and_their_mean(tmp_path, train_days, test_days):
    (tmp_path / "tihm").mkdir()
    with (tmp_path / "tihm" / "one.csv").open("w", newline="") as file:
        write_events(flat_log(slow=True), file, FLAT.zone)
    options = f"--homes tihm --train-days {train_days} --kinds collapse --show missed caught".split()
    command = [sys.executable, "-m", "benchmarks.trial", "--data", tmp_path, *options]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True).stdout
    home, mean = (line.split(" | ") for line in printed.splitlines() if line.startswith("| tihm"))
    assert home[1] == test_days
    assert home[1:] == mean[1:]
    outcomes = [line for line in printed.splitlines() if "planted collapse" in line]
    assert float(home[4]) == round(sum(" after " in line for line in outcomes) / len(outcomes), 2)
