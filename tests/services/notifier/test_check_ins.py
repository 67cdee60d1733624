"""Check-ins through the services, with the manual's own recipes."""

import io
import json
import re
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from jinja2 import Template

from hallwatch.floorplan.schema import Floorplan
from hallwatch.messages.controls import Answer
from hallwatch.messages.question import Question
from hallwatch.training import train
from hallwatch.units import DAY
from services.bus import topics
from services.bus.address import Address
from services.bus.mqtt import MqttBus
from services.notifier.drill import run_drill
from services.sites.changes import enrol
from services.store import erasure, journal, questions
from services.store.export import export_site
from tests.house import running_house
from tests.mesh import Listener, running_mesh, status, until
from tests.services.notifier.rig import floorplan, moment
from tests.services.notifier.servers import Phone
from tests.services.notifier.test_home_assistant import Hub

GUIDE = Path(__file__).parents[3] / "docs/guides/check-ins.md"
CHIME, SPEAKER = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", GUIDE.read_text(), re.DOTALL))


def ask(rig, status="asked", level=1, ago=0.0, site="home"):
    step = Question(id="q1", site=site, time=moment(ago), level=level, status=status, room="hall")
    with rig.store.writing() as connection:
        questions.record(connection, [step])


def settle(rig):
    def taken():
        with rig.store.reading() as connection:
            return not questions.not_notified(connection)

    rig.until(taken)
    rig.settle()


def stored(bench):
    with bench.store.reading() as connection:
        return [question.step for question in questions.latest(connection, "home", 50)][::-1]


def test_an_unanswered_chime_reaches_the_phone_and_an_answered_one_stops(workbench, tmp_path, ntfy):
    phone, mesh = Phone(ntfy, "flat"), Listener(workbench.bus(), topics.questions("home"))
    with running_house(tmp_path / "house") as house, closing(MqttBus(house.address)) as bus:
        chime, source = Listener(bus, "zigbee2mqtt/Chime/set"), {"broker": house.address.url, "preset": "zigbee2mqtt"}
        plan = Floorplan.model_validate(
            CHIME
            | {
                "sources": [source],
                "notify": [phone.url],
                "limits": dict.fromkeys(["max_still_minutes", "max_still_minutes_at_night"], 8),
            }
        )
        house.zigbee("Hall motion", occupancy=False, battery=5, retain=True)
        house.zigbee("Bathroom motion", occupancy=False, retain=True)
        enrol(workbench.store, plan, train([], plan))
        workbench.start("notifier")
        workbench.until(workbench.alerts, "the link, which tells of the low battery")

        def readings():
            with workbench.store.reading() as connection:
                return journal.events(connection, "home")

        def soon(condition, what):
            """The clock all but stands, so that a slow machine doesn't use up the time to answer."""
            until(lambda: workbench.turn(0.01) or condition(), what)

        def played(count):
            for _ in range(200):
                if len(stored(workbench)) < count:
                    workbench.turn(10)
            soon(lambda: len(chime.poll()) >= count, f"step {count} of {stored(workbench)}")

        for sensor in ("Hall motion", "Bathroom motion"):
            house.zigbee(sensor, occupancy=True, battery=5)
            house.zigbee(sensor, occupancy=False, battery=5)
        soon(lambda: len(readings()) == 4, "the readings")
        played(1)
        house.zigbee("OK button", action="single")
        soon(lambda: len(chime.poll()) >= 2, "the chime to stop")
        for count in (3, 4, 5):
            played(count)
            workbench.restart("monitor")
        workbench.until(lambda: any("Two questions went unanswered" in one["message"] for one in phone.messages()))
    soft, loud, off = (json.loads(rule["payload"]) for rule in CHIME["responses"])
    assert [json.loads(message.payload) for message in chime.messages] == [soft, off, soft, loud, off]
    steps = ["asked", "answered", "asked", "asked_again", "unanswered"]
    assert stored(workbench) == [Question.model_validate_json(one.payload).step for one in mesh.poll()] == steps
    assert not workbench.services["monitor"]._sites.held["home"].questions
    assert not workbench.failures()


