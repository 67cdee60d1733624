"""One site, changed by the command, over HTTP and by its file."""

import json
from contextlib import closing

import httpx
import pytest
from sqlalchemy import text
from typer.testing import CliRunner

from hallwatch.errors import InputError
from hallwatch.floorplan.file import parse_floorplan
from hallwatch.training import train
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.cli.commands.site import command
from services.sites.broker_cleanup import retained
from services.sites.changes import enrol
from services.store import audit, journal, revisions, schema, sites
from services.store.database import Store
from tests.mesh import running_mesh, status, until
from tests.services.gateway.rig import running_gateway

FILE = """
timezone: Europe/Oslo
sensors: {hall: {neighbours: [bed]}, bed: {}, shed: {}, door: {}}
outer_doors: [door]
sources: [{broker: "mqtt://u:hush1@127.0.0.1:9", preset: zigbee2mqtt, sensors: {bed: Bedside}}]
notify: {contacts: [{name: Al, url: "json://127.0.0.1:9/hush2"}], heartbeat: "http://127.0.0.1:9/hush3"}
responses: [{command: lamp, payload: hush4}]
"""
EDITED = (
    FILE.replace("bed: {}, shed: {}", "cot: {formerly: [bed]}, loft: {kind: presence}")
    .replace("neighbours: [bed]", "neighbours: [cot]")
    .replace("{bed: Bedside}", "{cot: Bedside}")
)
SETTINGS = "/api/sites/home/settings"


@pytest.fixture
def rig(tmp_path):
    with closing(Store(tmp_path / "hallwatch.db").migrate()) as store, running_gateway(store) as rig:
        yield rig


