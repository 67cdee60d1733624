import time
from contextlib import closing
from urllib.parse import quote

import pytest

from broker.private import PrivateBroker
from hallwatch.messages.controls import Drill, Mode
from services.bus import topics
from services.bus.mqtt import MqttBus
from services.bus.payloads import Reading
from services.store import sites
from tests.mesh import Listener, need_mosquitto, until
from tests.services.gateway.rig import a_status, an_alert, blank_model, running_gateway

READINGS = "/api/sites/home/readings"
MOVEMENT = {"sensor": "hall", "state": "ON"}


def stored(rig, site="home"):
    with rig.store.reading() as connection:
        return sites.find(connection, site)


def test_a_site_is_added_from_a_floorplans_text_and_the_services_are_told(rig):
    told = Listener(rig.bus, topics.refresh("flat-7"))
    added = rig.owner.post("/api/sites", json={"floorplan": "site: flat-7\nname: Flat 7\nsensors: [hall, on]"})
    assert (added.status_code, added.json()["name"], added.json()["level"]) == (201, "Flat 7", "blind")
    assert list(stored(rig, "flat-7").floorplan.sensors) == ["hall", "on"]
    assert len(told.poll()) == 1


@pytest.mark.parametrize(
    ("floorplan", "status", "cause"),
    [
        ("sensors: [hall]", 409, "already a site called 'home'"),
        ("site: x\nsensors:\n  hall: {kind: radar}", 422, "line 3"),
        ("site: home-replay\nsensors: [hall]", 422, "cannot end in -replay"),
    ],
)
def test_a_bad_floorplan_is_refused_with_its_cause(rig, floorplan, status, cause):
    refused = rig.owner.post("/api/sites", json={"floorplan": floorplan})
    assert (refused.status_code, cause in refused.json()["detail"]) == (status, True)


def test_removing_a_site_takes_its_twin_and_alerts_and_its_entries_in_the_audit_log(rig):
    rig.add_site("home-replay", live=False)
    rig.add_site("other")
    rig.record(an_alert())
    rig.owner.post("/api/sites/home/drill")
    assert rig.owner.delete("/api/sites/home").status_code == 204
    assert [site["id"] for site in rig.owner.get("/api/sites").json()["items"]] == ["other"]
    assert rig.owner.get("/api/audit?site=home").json()["items"] == []
    assert [it["action"] for it in rig.owner.get("/api/audit").json()["items"][:2]] == ["view list", "erase a site"]
    rig.add_site("home")
    assert rig.owner.get("/api/sites/home/alerts").json()["items"] == []


def test_a_mode_must_expire_and_runs_on_the_sites_clock(rig):
    for endless in ({"mode": "away"}, {"mode": "snooze", "hours": 13}, {"mode": "guests", "hours": 0}):
        assert rig.owner.post("/api/sites/home/mode", json=endless).status_code == 422
    rig.add_site("old", live=False)
    rig.report("old", clock=1000.0)
    rig.owner.post("/api/sites/home/mode", json={"mode": "snooze", "hours": 2})
    rig.owner.post("/api/sites/old/mode", json={"mode": "away", "hours": 1})
    rig.owner.post("/api/sites/home/mode", json={"mode": "home"})
    snooze, away, home = (control for _, control in rig.controls())
    assert snooze.until == pytest.approx(time.time() + 7200, abs=120)
    assert (away, home) == (Mode(mode="away", until=4600.0, hours=1, by="owner"), Mode(mode="home", by="owner"))


def test_drills_are_limited(rig):
    assert [rig.owner.post("/api/sites/home/drill").status_code for _ in range(6)] == [202] * 5 + [429]
    assert rig.controls() == [("home", Drill(by="owner"))] * 5


def test_pets_change_the_floorplan_and_ask_for_training(rig):
    assert rig.owner.patch("/api/sites/home/settings", json={"pets": True}).status_code == 200
    assert (stored(rig).floorplan.pets, stored(rig).trained) == (True, None)
    assert rig.owner.get("/api/sites/home").json()["learning"]["retraining"]