def test_home_assistant_speaks_each_step_and_its_button_answers(rig, household):
    rig.add(sources=[{"broker": household, "preset": "zigbee2mqtt"}], notify={"home_assistant": True}, check_in={})
    with closing(MqttBus(Address.parse(household))) as bus:
        hub, [trigger], [action] = Hub(rig, bus), SPEAKER["triggers"], SPEAKER["actions"]
        entity, button = hub.component("question"), hub.component("all_right")
        for step in ({}, {"level": 2}, {"level": 2, "status": "unanswered"}):
            ask(rig, **step)
            settle(rig)
        until(lambda: len(hub.heard(trigger["topic"])) == 3)
        events = [{"trigger": {"payload_json": json.loads(payload)}} for payload in hub.heard(entity["state_topic"])]
        spoken = [event for event in events if Template(SPEAKER["conditions"]).render(event) == "True"]
        said = [Template(action["data"]["message"]).render(event) for event in spoken]
        assert [words[:28] for words in said] == ["Is everything all right? Ple", "Please press your button now"]
        assert {event["trigger"]["payload_json"]["event_type"] for event in events} <= set(entity["event_types"])
        bus.publish(button["command_topic"], button["payload_press"])
        assert rig.until(rig.controls) == [Answer(by="Home Assistant")]


@pytest.fixture
def rules(web):
    return [{"webhook": web.url(f"/{when}"), "when": when} for when in ("asks", "stops_asking", "ends")]


def test_a_device_with_no_firmer_question_plays_the_first_again_and_no_alert_sets_it_off(rig, web, rules):
    rig.add(responses=rules[:2])
    rig.revise(rig.open(), status="resolved")
    for step in ({}, {"level": 2}, {"level": 2, "status": "answered", "ago": DAY}):
        ask(rig, **step)
        settle(rig)
    assert [request.path for request in web.requests] == ["/asks", "/asks", "/stops_asking"]
    assert [request.json["question"]["level"] for request in web.requests] == [1, 2, 2]


@pytest.mark.parametrize(("live", "ago", "answered"), [(True, 150, False), (True, 0, True), (False, 0, False)])
def test_a_question_that_is_old_or_over_or_a_replays_is_not_played(rig, web, rules, live, ago, answered):
    rig.add(responses=rules, live=live, asked=True)
    ask(rig, ago=ago)
    if answered:
        ask(rig, "answered")
    settle(rig)
    assert web.requests == rig.rows("q1") == []


def test_a_chime_that_was_away_is_not_played_once_the_time_to_answer_has_passed(rig, web, rules):
    web.script["/asks"] = [500] * 1000
    rig.add(responses=rules)
    ask(rig)
    rig.until(lambda: [row.state for row in rig.rows("q1")] == ["dropped"], seconds=10)
    assert web.at("/asks")


def test_a_rule_for_questions_cannot_choose_among_alerts():
    with pytest.raises(ValueError, match="a question has none"):
        floorplan(responses=[{"command": "chime", "when": "asks", "severity": "high"}])


def test_questions_are_exported_pruned_and_erased(rig):
    for site, ago in (("home", 40 * DAY), ("other", 0)):
        rig.add(site, model=None)
        ask(rig, site=site, ago=ago)
    ask(rig, "answered")
    export_site(rig.store, "home", stream := io.BytesIO(), secrets=False)
    lines = zipfile.ZipFile(stream).read("questions.jsonl").splitlines()
    assert [Question.model_validate_json(line).step for line in lines] == ["asked", "answered"]
    erasure.prune(rig.store, "home", now=rig.clock.wall(), days=30)
    assert stored(rig) == ["answered"]
    erasure.erase(rig.store, ["home"])
    with rig.store.reading() as connection:
        assert [question.site for _, question in questions.not_notified(connection)] == ["other"]


@pytest.mark.parametrize("has_chime", [True, False])
def test_a_drill_tries_the_question(tmp_path, web, rules, has_chime):
    plan = floorplan(notify=[{"webhook": web.url("/carer")}], responses=rules * has_chime, check_in={})
    with running_mesh(tmp_path) as mesh:
        site = enrol(mesh.store, plan, train([], plan))
        status(mesh, "home")
        *_, leg = run_drill(mesh.store, site, 30, everyone=False)
    assert leg[:2] == (("ok", "question, by response 1") if has_chime else ("FAILED", "question"))
    assert [body["text"][:15] for body in web.got("/asks")] == ["This is a test."] * has_chime
