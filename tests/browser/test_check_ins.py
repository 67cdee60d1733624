"""Check-ins on the page, against the whole mesh."""

import httpx
import pytest
from playwright.sync_api import expect

from hallwatch import Floorplan, train
from services.sites.changes import enrol
from tests.browser.chromium import open_tab, sign_in
from tests.mesh import running_mesh, status

pytestmark = pytest.mark.browser


def test_a_question_is_shown_and_then_its_answer(page, tmp_path):
    with running_mesh(tmp_path / "data") as mesh:
        plan = Floorplan(sensors=["hall", "kitchen", "OK button"], check_in={})
        enrol(mesh.store, plan, train([], plan))
        status(mesh, "home")
        sign_in(page, mesh.gateway.url, mesh.token)
        open_tab(page, "Alerts")
        card = page.locator("section.card", has_text="Check-ins")
        expect(page.get_by_text("There have been no alerts.")).to_be_visible()
        expect(card).to_be_hidden()
        headers = {"Authorization": f"Bearer {mesh.token}"}
        with httpx.Client(base_url=f"{mesh.gateway.url}/api/sites/home", headers=headers, trust_env=False) as api:
            api.post("/readings", json={"sensor": "kitchen", "state": "ON"}).raise_for_status()
            api.post("/drill").raise_for_status()
            expect(card.locator(".pill")).to_have_text(["Asking"])
            api.post("/readings", json={"sensor": "OK button", "state": "single"}).raise_for_status()
            expect(card.locator(".pill")).to_have_text(["Answered"])
        expect(card).to_contain_text("A test · Last seen: Kitchen")
