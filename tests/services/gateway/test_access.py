"""Every refusal, against the running gateway. The routes come from its own description, so a new one is covered too."""

import re

import pytest

from services.gateway.access import COOKIE
from services.store import accounts, credentials, sites
from tests.services.gateway.rig import TOKEN, an_alert, blank_model, running_gateway

OPEN = {("GET", "/health"), ("POST", "/api/session")}
PASSWORD = "correct horse battery"
HASHED = credentials.hash_password(PASSWORD)


def operations(rig, site="home"):
    values = {"site": site, "alert": "a1", "sensor": "hall", "name": "someone"}
    paths = rig.owner.get("/openapi.json").json()["paths"]
    return [(method.upper(), path.format(**values)) for path, methods in paths.items() for method in methods]


def statuses(client, calls):
    return {(method, path): client.request(method, path, json={}).status_code for method, path in calls}


def sign_in(rig, name="", password=TOKEN, **options):
    browser = rig.client()
    return browser, browser.post("/api/session", json={"name": name, "password": password}, **options)


def test_nothing_but_health_and_login_answers_without_the_right_token(rig):
    closed = [call for call in operations(rig) if call not in OPEN] + [("GET", "/openapi.json")]
    assert len(closed) > 30
    for client in (rig.client(), rig.client(TOKEN[:-1]), rig.client(cookies={COOKIE: TOKEN})):
        assert set(statuses(client, closed).values()) == {401}
    assert rig.client().get("/api/sites", params={"token": TOKEN}).status_code == 401
    assert rig.client().get("/health").json() == {"status": "ok"}
    assert rig.owner.get("/docs").status_code == rig.owner.get("/redoc").status_code == 404


def test_another_accounts_site_answers_as_if_it_did_not_exist(rig):
    rig.add_site("next-door")
    rig.record(an_alert("next-door"))
    carer = rig.account("carer")
    for method, path in operations(rig, "next-door"):
        if "next-door" in path:
            body = {"sensor": "hall", "state": "ON"}
            theirs = carer.request(method, path, json=body)
            nobodys = carer.request(method, path.replace("next-door", "nowhere"), json=body)
            assert theirs.status_code in (403, 404), path
            assert (theirs.status_code, theirs.text) == (nobodys.status_code, nobodys.text)
    assert carer.get("/api/sites/next-door/alerts").status_code == 404
    assert [site["id"] for site in carer.get("/api/sites").json()["items"]] == ["home"]
    assert "next-door" not in carer.get("/metrics").text
    assert rig.controls() == []


def test_a_replay_twin_goes_with_its_site_but_a_live_site_is_nobodys_twin(rig):
    rig.add_site("other")
    rig.add_site("home-replay", live=False)
    rig.add_site("other-replay", live=True)
    carer = rig.account("carer", allowed=["home", "other"])
    assert carer.get("/api/sites/home-replay").status_code == 200
    assert carer.get("/api/sites/other-replay").status_code == 404


def test_a_site_made_anew_is_not_open_to_those_who_had_the_old_one(rig):
    carer = rig.account("carer")
    assert rig.owner.delete("/api/sites/home").status_code == 204
    rig.add_site("home")
    assert carer.get("/api/sites/home").status_code == 404


def test_a_viewer_changes_nothing_and_a_device_only_posts_readings(rig):
    calls = [call for call in operations(rig) if call not in OPEN]
    changes = [(m, path) for m, path in calls if m != "GET" and not path.endswith(("session", "readings"))]
    viewer = rig.account("viewer", "viewer")
    assert set(statuses(viewer, changes).values()) == {403}
    assert viewer.get("/api/sites/home/alerts").status_code == 200
    others = [call for call in calls if not call[1].endswith("readings")]
    assert set(statuses(rig.account("hub", "device"), others).values()) == {403}


def test_a_carer_cannot_manage_accounts_or_sites(rig):
    calls = [call for call in operations(rig) if re.match("/api/(accounts|audit)", call[1])]
    calls += [("POST", "/api/sites"), ("DELETE", "/api/sites/home")]
    assert set(statuses(rig.account("carer"), calls).values()) == {403}


def test_no_answer_holds_a_floorplans_secrets(rig):
    plan = "{site: flat, sensors: [hall], sources: [{broker: 'mqtt://me:s3cret@127.0.0.1', preset: zigbee2mqtt}]}"
    added = rig.owner.post("/api/sites", json={"floorplan": plan})
    assert added.status_code == 201, added.text
    reads = [path for method, path in operations(rig, "flat") if method == "GET" and not path.endswith("stream")]
    before = [rig.owner.get(path).text for path in reads]
    with rig.store.writing() as connection:
        sites.install_model(connection, "flat", blank_model())
    assert "s3cret" not in "".join([added.text, *before, *(rig.owner.get(path).text for path in reads)])


