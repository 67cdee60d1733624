"""The page under another server's sub-path, in Home Assistant's frame, and on a phone's home screen."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.chromium import headline, sign_in
from tests.services.gateway.rig import TOKEN, an_alert

pytestmark = pytest.mark.browser

PREFIX = "/api/hassio_ingress/a-Token_1"


@pytest.fixture
def proxy(rig):
    """Takes the prefix off, as nginx and Home Assistant's ingress do. Its own front page frames ours."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(f"{PREFIX}/"):
                server.strays.append(self.path)
                self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<iframe src={PREFIX}/>".encode())
                return
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url, headers = rig.gateway.url + self.path.removeprefix(PREFIX), {**self.headers, **server.added}
            request = httpx.stream(self.command, url, headers=headers, content=body, trust_env=False, timeout=None)
            with suppress(OSError, httpx.TransportError), request as answer:
                self.send_response_only(answer.status_code)
                for name, value in answer.headers.multi_items():
                    if name != "transfer-encoding":
                        self.send_header(name, value)
                self.end_headers()
                for chunk in answer.iter_raw():
                    self.wfile.write(chunk)

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.strays, server.added, server.url = [], {}, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_under_a_sub_path_the_page_works_installs_and_keeps_its_cookie_to_itself(page, rig, proxy):
    home = f"{proxy.url}{PREFIX}/"
    sign_in(page, home, TOKEN)
    expect(headline(page)).to_have_text("All is well")
    rig.record(an_alert())
    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#toast")).to_contain_text("Sent")
    assert [cookie["path"] for cookie in page.context.cookies()] == [f"{PREFIX}/"]
    tools = page.context.new_cdp_session(page)
    app = tools.send("Page.getAppManifest")
    assert (app["errors"], app["manifest"]["startUrl"], app["manifest"]["scope"]) == ([], home, home)
    assert [page.request.get(icon["url"]).headers["content-type"] for icon in app["manifest"]["icons"]] == [
        "image/png"
    ] * 2
    assert proxy.strays == []


def test_home_assistants_ingress_may_frame_the_page(page, proxy):
    proxy.added["X-Ingress-Path"] = PREFIX
    page.goto(proxy.url)
    frame = page.frame_locator("iframe")
    frame.get_by_label("Password or token").fill(TOKEN)
    frame.get_by_label("Password or token").press("Enter")
    expect(headline(frame)).to_have_text("All is well")
