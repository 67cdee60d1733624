import json
from datetime import datetime, timedelta

PLAN = "timezone: UTC\nsensors: {hall: {}, kitchen: {}, lounge: {}, ok: {kind: ok_button}}\ncheck_in: {per_day: 1}\n"
LOG = "timestamp,sensor,state\n" + "".join(
    f"2027-02-10T12:00:{second}0,{room},ON\n" for second, room in enumerate(["kitchen", "hall", "lounge"])
)


def test_detect_prints_the_questions_and_a_row_for_the_button_answers_one(tmp_path, hallwatch):
    plan, log, model = (tmp_path / name for name in ("plan.yaml", "log.csv", "model.json"))
    plan.write_text(PLAN)
    log.write_text(LOG)
    assert hallwatch("train", log, "--floorplan", plan, "-o", model).returncode == 0

    def asked():
        run = hallwatch("detect", log, "--model", model, "--questions", "--json", "--until", "2027-02-10T21:00")
        assert run.returncode == 0, run.stderr
        return [json.loads(line) for line in run.stdout.splitlines()]

    first, second = asked()
    assert (first["level"], second["level"]) == (1, 2)
    pressed = datetime.fromisoformat(first["time"]) + timedelta(minutes=1)
    log.write_text(f"{LOG}{pressed:%Y-%m-%dT%H:%M:%S},ok,ON\n")
    again, later, *_ = asked()
    assert again == first
    assert later["level"] == 1
    assert datetime.fromisoformat(later["time"]) > pressed + timedelta(minutes=10)
