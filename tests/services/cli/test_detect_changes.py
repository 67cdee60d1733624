import json

from hallwatch.engine import alert_changes
from hallwatch.logs.writing import write_events
from tests.hallwatch.detectors.cottage import NEW, falls, gets_up, today


def test_changes_prints_every_revision_and_says_which_lines_are_no_new_alert(hallwatch, tmp_path):
    story = falls(today(9), "bathroom"), [(today(13), "bathroom")], gets_up(today(19), "bathroom")
    NEW.model().save(tmp_path / "model")
    with (tmp_path / "log.csv").open("w") as log:
        write_events(NEW.readings(*story), log, NEW.model().floorplan.zone)
    command = "detect", tmp_path / "log.csv", "--model", tmp_path / "model", "--changes"

    printed = [json.loads(line) for line in hallwatch(*command, "--json").stdout.splitlines()]
    assert printed == [alert.model_dump(mode="json") for alert in alert_changes(NEW.readings(*story), NEW.model())]
    assert [(alert["revision"], alert["status"]) for alert in printed] == [(0, "open"), (1, "open"), (2, "resolved")]

    for_people = hallwatch(*command)
    assert [line.rpartition(".")[2] for line in for_people.stdout.splitlines()] == ["", " (updated)", " (resolved)"]
    assert "1 alerts" in for_people.stderr
