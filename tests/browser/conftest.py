import pytest

from tests.browser.chromium import PHONE, chromium
from tests.services.gateway.conftest import rig, store  # noqa: F401


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A phone. The test fails on any script error, breach of the content policy, or request to another host."""
    faults = []
    with browser.new_context(viewport=PHONE, timezone_id="America/New_York") as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(str(error)))
        opened.on(
            "console", lambda it: it.type == "error" and "Failed to load" not in it.text and faults.append(it.text)
        )
        opened.on("request", lambda it: it.url.startswith("http://127.0.0.1:") or faults.append(it.url))
        yield opened
    assert faults == []
