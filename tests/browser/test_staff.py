"""Staff with many homes, on the page."""

import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import assert_accessible, sign_in
from tests.services.gateway.rig import TOKEN, an_alert
from tests.services.gateway.test_single_sign_on import ANN, identity_provider

pytestmark = pytest.mark.browser


def test_an_alert_is_taken_and_closed_and_a_note_outlives_a_new_alert(page, rig):
    rig.add_site("flat-8", name="Flat 8")
    lately = datetime.now(UTC) - timedelta(minutes=4)
    rig.record(an_alert(time=lately), an_alert("flat-8", time=lately, severity="medium"))
    rig.account("bob", allowed=["flat-8"]).post("/api/sites/flat-8/alerts/a1/take")
    sign_in(page, f"{rig.gateway.url}/#/sites", TOKEN)
    expect(page.get_by_text("With bob")).to_be_visible()
    page.get_by_role("button", name="Take", exact=True).click()
    page.get_by_text("Close it").click()
    page.get_by_label("Outcome").select_option("helped")
    page.get_by_label("Note").fill("Helped her up.")
    rig.record(an_alert(time=lately, status="acknowledged", revision=1))
    rig.record(an_alert("flat-8", "a2", time=lately, severity="critical", reason="The SOS button was pressed."))
    expect(page.get_by_text("Not taken")).to_be_visible()
    assert_accessible(page, "triage")
    page.get_by_role("button", name="Close alert").click()
    expect(page.get_by_text("Closed", exact=True)).to_be_visible()
    assert rig.owner.get("/api/sites/home/notes?alert=a1").json()[0]["text"] == "Helped her up."
    page.get_by_role("link", name="Alerts and response times").click()
    expect(page.get_by_role("row", name="All 3 2")).to_contain_text("Needed help: 1")
    assert_accessible(page, "responses")


def test_an_admin_makes_a_group_gets_a_link_and_exports_a_home(page, rig):
    rig.add_site("flat-8", sources=[{"broker": "link", "preset": "zigbee2mqtt"}])
    ann = rig.account("ann", allowed=())
    sign_in(page, f"{rig.gateway.url}/#/manage", TOKEN)
    page.get_by_text("Add a group").click()
    page.get_by_label("Group", exact=True).fill("Elm Court")
    page.get_by_label("Its homes").fill("home, flat-8")
    page.get_by_label("Its staff").fill("ann")
    page.get_by_role("button", name="Add group").click()
    page.get_by_text("2 homes, 1 account, 0 contacts").click()
    assert ann.get("/api/sites").json()["total"] == 2
    assert_accessible(page, "groups")

    page.goto(f"{rig.gateway.url}/#/sites/flat-8/settings")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export everything").click()
    assert b"elm-court" in zipfile.ZipFile(download.value.path()).read("group_sites.jsonl")
    page.get_by_role("link", name="Link from the home").click()
    page.get_by_role("button", name="Show its configuration").click()
    expect(page.locator("textarea")).to_contain_text("remote_username link@flat-8")
    assert_accessible(page, "link")


def test_staff_sign_in_with_their_work_account_and_a_stranger_is_told_why_not(browser, rig):
    with identity_provider(rig) as provider, browser.new_context() as context:
        page = context.new_page()
        page.goto(rig.gateway.url)

        def sign_in_as(**claims):
            page.get_by_role("link", name="Use your work account").click()
            provider.claims = claims
            page.get_by_role("link", name="Agree").click()

        sign_in_as(sub="u2")
        expect(page.get_by_text("has no access to Hallwatch")).to_be_visible()
        assert_accessible(page, "sign-on")
        sign_in_as(sub="u1", **ANN)
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
