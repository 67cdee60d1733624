"""The system's Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

PHONE, DESKTOP = {"width": 375, "height": 740}, {"width": 1200, "height": 860}
PATIENCE_MS = 90_000


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.fail("This test needs Chromium: `apt-get install chromium`.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


def sign_in(page, url, password, name=""):
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password or token").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def headline(page):
    return page.locator("#answer h2")


def open_tab(page, name):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=name).click()
    expect(page.locator("[aria-current=page]")).to_have_text(name)


def assert_accessible(page, screen):
    """At 390 px and wide, in light and dark. HALLWATCH_TEST_SCREENSHOTS names a folder to keep a picture of each."""
    size = page.viewport_size
    for width, scheme in ((390, "light"), (390, "dark"), (1200, "dark"), (1200, "light")):
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        if folder := os.environ.get("HALLWATCH_TEST_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{screen}-{width}-{scheme}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") == width, screen
        found = Axe().run(page, options={"preload": False, "resultTypes": ["violations"]}).response["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        assert [(fault["id"], node["html"]) for fault in serious for node in fault["nodes"]] == [], screen
    page.set_viewport_size(size)
