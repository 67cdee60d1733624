"""Finding sensors, invitations, notes and sensitivity."""

import pytest
from sqlalchemy import delete

from services.gateway.access import COOKIE
from services.store import accounts, schema
from tests.house import running_house
from tests.services.gateway.rig import an_alert

PASSWORD = "a good long password"


def actions(rig):
    return [entry["action"] for entry in rig.owner.get("/api/audit").json()["items"]]


def test_only_an_admin_searches_a_broker_and_its_login_is_not_sent_back(rig, tmp_path):
    with running_house(tmp_path / "house") as house:
        house.start_zigbee2mqtt()
        search, carer = {"broker": house.address.url}, rig.account("carer")
        assert rig.owner.post("/api/sites/home/discovery", json={}).status_code == 409
        rig.owner.patch("/api/sites/home/settings", json={"sources": [search | {"preset": "zigbee2mqtt"}]})
        assert carer.post("/api/discovery", json=search).status_code == 403
        assert carer.post("/api/sites/home/discovery", json={}).status_code == 403
        answer = rig.owner.post("/api/sites/home/discovery", json={})
    door = next(device for device in answer.json() if device["name"] == "Front door")
    assert (door["sensor"]["kind"], door["outer_door"], door["source"]) == (
        "door",
        True,
        {"preset": "zigbee2mqtt", "base": None},
    )
    assert "mqtt://" not in answer.text
    assert "cannot use the broker" in rig.owner.post("/api/discovery", json=search).json()["detail"]


@pytest.fixture
def code(rig):
    rig.account("may")
    return rig.owner.post("/api/accounts/may/invitation").json()["code"]


def join(rig, code, password=PASSWORD):
    return rig.client().post("/api/session", json={"invitation": code, "password": password})


def test_an_invitation_sets_a_password_once_and_opens_nothing_by_itself(rig, code):
    assert rig.client(code).get("/api/sites").status_code == 401
    assert rig.client(cookies={COOKIE: code}).get("/api/sites").status_code == 401
    assert join(rig, code, "short").status_code == 422
    joined = join(rig, code)
    assert joined.json()["name"] == "may"
    assert join(rig, code).status_code == join(rig, joined.cookies[COOKIE]).status_code == 403
    assert rig.client().post("/api/session", json={"name": "may", "password": PASSWORD}).is_success
    assert {"invite", "set password"} <= set(actions(rig))


def test_an_invitation_runs_out(rig, code):
    with rig.store.writing() as connection:
        connection.execute(accounts.sessions.update().values(expires=accounts.sessions.c.expires - 7 * 86_400 - 1))
    assert join(rig, code).status_code == 403


def test_notes_keep_to_their_site_and_go_with_their_alert(rig):
    rig.add_site("next-door")
    rig.record(an_alert(), an_alert("next-door"))
    carer = rig.account("carer")
    for text, status in (("Rang her.", 201), ("  ", 422), ("x" * 2001, 422), ("a\0", 422), ("She is fine.", 201)):
        assert carer.post("/api/sites/home/alerts/a1/notes", json={"text": text}).status_code == status
    assert carer.post("/api/sites/home/alerts/nothing/notes", json={"text": "x"}).status_code == 404
    notes = carer.get("/api/sites/home/notes?alert=a1").json()
    assert [(note["account"], note["text"]) for note in notes] == [("carer", "Rang her."), ("carer", "She is fine.")]
    assert rig.owner.get("/api/sites/next-door/notes?alert=a1").json() == []
    assert actions(rig).count("note") == 2
    with rig.store.writing() as connection:
        connection.execute(delete(schema.alerts))
    assert carer.get("/api/sites/home/notes?alert=a1").json() == []


def test_a_new_sensitivity_has_the_site_learned_again(rig):
    assert rig.owner.put("/api/sites/home/sensitivity", json={"alerts_per_week": 0}).status_code == 422
    assert rig.owner.put("/api/sites/home/sensitivity", json={"alerts_per_week": 0.5}).is_success
    site = rig.owner.get("/api/sites/home").json()
    assert (site["alerts_per_week"], site["learning"]["retraining"], actions(rig)[:2]) == (
        0.5,
        True,
        ["view", "change site"],
    )
