"""Staff with many homes: groups, taking and closing alerts, the report, and the records kept of all that."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from hallwatch.units import DAY
from services.store import accounts, erasure, outbox, revisions, schema, sites
from services.store.export import INTERNAL
from tests.services.gateway.rig import NOON, an_alert

ALERT = "/api/sites/home/alerts/a1"
WARDEN = {"name": "Warden", "webhook": "http://127.0.0.1:1/s3cret"}


def group(rig, name="elm", **keys):
    rig.owner.patch(f"/api/groups/{name}", json=keys).raise_for_status()


def visible(client):
    return sorted(site["id"] for site in client.get("/api/sites").json()["items"])


def jobs(client):
    return [(it["alert"]["id"], it["holder"], it["outcome"]) for it in client.get("/api/triage").json()["items"]]


def log(rig, **filters):
    return [(it["account"], it["action"]) for it in rig.owner.get("/api/audit", params=filters).json()["items"]]


def test_a_groups_staff_reach_its_sites_for_as_long_as_both_are_in_it(rig):
    rig.add_site("second")
    rig.add_site("elsewhere")
    ann = rig.account("ann", allowed=())
    group(rig, sites=["home"], accounts=["ann"])
    group(rig, sites=["home", "second"])
    assert visible(ann) == ["home", "second"]
    with rig.store.reading() as connection:
        assert accounts.broker_logins(connection)[0].sites == ("home", "second")
    assert rig.owner.get("/api/accounts").json()[0]["sites"] == []
    assert ann.patch("/api/groups/elm", json={"sites": ["elsewhere"]}).status_code == 403
    assert rig.owner.patch("/api/groups/elm", json={"sites": ["nowhere"]}).status_code == 422
    group(rig, sites=["second"])
    assert visible(ann) == ["second"]
    assert rig.owner.delete("/api/groups/elm").status_code == 204
    assert visible(ann) == []


def test_a_groups_contacts_are_never_shown_or_copied_into_a_site(rig):
    group(rig, sites=["home"], contacts=[WARDEN])
    assert rig.owner.get("/api/sites/home").json()["notifies"]
    assert rig.owner.get("/api/groups").json() == [
        {"name": "elm", "sites": ["home"], "accounts": [], "contacts": ["Warden"]}
    ]
    assert "notify" not in rig.owner.patch("/api/sites/home/settings", json={"pets": True}).json()
    group(rig, sites=[])
    assert not rig.owner.get("/api/sites/home").json()["notifies"]
    assert "group 'elm'" in rig.owner.patch("/api/groups/elm", json={"contacts": ["nosuch://x"]}).json()["detail"]


def test_of_several_who_take_an_alert_at_once_one_has_it(rig):
    rig.record(an_alert())
    staff = {name: rig.account(name) for name in ("ann", "bob", "cy", "di")}
    with ThreadPoolExecutor() as pool:
        answers = dict(
            zip(staff, pool.map(lambda it: it.post(f"{ALERT}/take").status_code, staff.values()), strict=True)
        )
    assert sorted(answers.values()) == [202, 409, 409, 409]
    holder = min(answers, key=answers.get)
    assert jobs(rig.owner) == [("a1", holder, None)]
    assert [(control.action, control.by) for _, control in rig.controls()] == [("acknowledge", holder)]


@pytest.mark.parametrize(
    ("outcome", "actions"), [("helped", ["confirm", "resolve"]), ("all_right", ["resolve"]), ("normal", ["normal"])]
)
def test_an_alert_is_closed_by_whoever_has_it_even_once_it_has_ended(rig, outcome, actions):
    ann, bob = rig.account("ann"), rig.account("bob")
    rig.record(an_alert())
    ann.post(f"{ALERT}/take")
    rig.record(an_alert(status="resolved", revision=1))
    closing = {"outcome": outcome, "note": "Helped her up."}
    assert bob.post(f"{ALERT}/close", json=closing).json() == {"detail": "ann has taken this alert"}
    bob.post(f"{ALERT}/take", json={"over": True})
    assert jobs(ann) == [("a1", "bob", None)]
    assert bob.post(f"{ALERT}/close", json=closing).status_code == 202
    assert jobs(ann) == []
    assert [control.action for _, control in rig.controls()][2:] == actions
    assert [(it["account"], it["text"]) for it in ann.get("/api/sites/home/notes?alert=a1").json()] == [
        ("bob", "Helped her up.")
    ]


def test_the_list_and_the_report_cover_the_callers_sites_and_count_an_answer_from_a_phone(rig):
    rig.add_site("second")
    group(rig, sites=["second"])

    def answered(site, name, *minutes):
        changes = enumerate((NOON + timedelta(minutes=it) for it in minutes), 1)
        more = {"status": "acknowledged", "evidence": {"by": "Warden"}}
        return [an_alert(site, name), *(an_alert(site, name, revision=n, updated=at, **more) for n, at in changes)]

    rig.record(*answered("home", "a1", 2, 50), *answered("home", "a2", 10), *answered("second", "a3", 3))
    rig.record(an_alert(id="flat", category="system", kind="battery_low"), an_alert(id="missed"))
    rig.record(an_alert(id="old", time=NOON - timedelta(days=40), status="resolved"))
    ann = rig.account("ann")
    assert [name for name, *_ in jobs(ann)] == ["missed", "a1", "a2", "flat"]
    ann.post(f"{ALERT}/close", json={"outcome": "emergency"})
    period = {"until": (NOON + timedelta(days=1)).isoformat()}
    home = {"alerts": 3, "answered": 2, "median_seconds": 360, "longest_seconds": 600, "outcomes": {"emergency": 1}}
    assert ann.get("/api/report", params=period).json() == {"total": home, "sites": {"home": home}}
    assert rig.owner.get("/api/report", params=period).json()["total"]["median_seconds"] == 180
    assert list(rig.owner.get("/api/report", params={**period, "group": "elm"}).json()["sites"]) == ["second"]


def test_viewing_is_audited_once_a_quarter_of_an_hour_and_every_export_is(rig):
    ann = rig.account("ann")
    for minutes in (0, 1, 1, 14):
        rig.let_pass(minutes * 60)
        ann.get("/api/sites/home/alerts").raise_for_status()
    assert ann.get("/api/sites/home/export").status_code == 403
    for _ in range(2):
        rig.owner.get("/api/sites/home/export").raise_for_status()
    assert log(rig, site="home", account="ann") == [("ann", "view")] * 2
    assert log(rig, site="home").count(("owner", "export")) == 2


def test_the_audit_log_is_kept_as_long_as_the_rest(rig):
    rig.account("ann").get("/api/sites/home")
    rig.let_pass(300 * DAY)
    rig.account("bob", allowed=()).get("/api/sites")
    erasure.prune(rig.store, "home", now=rig.store.clock.wall() + 101 * DAY, days=400)
    assert log(rig) == [("bob", "view list"), ("owner", "add account")]


def test_export_and_erasure_reach_every_table(rig):
    """A new table with a site's rows fails this until it is filled here too."""
    name, path = "rosemary", "/api/sites/rosemary"
    rig.add_site(name, name="Rosemary", sources=[{"broker": "link", "preset": "zigbee2mqtt"}])
    rig.record(an_alert(name))
    ann = rig.account("ann", allowed=[name, "home"])
    group(rig, sites=[name, "home"], accounts=["ann"])
    ann.post(f"{path}/alerts/a1/close", json={"outcome": "helped", "note": "Rosemary had slipped."}).raise_for_status()
    password = rig.owner.post(f"{path}/link", json={"address": "a:1"}).text.split("remote_password ")[1][:64]
    tables = revisions.every_table().tables
    theirs = {title: table for title, table in tables.items() if "site" in table.c}
    blanks = {str: "{}", int: 1, float: 1.0, bool: False}
    with rig.store.writing() as connection:
        outbox.add(connection, name, "a1", "alert", "Warden", "{}", 1.0, 0)
        for table in theirs.values():
            if not connection.execute(select(table).where(table.c.site == name)).first():
                row = {
                    it.name: blanks[it.type.python_type] for it in table.c if not it.nullable and it.name != "number"
                }
                connection.execute(table.insert().values(row | {"site": name}))

    with zipfile.ZipFile(io.BytesIO(rig.owner.get(f"{path}/export").content)) as archive:
        files = {file.partition(".")[0]: archive.read(file).decode() for file in archive.namelist()}
    assert [title for title in (*theirs.keys() - INTERNAL, "audit", "events", "history") if not files[title]] == []
    assert "had slipped" in files["notes"] and "helped" in files["handling"] and password not in str(files)

    assert rig.owner.delete(path).status_code == 204
    with rig.store.reading() as connection:
        left = {title: str(connection.execute(select(table)).all()).lower() for title, table in tables.items()}
        assert sites.find(connection, "home") and connection.execute(select(schema.models)).all()
    assert [title for title, rows in left.items() if name in rows or password in rows] == []
