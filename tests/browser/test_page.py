"""The page against a real gateway, with the test playing the other services."""

import pytest
from playwright.sync_api import expect

from hallwatch.floorplan.schema import Floorplan
from hallwatch.simulation.examples import example_floorplan
from hallwatch.training import train
from services.runtime.health import SILENT_SECONDS
from services.store import credentials
from tests.browser.chromium import headline, open_tab, sign_in
from tests.mesh import until
from tests.services.gateway.rig import TOKEN, an_alert, blank_model

pytestmark = pytest.mark.browser

TABS = "Today", "Alerts", "Days", "Sensors", "Settings"
ROUTES = {"route": [{"sensor": "hall", "seconds": 7200}], "nearest": [{"sensor": "hall", "seconds": 4}]}

# The lowest contrast, by WCAG's formula, of any text against the first opaque background behind it.
WORST_CONTRAST = """() => {
  const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
  const light = (colour) => parts(colour).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, at) => sum + v * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return parts(colour)[3] === 0 ? behind(node.parentElement) : colour;
  };
  const worded = [...document.querySelectorAll("body *:not(svg *, noscript)")]
    .filter((node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim()));
  const ratios = worded.map((node) => light(getComputedStyle(node).color) / light(behind(node)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}"""


def test_a_wrong_password_is_said_and_signing_out_hides_the_home(page, rig):
    rig.account("carer", password_hash=credentials.hash_password("a good long password"))
    page.goto(rig.gateway.url)
    page.get_by_label("Name").fill("carer")
    page.get_by_label("Password or token").fill("a wrong one")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("don't match")
    sign_in(page, rig.gateway.url, "a good long password", "carer")
    expect(headline(page)).to_have_text("All is well")
    assert page.evaluate("document.cookie") == ""
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_answer_stops_being_all_is_well_when_ingest_or_the_gateway_goes_silent(page, rig):
    sign_in(page, rig.gateway.url, TOKEN)
    expect(headline(page)).to_have_text("All is well")
    rig.let_pass(SILENT_SECONDS)
    expect(headline(page)).to_have_text("Hallwatch is not watching")
    expect(page.locator("#answer")).to_contain_text("ingest")
    rig.report()
    expect(headline(page)).to_have_text("All is well")
    rig.stop.set()
    expect(headline(page)).to_have_text("Can’t reach Hallwatch")
    assert "well" not in page.title()
    expect(page.get_by_text("All 3 heard")).to_be_hidden()


def test_an_alert_is_acknowledged_by_keyboard_and_the_focus_survives_updates(page, rig):
    sign_in(page, rig.gateway.url, TOKEN)
    rig.record(an_alert(evidence=ROUTES))
    expect(headline(page)).to_have_text("Something may be wrong")
    expect(page.locator(".routes")).to_have_text("This timehall2 hNearest normalhall4 s")
    expect(page.locator("#answer")).to_contain_text("Raised Mon, 6 Jan 2025, 12:00")  # Not New York time.
    for _ in range(15):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "Acknowledge":
            break
    rig.record(an_alert(reason="In the hall for 3 h.", revision=1))
    expect(page.locator("#answer")).to_contain_text("3 h")
    page.keyboard.press("Enter")
    ((_, feedback),) = until(rig.controls)
    assert (feedback.alert, feedback.action) == ("a1", "acknowledge")


