"""The page against the whole mesh, on a real Mosquitto."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from hallwatch.engine import detect
from hallwatch.logs.writing import write_events
from hallwatch.simulation.examples import example_floorplan
from hallwatch.simulation.resident import simulate
from services.sites.changes import enrol
from services.store import journal, sites
from tests.browser.chromium import headline, open_tab, sign_in
from tests.mesh import replay, running_mesh, status, until

pytestmark = pytest.mark.browser


@pytest.fixture
def mesh(tmp_path):
    with running_mesh(tmp_path / "data") as running:
        yield running


@pytest.fixture
def api(mesh):
    headers = {"Authorization": f"Bearer {mesh.token}"}
    with httpx.Client(base_url=f"{mesh.gateway.url}/api", headers=headers, trust_env=False, timeout=60) as client:
        yield client


def test_posted_readings_light_the_floorplan_and_modes_pets_and_drills_take_effect(page, mesh, api, home):
    enrol(mesh.store, None, home.model)
    status(mesh, "home")
    sign_in(page, mesh.gateway.url, mesh.token)
    expect(headline(page)).to_have_text("No movement has been heard yet")

    def walk(*sensors):
        for sensor in sensors:
            api.post("/sites/home/readings", json={"sensor": sensor, "state": "ON"}).raise_for_status()
            expect(page.locator(f"[data-sensor={sensor}]")).to_have_class(re.compile("lit"))
            api.post("/sites/home/readings", json={"sensor": sensor, "state": "OFF"}).raise_for_status()
            expect(page.locator(".lit")).to_have_count(0)

    walk("hall", "entrance")
    expect(page.locator("figcaption")).to_have_text("Latest route: hall → entrance")
    expect(page.locator("#answer")).to_have_text(
        "All is wellLast movement: hall, just now.No phone will ring for this home. Say who is told."
    )

    open_tab(page, "Settings")
    page.get_by_role("button", name="Start snooze").click()
    expect(headline(page)).to_have_text("Snoozed: no alerts for now")
    open_tab(page, "Today")
    page.get_by_role("button", name="Back to normal").click()
    expect(headline(page)).to_have_text("All is well")

    open_tab(page, "Settings")
    page.get_by_role("button", name="Send a test alert").click()
    expect(headline(page)).to_have_text("This is a test")
    page.get_by_label("An animal").check()

    def has_learned_pets():
        with mesh.store.reading() as connection:
            return sites.model(connection, "home", sites.get(connection, "home").model).floorplan.pets

    until(has_learned_pets, "a model that knows of the pet")


def test_an_alert_is_acknowledged_and_then_called_normal(page, mesh, api, home):
    incident = next(alert for alert in detect(home.future, home.model) if alert.kind == "overstay")
    replay(mesh, enrol(mesh.store, None, home.model, live=False), home.future, until=incident.time.timestamp() + 1)
    sign_in(page, mesh.gateway.url, mesh.token)
    expect(page.locator("#answer")).to_contain_text(incident.reason)
    page.locator("#answer").get_by_role("button", name="Acknowledge").click()
    expect(headline(page)).to_have_text("Someone is seeing to an alert")
    page.locator("#answer").get_by_role("button", name="That was normal").click()
    expect(headline(page)).to_have_text("The replay has finished")
    open_tab(page, "Alerts")
    expect(page.locator("article").first).to_contain_text("Marked as normal by owner")
    actions = [entry["action"] for entry in api.get("/audit?site=home").json()["items"]]
    assert [action for action in actions if action != "view"] == ["normal", "acknowledge"]


def test_an_uploaded_log_is_backtested_and_its_replay_gives_the_same_alerts(page, mesh, api, home, tmp_path):
    enrol(mesh.store, None, home.model)
    with (tmp_path / "my log.csv").open("w") as file:
        write_events(simulate(example_floorplan("flat"), days=12, seed=3, incidents=True), file)
    sign_in(page, f"{mesh.gateway.url}/#/sites/home/settings/log", mesh.token)
    page.get_by_label("A log, such as").set_input_files(tmp_path / "my log.csv")
    page.get_by_role("button", name="Upload and try it").click()
    expect(page.get_by_text("of made-up incidents")).to_be_visible(timeout=240_000)
    waits = api.get("/sites/home/upload").json()["findings"]["backtest"]["long_lie"]
    expect(page.get_by_role("heading", level=3).first).to_have_text(waits["headline"])
    expect(page.get_by_role("columnheader", name="01–05")).to_be_visible()
    expect(page.get_by_text(f"Set alerts a week to {waits['recommended']:g}.")).to_be_visible()
    page.get_by_label("Speed").select_option(label="As fast as it can")
    page.get_by_role("button", name="Replay", exact=True).click()
    expect(page.get_by_text("The replay has finished.")).to_be_visible()
    page.get_by_role("link", name="Watch the replay").click()
    expect(page.locator(".pill", has_text="Replay")).to_be_visible()

    foretold = api.get("/sites/home/upload").json()["findings"]["backtest"]["alerts"]
    raised = api.get("/sites/home-replay/alerts").json()["items"]
    assert {alert["id"] for alert in raised} == {alert["id"] for alert in foretold} != set()
    assert api.get("/sites/home/alerts").json()["items"] == []
    with mesh.store.reading() as connection:
        assert journal.events(connection, "home") == []
