"""Alarms, meters and thermometers on the page, against the whole mesh."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from hallwatch import Floorplan, train
from services.sites.changes import enrol
from tests.browser.chromium import headline, open_tab, sign_in
from tests.mesh import running_mesh, status

pytestmark = pytest.mark.browser

SENSORS = ["front door", "hall", "kitchen", "bedroom", "bed mat", "cooker", "kitchen smoke", "hall temperature", "SOS"]


def test_an_alarm_shows_red_until_a_person_resolves_it_and_meters_show_their_state(page, tmp_path):
    with running_mesh(tmp_path / "data") as mesh:
        plan = Floorplan(sensors=SENSORS)
        enrol(mesh.store, plan, train([], plan))
        status(mesh, "home")
        sign_in(page, mesh.gateway.url, mesh.token)
        headers = {"Authorization": f"Bearer {mesh.token}"}
        with httpx.Client(base_url=f"{mesh.gateway.url}/api/sites/home", headers=headers, trust_env=False) as api:
            readings = ("kitchen", "ON"), ("cooker", 2400), ("hall temperature", 19.5), ("kitchen smoke", "ON")
            for sensor, state in (*readings, ("kitchen smoke", "OFF")):
                api.post("/readings", json={"sensor": sensor, "state": state}).raise_for_status()
            smoke = page.locator("[data-sensor='kitchen smoke']")
            expect(smoke).to_have_class(re.compile("alarmed"))
            expect(page.locator("[data-sensor=cooker]")).to_have_class(re.compile("lit"))
            expect(page.locator("#answer")).to_contain_text("The smoke alarm went off in the kitchen")

            open_tab(page, "Sensors")
            for sensor, state in (("cooker", "On"), ("hall temperature", "19.5°"), ("SOS", "Never set off")):
                expect(page.locator(f"details[data-key='{sensor}'] .pill")).to_have_text(state)

            [alert] = api.get("/alerts").json()["items"]
            api.post(f"/alerts/{alert['id']}/feedback", json={"action": "resolve"}).raise_for_status()
        open_tab(page, "Today")
        expect(headline(page)).to_have_text("All is well")
        expect(smoke).not_to_have_class(re.compile("alarmed"))
