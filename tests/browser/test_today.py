"""The questions of an ordinary day, asked on a phone, of a home whose history was imported."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

from hallwatch.days import Day
from hallwatch.floorplan.schema import Floorplan
from hallwatch.logs.reading import read_log
from hallwatch.training import train
from services.store import journal
from tests.browser.chromium import assert_accessible, open_tab, sign_in
from tests.mesh import simulated_home, until
from tests.services.gateway.rig import TOKEN, blank_model

TIME = r"\d\d:\d\d"


def ask_the_days_questions(page, rig, model, events, day, screen):
    now = Day(day, model.floorplan.zone).instant(19 * 60)
    rig.add_site("mum", model=model, name="Mum")
    with rig.store.writing() as connection:
        journal.add_history(connection, "mum", [event for event in events if event.time <= now])
    page.on("request", lambda it: it.url.endswith("/sites/mum") and rig.report("mum", clock=now))
    rig.report("mum", clock=now)
    page.set_viewport_size({"width": 390, "height": 844})
    sign_in(page, f"{rig.gateway.url}/#/sites/mum", TOKEN)
    expect(page.locator("#day h2")).to_have_text("Today")
    for topic, words in {
        "up": f"Up at {TIME}Usually about {TIME}",
        "night": r"trips? to the toilet last night\. In bed for \d+ h.*Usually (no|\d+) trip",
        "kitchen": r"Kitchen (once|twice|\d+ times), fridge.*Usually kitchen .* by now",
        "visits": f"(a visit (from|since) {TIME}|No visit was seen).*Usually",
        "out": f"(Out (from|since) {TIME}|No outing was seen).*Usually",
    }.items():
        expect(page.locator(f"[data-topic={topic}]")).to_have_text(re.compile(words))
    assert page.locator("[data-topic=night]").bounding_box()["y"] < 600 < page.locator(".plan").bounding_box()["y"]
    assert_accessible(page, f"{screen}-today")

    page.get_by_role("link", name="The day before").click()
    expect(page.locator("[data-topic=bed]")).to_have_text(re.compile(f"To bed at {TIME}Usually"))
    open_tab(page, "Days")
    page.locator(".day summary").nth(1).click()
    expect(page.locator(".day[open] .entries li").first).to_contain_text("In bed")
    expect(page.locator(".trend .dates").first).to_have_text(re.compile(r"(\d+ \w+){3}"))
    expect(page.locator(".trend .scale").nth(1)).to_have_text(re.compile(r"\d+ h\d+ h0"))
    assert_accessible(page, f"{screen}-days")

    page.get_by_role("button", name="Open the report").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Daily life")
    expect(page.get_by_role("rowheader", name="Trips to the toilet at night")).to_be_visible()
    assert_accessible(page, f"{screen}-report")


@pytest.mark.browser
def test_a_simulated_homes_day_is_answered_on_a_phone(page, rig):
    home = simulated_home()
    ask_the_days_questions(page, rig, home.model, home.past, date(2025, 1, 17), "simulated")


@pytest.mark.realdata
def test_a_real_homes_day_is_answered_on_a_phone(page, rig, real_data):
    log = read_log(real_data / "tihm" / "0cda9.csv")
    model = train(log.events, contacts=log.contacts)
    ask_the_days_questions(page, rig, model, log.events, date(2019, 5, 21), "real")


@pytest.mark.browser
def test_expectations_quiet_messages_and_a_stay_in_hospital_are_set_from_the_page(page, rig):
    rig.add_site("mum", model=blank_model(("front door", "kitchen", "bedroom")))
    sign_in(page, f"{rig.gateway.url}/#/sites/mum/settings", TOKEN)
    page.get_by_role("button", name="Start hospital").click()
    assert until(rig.controls)[0][1].mode == "hospital"
    page.get_by_role("link", name="What to expect").click()
    for number, wanted in enumerate(("A visit", "They are up", "The kitchen is used"), 1):
        page.get_by_label("Expect", exact=True).select_option(label=wanted)
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_role("button", name="Remove")).to_have_count(number)
    page.get_by_role("button", name="Remove: They are up").click()
    expect(page.get_by_role("button", name="Remove")).to_have_count(2)
    page.get_by_label("They are back").check()
    page.get_by_role("button", name="Save").click()
    settings = until(lambda: (it := rig.owner.get("/api/sites/mum/settings").json())["announce"] and it)
    assert [(it["that"], it["until"]) for it in settings["expect"]] == [("visit", "09:00"), ("used", "14:00")]
    assert settings["announce"] == ["back"]
    assert_accessible(page, "expectations")


@pytest.mark.browser
def test_the_floorplan_has_no_room_for_a_button_and_its_names_keep_inside_it(page, rig):
    sensors = {
        "pendant": {"kind": "sos"},
        "a motion sensor with a very long name": {"kind": "motion", "room": "hall"},
        "kitchen motion by the window": {"kind": "motion", "room": "kitchen"},
        "kitchen cupboard over the sink": {"kind": "contact", "room": "kitchen"},
    }
    rig.add_site("mum", model=train([], Floorplan(sensors=sensors)))
    sign_in(page, f"{rig.gateway.url}/#/sites/mum", TOKEN)
    expect(page.locator(".sensor")).to_have_count(3)
    assert sorted(page.locator(".room-name").all_text_contents()) == ["Hall", "Kitchen"]
    frame = page.locator(".plan svg").bounding_box()
    for label in page.locator(".sensor text").all():
        box = label.bounding_box()
        assert frame["x"] <= box["x"] <= box["x"] + box["width"] <= frame["x"] + frame["width"]