def test_names_and_reasons_stay_text_on_every_tab(page, rig):
    markup = '<img src=x onerror="document.title=1">'
    rig.add_site("odd", model=blank_model((markup, "__proto__")), name=markup)
    rig.situate("odd", sensor=markup, room=markup, faulty={markup: "stuck"})
    legs = [{"sensor": markup, "seconds": 1}]
    rig.record(an_alert("odd", reason=markup, evidence={"route": legs, "nearest": legs, "by": markup}))
    sign_in(page, rig.gateway.url, TOKEN)
    expect(page.locator("ul.list strong")).to_have_text([markup])
    page.locator(".sites").get_by_role("link", name=markup).click()
    expect(page.locator(".sensor")).to_have_count(2)
    for tab in TABS:
        open_tab(page, tab)
        expect(page.get_by_role("heading", level=1)).to_have_text(markup)
        if tab == "Sensors":
            page.locator("summary", has_text=markup).click()
            expect(page.get_by_text("It has no patterns yet.")).to_be_visible()
        assert page.locator("main img").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_tab_fits_a_small_phone_and_can_be_read(page, rig, scheme):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": 320, "height": 640})
    rig.record(an_alert(evidence=ROUTES), an_alert(id="b", category="system", reason="x" * 120))
    sign_in(page, rig.gateway.url, TOKEN)
    for tab, sign in zip(TABS, (".sensor", "article", ".day", "summary", "form"), strict=True):
        open_tab(page, tab)
        expect(page.locator(sign).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320, tab
        assert page.evaluate(WORST_CONTRAST) >= 4.5, tab


@pytest.mark.parametrize("example", ["flat", "office"])
@pytest.mark.parametrize("positioned", [True, False])
def test_each_sensor_is_drawn_inside_its_own_room_and_apart_from_the_rest(page, rig, example, positioned):
    plan = example_floorplan(example)
    unplaced = {name: sensor.model_copy(update={"position": None}) for name, sensor in plan.sensors.items()}
    rig.add_site("drawn", model=train([], plan if positioned else Floorplan(**{**dict(plan), "sensors": unplaced})))
    sign_in(page, f"{rig.gateway.url}/#/sites/drawn", TOKEN)
    expect(page.locator(".sensor")).to_have_count(len(plan.sensors))
    rooms = page.locator(".room").evaluate_all("all => all.map(it => [it.dataset.room, it.getBoundingClientRect()])")
    dots = page.locator(".dot").evaluate_all("all => all.map(it => it.getBoundingClientRect())")
    centres = [complex(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2) for dot in dots]
    for sensor, at in zip(plan.sensors.values(), centres, strict=True):
        around = [
            name for name, it in rooms if it["left"] < at.real < it["right"] and it["top"] < at.imag < it["bottom"]
        ]
        assert around == [sensor.room]
        assert sorted(abs(at - other) for other in centres)[1] > dots[0]["width"]


def test_several_sites_open_on_the_triage_list_and_a_viewer_gets_no_buttons(page, rig):
    for site in ("upstairs", "next-door"):
        rig.add_site(site)
    token = rig.account("viewer", "viewer", ["home", "upstairs"]).headers["Authorization"].split()[1]
    sign_in(page, rig.gateway.url, token)
    expect(page.locator(".sites strong")).to_have_text(["home", "upstairs"])
    rig.record(an_alert("upstairs"))
    expect(page.locator(".sites strong")).to_have_text(["upstairs", "home"])
    page.locator(".sites").get_by_role("link", name="upstairs").click()
    expect(headline(page)).to_have_text("Something may be wrong")
    assert page.locator("main button").count() == 0
    page.goto(f"{rig.gateway.url}/#/sites/next-door")
    expect(headline(page)).to_have_text("There is no such home")


def test_an_admin_adds_a_site_and_an_account_and_finds_both_in_the_audit_log(page, rig):
    sign_in(page, f"{rig.gateway.url}/#/manage", TOKEN)
    page.get_by_text("Or paste a floorplan").click()
    page.get_by_label("Its floorplan").fill("site: flat-7\nsensors: {hall: {kind: radar}}")
    page.get_by_role("button", name="Add site").click()
    expect(page.get_by_text("line 2")).to_be_visible()
    page.get_by_label("Its floorplan").fill("site: flat-7\nsensors: [hall]")
    page.get_by_role("button", name="Add site").click()
    expect(page.locator("#answer")).to_contain_text("not finished setting this home up")

    page.get_by_role("link", name="Manage").click()
    page.get_by_label("Name").fill("night-nurse")
    page.get_by_label("Sites").fill("flat-7")
    page.get_by_role("button", name="Add account").click()
    actions = ["Set sites", "Add account", "View", "Add site", "Sign in"]
    expect(page.locator("tbody td:nth-child(3)")).to_have_text(actions)
    nurse = rig.client(page.locator(".secret").inner_text())
    assert [site["id"] for site in nurse.get("/api/sites").json()["items"]] == ["flat-7"]

    page.goto(f"{rig.gateway.url}/#/sites/flat-7/settings")
    page.get_by_label("to confirm").fill("flat-7")
    page.get_by_role("button", name="Remove").click()
    expect(page.locator(".sites strong")).to_have_text(["home"])