def test_sensors_show_their_health_and_their_tables_whatever_their_names(rig):
    odd = "Hall #2/<b>?"
    rig.add_site("odd", model=blank_model((odd, "kitchen", "temperature")))
    rig.report("odd", away=("kitchen",), heard={odd: 1000.0})
    rig.situate("odd", faulty={odd: "stuck"})
    found = {sensor["name"]: sensor for sensor in rig.owner.get("/api/sites/odd/sensors").json()}
    assert (found[odd]["heard"], found[odd]["fault"]) == ("1970-01-01T00:16:40Z", "stuck")
    assert [found[name]["agent"]["state"] for name in (odd, "kitchen")] == ["running", "away"]
    assert found["temperature"]["agent"] is None
    assert rig.owner.get(f"/api/sites/odd/sensors/{quote(odd, safe='')}/table").json()["sensor"] == odd
    assert rig.owner.get("/api/sites/odd/sensors/temperature/table").status_code == 404


def test_a_device_posts_readings_to_its_own_site_only(rig):
    rig.add_site("other")
    hub = rig.account("hub", "device")
    assert hub.post("/api/sites/other/readings", json=MOVEMENT).status_code == 404
    assert rig.account("carer").post(READINGS, json=MOVEMENT).status_code == 403
    for mistake in ({"sensor": "attic"}, {"state": "purple"}, {"state": None}, {"colour": "red"}):
        assert hub.post(READINGS, json=MOVEMENT | mistake).status_code == 422
    assert hub.post(READINGS, json=MOVEMENT | {"state": "x" * 2000}).status_code == 413
    assert hub.post(READINGS, json={"sensor": "hall", "state": True, "id": 7}).status_code == 202
    ((site, posted),) = rig.controls()
    assert (site, posted.sensor, posted.reading) == ("home", "hall", Reading(state=True, id=7))


def test_a_reading_is_refused_and_not_kept_for_later_while_the_broker_is_away(rig):
    rig.listener.bus.ready = False
    until(lambda: rig.let_pass(1) or not rig.listener.health.broker_is_up)
    refused = rig.owner.post(READINGS, json=MOVEMENT)
    assert (refused.status_code, refused.headers["Retry-After"], rig.controls()) == (503, "1", [])


def test_on_a_real_broker_a_reading_is_confirmed_until_that_stops(store, tmp_path):
    need_mosquitto()
    broker = PrivateBroker(tmp_path, store)
    broker.start()
    try:
        with running_gateway(store, lambda: MqttBus(broker.service("gateway"))) as rig:
            with store.writing() as connection:
                run = sites.add(connection, "home", blank_model().floorplan, model=blank_model()).run
            assert rig.owner.post(READINGS, json=MOVEMENT).status_code == 503  # Ingest hasn't reported yet.
            with closing(MqttBus(broker.service("ingest")).connect()) as ingest:
                heard = Listener(ingest, topics.readings("home", topics.ANY))
                ingest.publish(topics.status("home"), a_status(run), retain=True)
                until(lambda: heard.poll() is not None and rig.owner.post(READINGS, json=MOVEMENT).status_code == 202)
                assert until(heard.poll)[0].topic == topics.readings("home", topics.WAKE)
                assert [posted.reading.state for _, posted in rig.controls()] == ["ON"]
            broker.stop()
            until(lambda: rig.client().get("/health").status_code == 503)
            assert rig.owner.post(READINGS, json=MOVEMENT).status_code == 503
            assert "broker" in rig.owner.get("/api/sites/home").json()["problems"][0]
    finally:
        broker.stop()


def test_accounts_are_managed_over_http_and_each_step_is_audited(rig):
    rig.add_site("other")
    token = rig.owner.post("/api/accounts", json={"name": "nurse", "sites": ["home"]}).json()["token"]
    for mistake in ({"name": "nurse"}, {"name": "owner"}, {"name": "a@b"}, {"name": "x", "sites": ["nowhere"]}):
        assert rig.owner.post("/api/accounts", json=mistake).status_code == 422
    rig.owner.patch("/api/accounts/nurse", json={"sites": ["other"]})
    assert rig.owner.get("/api/accounts").json() == [{"name": "nurse", "role": "carer", "sites": ["other"]}]
    assert [site["id"] for site in rig.client(token).get("/api/sites").json()["items"]] == ["other"]
    rig.owner.post("/api/accounts/nurse/token")
    assert rig.client(token).get("/api/sites").status_code == 401
    first = rig.owner.get("/api/audit", params={"limit": 3}).json()
    rest = rig.owner.get("/api/audit", params={"before": first["next"]}).json()
    actions = [entry["action"] for entry in first["items"] + rest["items"]]
    assert (actions, rest["next"]) == (["renew token", "view list", "set sites", "set sites", "add account"], None)
