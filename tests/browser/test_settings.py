"""Changing a home from the page, against a real gateway."""

import pytest
from playwright.sync_api import expect

from services.store import outbox, sites
from tests.browser.chromium import PHONE, assert_accessible, headline, sign_in
from tests.services.gateway.rig import TOKEN, an_alert

pytestmark = pytest.mark.browser

TABS = "", "alerts", "days", "sensors", "settings", "settings/log"
SECRET = "ntfy://127.0.0.1:1/s3cret"
CONTACTS = [
    {"name": "Ann", "url": SECRET, "kinds": ["overstay"]},
    {"webhook": "http://127.0.0.1:1/", "after_minutes": 7},
]


def stored(rig):
    with rig.store.reading() as connection:
        return sites.get(connection, "home")


def open_section(page, rig, section, token=TOKEN):
    sign_in(page, f"{rig.gateway.url}/#/sites/home/{section}", token)


def press(page, within, name):
    with page.expect_response(lambda it: it.request.method == "PATCH") as answer:
        within.get_by_role("button", name=name, exact=True).click()
    assert answer.value.ok, answer.value.text()
    expect(page.locator("button[aria-disabled]")).to_have_count(0)


def test_contacts_get_hours_and_change_places_and_keep_their_secrets(page, rig):
    rig.owner.patch("/api/sites/home/settings", json={"notify": {"contacts": CONTACTS}}).raise_for_status()
    open_section(page, rig, "settings/people")
    ann = page.locator("details[data-key=Ann]")
    ann.locator("summary").click()
    ann.get_by_role("button", name="Add days and hours").click()
    ann.get_by_label("Wed").uncheck()
    ann.get_by_label("From").fill("22:00")
    ann.get_by_label("Until").fill("06:30")
    assert_accessible(page, "people")
    assert "s3cret" not in page.content()
    press(page, ann, "Save")
    expect(ann.locator("summary")).to_contain_text("On duty Mon, Tue, Thu, Fri 22:00 to 06:30")
    page.get_by_text("contact 2").click()
    press(page, page, "Tell them earlier")
    other, ann = stored(rig).floorplan.notify.contacts
    assert (other.name, other.after_minutes, ann.after_minutes) == ("contact 2", 0, 7)
    assert (ann.url, ann.kinds, str(ann.on_duty[0].until)) == (SECRET, ("overstay",), "06:30:00")


def test_a_carer_sets_limits_but_only_reads_who_is_told(page, rig):
    given = {
        "notify": {"contacts": CONTACTS},
        "limits": {"max_door_open_minutes": 7},
        "sensors": {"hall": {"room": "hall"}},
    }
    rig.owner.patch("/api/sites/home/settings", json=given).raise_for_status()
    open_section(page, rig, "settings/limits", rig.account("carer").headers["Authorization"].split()[1])
    page.get_by_label("False alerts").select_option("2")
    page.get_by_label("No movement by day").select_option(label="1 h 30 min")
    page.get_by_label("One stay in the hall").select_option(label="45 min")
    page.get_by_label("A room colder").select_option(label="14 °C")
    page.get_by_label("Out of the home").select_option(label="4 h")
    page.get_by_label("Ask").select_option("1")
    page.get_by_label("From").fill("22:30")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("both")
    page.get_by_label("Until").fill("06:00")
    assert_accessible(page, "limits")
    press(page, page, "Save")
    settings = rig.owner.get("/api/sites/home/settings").json()
    assert settings["limits"] == {
        "max_still_minutes": 90,
        "max_door_open_minutes": 7,
        "min_celsius": 14,
        "max_out_minutes": 240,
        "curfew": {"from": "22:30", "until": "06:00"},
    }
    assert settings["rooms"]["hall"] == {"kind": "hall", "max_stay_minutes": 45}
    assert settings["check_in"]["per_day"] == 1
    assert stored(rig).alerts_per_week == 2
    page.goto(f"{rig.gateway.url}/#/sites/home/settings/people")
    expect(page.get_by_text("Only an admin can change this.")).to_be_visible()
    assert page.locator("main form").count() == 0