def site(data, *arguments):
    result = CliRunner().invoke(command, [*map(str, arguments), "--data", str(data)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def stored(store):
    with store.reading() as connection:
        return sites.get(connection, "home")


def audited(store):
    with store.reading() as connection:
        return audit.entries(connection, site=None, account=None, before=None, limit=100)[::-1]


@pytest.mark.parametrize("way", ["command", "http", "file"])
def test_a_site_ends_up_the_same_however_it_is_changed_and_a_restart_undoes_nothing(rig, tmp_path, way):
    file, model = tmp_path / "plan.yaml", train([], parse_floorplan(FILE))
    file.write_text(FILE)
    model.save(tmp_path / "model")
    start = ("add", "--update", "--floorplan", file, "--model", tmp_path / "model")
    site(tmp_path, *start)
    if way == "command":
        site(tmp_path, "sensor", "rename", "bed", "cot")
        site(tmp_path, "sensor", "remove", "shed")
        site(tmp_path, "sensor", "add", "loft", "--kind", "presence")
    elif way == "http":
        patch = {"sensors": {"cot": {"formerly": ["bed"]}, "shed": None, "loft": {"kind": "presence"}}}
        rig.owner.patch(SETTINGS, json=patch).raise_for_status()
    else:
        file.write_text(EDITED)
        site(tmp_path, *start)
    changed = stored(rig.store)
    assert changed.floorplan == parse_floorplan(EDITED)
    with rig.store.reading() as connection:
        assert set(sites.model(connection, "home", changed.model).floorplan.sensors) == {"hall", "cot", "loft", "door"}
    assert {entry.action for entry in audited(rig.store)} == {"add site", "change site"}
    site(tmp_path, *start)
    assert stored(rig.store) == changed


def test_settings_from_the_page_outlive_a_restart_with_a_model_that_they_contradict(rig):
    plan = parse_floorplan(FILE)
    enrol(rig.store, plan, model := train([], plan))
    rig.owner.patch(SETTINGS, json={"pets": True, "sensors": {"shed": {"kind": "door"}}}).raise_for_status()
    said = []
    after = enrol(rig.store, plan.model_copy(update={"name": "Gran's"}), model, say=said.append).floorplan
    assert (after.pets, after.sensors["shed"].kind, after.name) == (True, "door", "Gran's")
    assert "(sensors, pets)" in said[0]


def test_a_history_that_was_pruned_is_not_brought_back_by_a_restart(rig, home):
    enrol(rig.store, home.model.floorplan, history=home.past[:9])
    with rig.store.writing() as connection:
        connection.execute(schema.history.delete())
    enrol(rig.store, home.model.floorplan, history=home.past[:9])
    with rig.store.reading() as connection:
        assert journal.past_events(connection, "home") == []


def test_an_unusable_contact_is_refused_by_every_way_in(rig):
    bad = "sensors: [hall]\nnotify: [nosuch://x]"
    with pytest.raises(InputError, match="contact 1") as refusal:
        enrol(rig.store, parse_floorplan(bad))
    answers = [rig.owner.post("/api/sites", json={"floorplan": bad})]
    enrol(rig.store, parse_floorplan("sensors: [hall]"))
    answers.append(rig.owner.patch(SETTINGS, json={"notify": {"contacts": ["nosuch://x"]}}))
    assert [(it.status_code, it.json()["detail"]) for it in answers] == [(422, str(refusal.value))] * 2


def test_secrets_can_be_set_and_kept_but_never_read_back(rig):
    enrol(rig.store, parse_floorplan(FILE))
    shown = rig.owner.get(SETTINGS).json()
    contacts = [{"url": "json://127.0.0.1:9/hush5"}, {**shown["notify"]["contacts"][0], "summary": True}]
    answer = rig.owner.patch(SETTINGS, json={**shown, "notify": {"contacts": contacts}}).raise_for_status()
    assert "hush" not in f"{shown} {answer.text} {audited(rig.store)}"
    plan = stored(rig.store).floorplan
    assert [(it.url[-5:], it.summary) for it in plan.notify.contacts] == [("hush5", False), ("hush2", True)]
    assert (plan.sources, plan.notify.heartbeat[-5:]) == (parse_floorplan(FILE).sources, "hush3")

    password = shown["sources"][0]["broker"]
    assert rig.owner.patch(SETTINGS, json={"name": password}).json()["name"] == password
    sent_out = rig.owner.patch(SETTINGS, json={"responses": [{"command": "lamp", "payload": password}]})
    assert (sent_out.status_code, "hush" in sent_out.text) == (422, False)


@pytest.mark.parametrize(
    ("patch", "status"),
    [
        ({"pets": True, "limits": {"max_still_minutes": 90}, "rooms": {"url": {"kind": "hall"}}}, 200),
        ({"sensors": {"cot": {"formerly": ["bed"]}, "door": None}}, 200),
        ({"notify": {"heartbeat": "http://127.0.0.1:9/mine"}}, 403),
        ({"notify": None}, 403),
        ({"sources": []}, 403),
        ({"responses": [{"topic": "lock/set", "payload": "UNLOCK"}]}, 403),
        ({"site": "other"}, 422),
        ({"pest": True}, 422),
        ({"sensors": dict.fromkeys(["hall", "bed", "shed", "door"])}, 422),
        ({"limits": json.loads('{"a":' * 50 + "1" + "}" * 50)}, 422),
    ],
)
def test_a_carer_changes_the_home_but_not_where_the_server_connects_to(rig, patch, status):
    before = enrol(rig.store, parse_floorplan(FILE))
    assert rig.account("carer").patch(SETTINGS, json=patch).status_code == status
    assert (stored(rig.store) == before) == (status != 200)


def test_removing_a_site_over_http_leaves_nothing_in_the_database_or_on_the_broker(tmp_path):
    plan = parse_floorplan("site: rosehill\nsensors: [parlour]")
    with running_mesh(tmp_path) as mesh:
        status(mesh, enrol(mesh.store, plan, train([], plan)).id)
        with closing(MqttBus(mesh.private.agent("rosehill", "parlour")).connect()) as agent:
            agent.publish(topics.agent_health("rosehill", "parlour"), "{}", qos=1, retain=True)
        owner = {"Authorization": f"Bearer {mesh.token}"}
        httpx.delete(f"{mesh.gateway.url}/api/sites/rosehill", headers=owner, trust_env=False).raise_for_status()
        until(lambda: not retained(mesh.address("operator"), "hallwatch/rosehill/#"), "the broker to be cleared")
        assert [(entry.account, entry.action) for entry in audited(mesh.store)] == [("owner", "erase a site")]
    assert not any(b"rosehill" in file.read_bytes() for file in tmp_path.glob("hallwatch.db*"))


def test_what_was_changed_under_the_first_release_outlives_the_upgrade_and_the_old_file(tmp_path):
    plan = parse_floorplan(f"{EDITED}pets: true")
    with closing(Store(tmp_path / "db")) as store:
        with store.writing() as connection:
            revisions.upgrade(connection, "0004")
            row = "INSERT INTO sites VALUES ('home', 'r', 1, 1, :plan, 1, NULL, NULL, NULL, 0)"
            connection.execute(text(row), {"plan": plan.model_dump_json(exclude_defaults=True)})
            names = json.dumps(list(parse_floorplan(FILE).sensors))
            connection.execute(text("INSERT INTO given_sensors VALUES ('home', :names)"), {"names": names})
        assert enrol(store.migrate(), parse_floorplan(FILE)).floorplan == plan
