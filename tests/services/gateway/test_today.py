"""Today and the report, from imported history."""

import subprocess
import sys

import pytest

from hallwatch.days import Day
from hallwatch.logs.writing import write_events
from hallwatch.training import train
from services.store import journal, schema
from tests.hallwatch.routines.days import PLAN, days, on
from tests.services.gateway.rig import an_alert

PAST = days(range(10)) + days([10], trips=3) + days([11])
MODEL = train(PAST, PLAN, alerts_only=True)


def flat_at(rig, minutes, **plan):
    """The flat, at a time of its last day."""
    now = Day(on(11), PLAN.zone).instant(minutes)
    rig.add_site("flat", model=MODEL.under(PLAN.model_copy(update=plan)))
    with rig.store.writing() as connection:
        journal.add_history(connection, "flat", [event for event in PAST if event.time <= now])
    rig.report("flat", clock=now)


def answers(rig, **query):
    told = rig.owner.get("/api/sites/flat/today", params=query).raise_for_status().json()
    return {answer["topic"]: (answer["text"], answer["usual"]) for answer in told["answers"]}


def test_last_night_is_there_as_soon_as_they_are_up_and_counts_are_set_beside_the_usual_by_now(rig):
    flat_at(rig, 7 * 60 + 40)
    told = answers(rig)
    assert told["up"][0].startswith("Up at 07:0")
    assert told["night"][0].startswith("3 trips to the toilet last night. In bed for 8 h")
    assert told["night"][1].startswith("Usually 1 trip, and 8 h")
    assert told["kitchen"] == (
        "Kitchen not at all, fridge not at all",
        "Usually kitchen not at all, fridge not at all by now",
    )


def test_before_they_are_up_and_while_they_are_out_it_says_so(rig):
    flat_at(rig, 6 * 60)
    assert answers(rig)["up"][0] == "Not up yet"
    with rig.store.writing() as connection:
        connection.execute(schema.history.delete())
        journal.add_history(connection, "flat", PAST)
    rig.report("flat", clock=Day(on(11), PLAN.zone).instant(15 * 60))
    told = answers(rig)
    assert told["out"][0].startswith("Out since 14:0")
    assert told["kitchen"][0] == "Kitchen once, fridge once"


def test_an_earlier_day_is_whole_and_a_day_with_no_readings_has_no_answers(rig):
    flat_at(rig, 600)
    told = answers(rig, day=str(on(8)))
    assert (told["out"][0][:9], told["out"][1], told["bed"][0][:13]) == (
        "Out from ",
        "Usually 1 outing",
        "To bed at 22:",
    )
    assert answers(rig, day="2020-01-01") == {}
    assert rig.owner.get("/api/sites/flat/today?day=0001-01-01").status_code == 422


def test_the_report_covers_its_span_and_keeps_names_as_text(rig):
    flat_at(rig, 600, name="<b>Mum</b>")
    rig.record(
        an_alert("flat", time=f"{on(4)}T12:00Z", reason="Still <i>."), an_alert("flat", id="old", reason="Long ago.")
    )
    response = rig.owner.get("/api/sites/flat/report", params={"from": str(on(3)), "until": str(on(7))})
    assert response.headers["content-security-policy"].startswith("default-src 'none'; style-src 'unsafe-inline'")
    page = response.text
    assert ("on 5 of 5 days" in page, "&lt;b&gt;Mum" in page, "Still &lt;i&gt;." in page) == (True,) * 3
    assert ("Thu 6 Mar" in page, "Wed 5 Mar" in page, "Long ago" in page) == (True, False, False)
    assert "on 10 of 28 days" in rig.owner.get("/api/sites/flat/report").text
    assert rig.account("stranger").get("/api/sites/flat/report").status_code == 404


@pytest.mark.parametrize("query", ["from=2025-03-09&until=2025-03-01", "from=1980-01-01", "until=9999-12-31"])
def test_a_span_that_is_backwards_or_too_long_is_refused(rig, query):
    flat_at(rig, 600)
    assert rig.owner.get(f"/api/sites/flat/report?{query}").status_code == 422


def test_the_command_reports_on_a_log(tmp_path):
    with (log := tmp_path / "flat.csv").open("w") as file:
        names = {"bed": "bedroom", "bath": "bathroom", "stove": "kitchen", "door": "front door"}
        write_events([it._replace(sensor=names.get(it.sensor, it.sensor)) for it in PAST], file, PLAN.zone)
    command = [sys.executable, "-m", "services.cli", "report", log, "--from", str(on(2)), "--until"]
    page = subprocess.run([*command, str(on(8))], capture_output=True, text=True, check=True).stdout
    assert "on 7 of 7 days" in page
    assert "Trips to the toilet at night</th><td><b>1</b>" in page
    backwards = subprocess.run([*command, str(on(1))], capture_output=True, text=True, check=False)
    assert (backwards.returncode, backwards.stdout, "after it ends" in backwards.stderr) == (2, "", True)


def test_a_quiet_message_troubles_neither_the_first_line_nor_the_list_of_alerts(rig):
    rig.record(an_alert(kind="up", category="system", severity="info"))
    assert rig.owner.get("/api/sites/home").json()["headline"] == "All is well"
    assert [len(rig.owner.get(f"/api/sites/home/alerts{it}").json()["items"]) for it in ("", "?kind=up")] == [0, 1]


def test_a_sensor_that_has_hardly_fired_holds_back_how_much_is_learned(rig):
    plan = PLAN.model_copy(update={"sensors": PLAN.sensors | {"spare": PLAN.sensors["sofa"]}})
    rig.add_site("flat", model=train(days(range(23)), plan, alerts_only=True))
    learning = rig.owner.get("/api/sites/flat").json()["learning"]
    assert (learning["waiting"], learning["sensors"], learning["progress"]) == (["spare"], 8, 0.88)