def test_a_sensor_is_moved_and_replaced_by_name_where_there_is_no_broker_to_search(page, rig):
    open_section(page, rig, "settings/rooms")
    hall = page.locator("details[data-key=hall]")
    hall.locator("summary").first.click()
    hall.get_by_label("Room").fill("landing")
    hall.get_by_label("It is").select_option(label="Presence sensor")
    assert_accessible(page, "rooms")
    press(page, hall, "Save")
    page.get_by_label("Landing").select_option("hall")
    press(page, page, "Save rooms")
    hall.locator("summary").first.click()
    hall.get_by_text("Replace it").click()
    hall.get_by_label("The new one’s name").fill("pir 2")
    press(page, hall, "Replace")
    plan = stored(rig).floorplan
    assert (plan.sensors["pir 2"].room, plan.sensors["pir 2"].formerly) == ("landing", ("hall",))
    assert plan.sensors["pir 2"].kind == "presence"
    assert ("hall" in plan.sensors, plan.rooms["landing"].kind) == (False, "hall")


def test_a_relative_joins_once_sees_only_the_ticked_home_and_sets_up_their_phone(page, browser, rig):
    rig.add_site("next-door")
    open_section(page, rig, "settings/invite")
    page.get_by_label("Their name").fill("Aunt May")
    page.get_by_text("I run my own ntfy server").click()
    page.get_by_label("Its address").fill("http://127.0.0.1:1")
    assert_accessible(page, "invite")
    page.get_by_role("button", name="Invite").click()
    expect(page.get_by_role("img", name="QR code of the invitation")).to_be_visible()
    assert_accessible(page, "invitation")
    link = page.locator(".secret").inner_text()
    [contact] = stored(rig).floorplan.notify.contacts
    with browser.new_context(viewport=PHONE) as context:
        hers = context.new_page()
        hers.goto(link)
        hers.get_by_label("Choose a password").fill("a good long password")
        assert_accessible(hers, "join")
        hers.get_by_role("button", name="Join").click()
        expect(hers.get_by_role("link", name="tap here")).to_have_attribute("href", f"{contact.url}?secure=false")
        assert_accessible(hers, "joined")
        hers.get_by_role("link", name="See the home").click()
        expect(headline(hers)).to_have_text("All is well")
        assert hers.url.endswith("#/sites/home")
        hers.get_by_role("button", name="Sign out").click()
        sign_in(hers, rig.gateway.url, "a good long password", "Aunt May")
    page.goto(link)
    page.get_by_label("Choose a password").fill("somebody else’s password")
    page.get_by_role("button", name="Join").click()
    expect(page.get_by_role("alert")).to_contain_text("has been used")


def test_a_notifications_link_opens_its_alert_with_a_number_to_ring_and_takes_notes(page, rig):
    rig.owner.patch("/api/sites/home/settings", json={"notify": {"phone": "020 7946 0000"}}).raise_for_status()
    rig.record(an_alert())
    with rig.store.writing() as connection:
        outbox.add(
            connection, "home", "a1", "escalation", "Neighbour", "{}", rig.gateway.deployment.now(stored(rig)), 600
        )
    open_section(page, rig, "alerts/a1")
    expect(page.get_by_role("link", name="Ring 020")).to_have_attribute("href", "tel:02079460000")
    expect(page.get_by_text("so nobody else is rung")).to_be_visible()
    page.get_by_label("What happened").fill("Rang her.\n<b>She was reading.</b>")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator(".note")).to_contain_text("<b>She was reading.</b>owner")
    assert_accessible(page, "alert")
    page.get_by_role("button", name="Tell the others now").click()
    expect(page.locator(".list .line")).to_have_text("NeighbourSending")
    page.get_by_role("link", name="All alerts").click()
    expect(page.get_by_label("Status")).to_be_visible()
    expect(page.locator(".note")).to_contain_text("Rang her.")


@pytest.mark.parametrize("path", ["manage", "sites", *(f"sites/home/{tab}" for tab in TABS)])
def test_the_other_screens_are_accessible_and_in_a_carers_words(page, rig, path):
    rig.alive("miner")
    rig.record(an_alert())
    open_section(page, rig, "")
    page.goto(f"{rig.gateway.url}/#/{path}")
    expect(page.locator("main .card, main .sites a").first).to_be_visible()
    assert_accessible(page, path.replace("/", "-"))
    assert not {"miner", "backtest", "ingest", "agent"} & set(
        page.locator("body").inner_text().lower().replace(":", " ").split()
    )


@pytest.mark.parametrize(
    ("alert", "said"),
    [
        ({}, "It will take more"),
        ({"evidence": {"limit": "set"}}, "it will ring again"),
        ({"kind": "smoke"}, "always ring"),
    ],
)
def test_that_was_normal_promises_quiet_only_for_a_learned_limit(page, rig, alert, said):
    rig.record(an_alert(**alert))
    open_section(page, rig, "")
    page.locator("#answer").get_by_role("button", name="That was normal").click()
    expect(page.locator("#toast")).to_contain_text(said)
