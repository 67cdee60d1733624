import json
from datetime import UTC, datetime

import pytest

from tests.hallwatch.routines.days import days


def log_of(count, folder):
    lines = [f"{datetime.fromtimestamp(e.time, UTC).isoformat()},{e.sensor},ON" for e in days(range(count))]
    (folder / "log.csv").write_text("\n".join(["timestamp,sensor,state", *lines]))
    return folder / "log.csv"


def test_routines_are_listed_in_words_and_as_json(hallwatch, tmp_path):
    log = log_of(8, tmp_path)
    routines = [json.loads(line) for line in hallwatch("routines", log, "--json").stdout.splitlines()]
    [outing] = [routine for routine in routines if routine["kind"] == "outing"]
    assert outing["usual_minutes"] == 90
    assert f"{outing['usual_time']}  {outing['name']}\n       Goes out at about" in hallwatch("routines", log).stdout


def test_a_short_log_is_refused_with_the_reason(hallwatch, tmp_path):
    done = hallwatch("routines", log_of(2, tmp_path))
    assert (done.returncode, done.stdout) == (2, "")
    assert "log.csv: too short or too sparse for routines" in done.stderr


@pytest.mark.realdata
def test_the_real_flat_has_its_medication_and_its_night(hallwatch, real_data):
    listing = hallwatch("routines", real_data / "casas-flat").stdout
    assert "Morning taking medication" in listing
    assert "Night in bed" in listing