def test_a_session_needs_its_csrf_token_to_change_anything_and_ends_at_sign_out(rig):
    browser, opened = sign_in(rig)
    assert re.search("HttpOnly.*SameSite=strict", opened.headers["Set-Cookie"])
    assert browser.get("/api/sites").status_code == 200
    someone_elses = sign_in(rig)[1].json()["csrf_token"]
    for headers in ({}, {"X-CSRF-Token": someone_elses}):
        assert browser.post("/api/sites/home/drill", headers=headers).status_code == 403
    assert rig.controls() == []

    browser.headers["X-CSRF-Token"] = opened.json()["csrf_token"]
    assert browser.post("/api/sites/home/drill").status_code == 202
    cookie = browser.cookies[COOKIE]
    assert browser.delete("/api/session").status_code == 204
    assert rig.client(cookies={COOKIE: cookie}).get("/api/sites").status_code == 401


def test_another_site_cannot_sign_a_browser_in(rig):
    assert sign_in(rig, headers={"Sec-Fetch-Site": "cross-site"})[1].status_code == 403
    as_a_form = {"content": f'{{"password": "{TOKEN}"}}', "headers": {"Content-Type": "text/plain"}}
    assert rig.client().post("/api/session", **as_a_form).status_code == 422


def test_wrong_passwords_are_limited_and_recorded_but_lock_out_no_token(rig):
    token = rig.account("carer", password_hash=HASHED).headers["Authorization"].split()[1]
    assert sign_in(rig, " Carer ", PASSWORD)[1].json()["name"] == "carer"
    assert [sign_in(rig, "carer", "a wrong guess")[1].status_code for _ in range(5)] == [401] * 5
    refused = sign_in(rig, "carer", PASSWORD)[1]
    assert (refused.status_code, "Retry-After" in refused.headers) == (429, True)
    assert sign_in(rig, "carer", token)[1].status_code == 200
    log = rig.owner.get("/api/audit", params={"account": "carer"}).json()["items"]
    assert [entry["action"] for entry in log].count("wrong password") == 5


def test_a_device_cannot_sign_in(rig):
    token = rig.account("hub", "device").headers["Authorization"].split()[1]
    assert sign_in(rig, "", token)[1].status_code == 401


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [("PATCH", "", {"password": "another long one"}), ("POST", "/token", None), ("DELETE", "", None)],
)
def test_a_new_password_or_token_or_a_removal_signs_the_account_out(rig, method, path, body):
    token = rig.account("carer").headers["Authorization"].split()[1]
    browser, _ = sign_in(rig, "", token)
    assert browser.get("/api/sites").status_code == 200
    assert rig.owner.request(method, f"/api/accounts/carer{path}", json=body).is_success
    assert browser.get("/api/sites").status_code == 401


def test_a_session_outlives_a_restart_but_not_its_term_or_the_owners_token(rig):
    cookies = {COOKIE: sign_in(rig)[0].cookies[COOKIE]}
    with running_gateway(rig.store) as same, running_gateway(rig.store, token="a-token-that-replaced-it") as other:
        assert same.client(cookies=cookies).get("/api/sites").status_code == 200
        assert other.client(cookies=cookies).get("/api/sites").status_code == 401
    with rig.store.writing() as connection:
        connection.execute(accounts.sessions.update().values(expires=1))
    assert rig.client(cookies=cookies).get("/api/sites").status_code == 401


def test_every_answer_forbids_inline_script_and_framing(rig):
    for path in ("/", "/static/js/main.js", "/api/sites", "/nothing"):
        policy = rig.client().get(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert rig.owner.get("/api/sites").headers["Cache-Control"] == "no-store"


def test_an_oversized_or_malformed_body_is_refused_without_being_repeated(rig):
    assert sign_in(rig, password="x" * 100_000)[1].status_code == 413
    refused = sign_in(rig, password="secret" * 50)[1]
    assert (refused.status_code, "secretsecret" in refused.text) == (422, False)
    for content in (b"[" * 10_000, b'{"password": "\\ud800"}', b'{"\\ud800": 1}', b"\xff"):
        answer = rig.client().post("/api/session", content=content, headers={"Content-Type": "application/json"})
        assert answer.status_code in (400, 422)
